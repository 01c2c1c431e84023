/** A group moves each count once, however many reactions it holds, so a popular post is no hot spot. */
import { LIMITS } from "../contract/limits.js";
import { REPLIES, REPOSTS } from "../core/changes.js";
import { isLive } from "./accounts.js";
import { groupWrite } from "./write.js";

export interface Reaction {
  tenant: number;
  account: number;
  post: string;
  kind: string;
}

export const REFUSALS = {
  reactionsPerPost: `An account can give a post at most ${LIMITS.reactionsPerPost} kinds of reaction.`,
  kindsPerPost: `A post can have at most ${LIMITS.kindsPerPost} kinds of reaction besides "like".`,
};

const fields = "tenant int, account int, post bigint, kind text";
/** Reactions are the commonest write, and an app shows one without waiting for the answer. */
const GATHER_MS = 25;

function changesOf(step: number): string {
  return /* sql */ `array(
    select unnest(array[
      fanline.add_to_count(tenant, post, kind, ${step} * count(*)),
      json_build_array('reacted', array_agg(account), post::text, kind, ${step > 0})
    ]) from changed group by tenant, post, kind
  )`;
}

/**
 * SQL for how many kinds of reaction the post of the row `r` has, if the row's own would be one more; or else null. Each
 * kind is in every page that shows the post, so they are limited. There is always room for `like`.
 */
export function kindsBeside(tenant: string | number): string {
  return /* sql */ `case when r.kind <> 'like' then (
    select count(*) from fanline.post_counts
    where tenant = ${tenant} and post = r.post and counter not in ('like', '${REPLIES}', '${REPOSTS}')
    having bool_or(counter = r.kind) is not true
  ) end`;
}

/** Gives the limit that the reaction would pass, if any. */
export const react = groupWrite<Reaction, keyof typeof REFUSALS | null>({
  name: "react",
  fields,
  gatherMs: GATHER_MS,
  body: /* sql */ `
    with input as materialized (
      select *, case
          when spent then 'reactionsPerPost'
          when kinds + dense_rank() over (partition by tenant, post, kinds, spent order by kind) > ${LIMITS.kindsPerPost}
            then 'kindsPerPost'
        end passed
      from (
        select *,
          (own + dense_rank() over (partition by account, post, own order by kind) > ${LIMITS.reactionsPerPost}) is true spent
        from (
          select r.*, ${kindsBeside("r.tenant")} kinds, (
            select count(*) from fanline.reactions where account = r.account and post = r.post
            having bool_or(kind = r.kind) is not true
          ) own
          from $inputs r offset 0
        ) counted
      ) ranked
    ),
    changed as (
      insert into fanline.reactions (tenant, account, post, kind, created)
      select tenant, account, post, kind, at from input
      where passed is null and (select ${isLive("input.account")} offset 0)
      on conflict do nothing
      returning *
    )
    select ${changesOf(1)}, array(select to_json(passed) from input order by at) into changes, results;`,
});

export const unreact = groupWrite<Reaction, undefined>({
  name: "unreact",
  fields,
  gatherMs: GATHER_MS,
  body: /* sql */ `
    with changed as (
      delete from fanline.reactions r using $inputs i
      where r.account = i.account and r.post = i.post and r.kind = i.kind
      returning r.*
    )
    select ${changesOf(-1)} into changes;`,
});
