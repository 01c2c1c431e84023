/** A group moves each count once, however many reactions it holds, so a popular post is no hot spot. */
import { LIMITS } from "../contract/limits.js";
import { isLive } from "./accounts.js";
import { groupWrite } from "./write.js";

export interface Reaction {
  tenant: number;
  account: number;
  post: string;
  kind: string;
}

const fields = "tenant int, account int, post bigint, kind text";
/** Reactions are the commonest write, and an app shows one without waiting for the answer. */
const GATHER_MS = 25;

function changesOf(step: number): string {
  return /* sql */ `array(
    select fanline.add_to_count(tenant, post, kind, ${step} * count(*)) from changed group by tenant, post, kind
    union all
    select json_build_array('marks', array_agg(account)) from changed having count(*) > 0
  )`;
}

/** Gives false when the account already has as many other reactions to the post as it may. */
export const react = groupWrite<Reaction, boolean>({
  name: "react",
  fields,
  gatherMs: GATHER_MS,
  body: /* sql */ `
    with input as materialized (
      select i.*, held.has or held.count + dense_rank() over (partition by account, post order by kind)
        <= ${LIMITS.reactionsPerPost} allowed
      from $inputs i cross join lateral (
        select count(*), coalesce(bool_or(r.kind = i.kind), false) has
        from fanline.reactions r where r.account = i.account and r.post = i.post
      ) held
    ),
    changed as (
      insert into fanline.reactions (tenant, account, post, kind, created)
      select tenant, account, post, kind, at from input where allowed and (select ${isLive("input.account")} offset 0)
      on conflict do nothing
      returning *
    )
    select ${changesOf(1)}, array(select to_json(allowed) from input order by at) into changes, results;`,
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
