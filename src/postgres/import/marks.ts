/** What accounts have done to posts and feeds: reactions, hides and markers. */
import { LIMITS } from "../../contract/limits.js";
import { kindsBeside } from "../reactions.js";
import { joinPost, joinReference } from "./post-plan.js";
import { moveCounts } from "./posts.js";
import { chunkWrite, derive, failPastLimit, findErased, logAny, type Step } from "./step.js";

interface Mark {
  name: "reaction" | "hide";
  table: string;
  /** What tells one row from another. */
  identity: string[];
  /** SQL for the post that is marked. */
  post: string;
}

function planMark({ name, table, identity, post }: Mark, tenant: number): string {
  return derive(
    `${name}_plan`,
    /* sql */ `
    select m.*, 3 * row_number() over (order by m.post, m.line) as place,
      case
        when m.erased then 'erased'
        when m.post is null then 'missing'
        when row_number() over (partition by ${identity.map((column) => `m.${column}`)} order by m.line) > 1 then 'repeat'
        when marked.deleted or deletion.id is not null then 'deleted'
        when exists (
          select from fanline.${table} where ${identity.map((column) => `${column} = m.${column}`).join(" and ")} offset 0
        ) then 'exists'
      end as verdict
    from (
      select s.line, a.number as account, ${post} as post, s.created, ${name === "reaction" ? "s.kind," : ""}
        a.erased or ref.id is null and ref_owner.posts_erased as erased
      from work.${name} s join work.names a on a.id = s.account ${joinReference(tenant)}
      ${joinPost(tenant, "ref.id", "old")}
      left join work.linked repost on repost.id = ref.id and repost.link = 'repost'
    ) m ${joinPost(tenant, "m.post", "marked")}
    left join work.post_plan deletion on deletion.id = m.post and deletion.deleted and deletion.verdict is null`,
  );
}

/** The kinds that come first in the input get what room a post has. */
function failSurplusKinds(tenant: number): string {
  return /* sql */ `
    update work.reaction_plan set verdict = 'kindsPerPost' where verdict is null and (post, kind) in (
      select post, kind from (
        select *, kinds + row_number() over (partition by post order by line) as nth
        from (
          select r.*, ${kindsBeside(tenant)} as kinds
          from (select post, kind, min(line) as line from work.reaction_plan where verdict is null group by post, kind) r
          offset 0
        ) counted where kinds is not null
      ) placed where nth > ${LIMITS.kindsPerPost}
    )`;
}

const STILL_THERE = `c.account <> all(gone)
  and (select not deleted from fanline.posts where tenant = w.tenant and id = c.post)`;

export const reactions: Step = {
  name: "reaction",
  plan: ({ tenant }) => [
    planMark(
      {
        name: "reaction",
        table: "reactions",
        identity: ["account", "post", "kind"],
        post: "coalesce(repost.onto, old.repost_of, ref.id)",
      },
      tenant,
    ),
    failPastLimit("reaction", {
      limit: LIMITS.reactionsPerPost,
      verdict: "reactionsPerPost",
      group: "account, post",
      held: "(select count(*) from fanline.reactions where account = g.account and post = g.post)",
    }),
    failSurplusKinds(tenant),
  ],
  given: "s.given",
  write: chunkWrite({
    name: "reactions",
    columns: { account: "int", post: "bigint", created: "bigint", kind: "text" },
    declare: "counted text[];",
    body: /* sql */ `
      ${findErased("account_")}
      with added as (
        insert into fanline.reactions (tenant, account, post, created, kind)
        select w.tenant, c.* from $chunk where ${STILL_THERE} on conflict do nothing
        returning account, post, kind
      )
      select count(*), array_agg(distinct account), array_agg(post), array_agg(kind)
      into applied, numbers, post_, kind_ from added;
      ${moveCounts("select *, 1 from unnest(post_, kind_)")}
      ${logAny("'marks'", "numbers")}`,
  }),
};

export const hides: Step = {
  name: "hide",
  plan: ({ tenant }) => [
    planMark({ name: "hide", table: "hidden", identity: ["account", "post"], post: "ref.id" }, tenant),
  ],
  given: "s.given",
  write: chunkWrite({
    name: "hides",
    columns: { account: "int", post: "bigint", created: "bigint" },
    body: /* sql */ `
      ${findErased("account_")}
      with added as (
        insert into fanline.hidden (account, post, created)
        select * from $chunk where ${STILL_THERE} on conflict do nothing
        returning account
      )
      select count(*), array_agg(distinct account) into applied, numbers from added;
      ${logAny("'marks'", "numbers")}`,
  }),
};

export const markers: Step = {
  name: "marker",
  plan: () => [
    derive(
      "marker_plan",
      /* sql */ `
      select s.line, a.number as account, s.name, s.head, row_number() over (order by s.line) as place,
        case
          when a.erased then 'erased'
          when row_number() over (partition by a.number, s.name order by s.head desc, s.line) > 1 then 'repeat'
          when exists (select from fanline.markers where account = a.number and name = s.name offset 0) then 'exists'
        end as verdict
      from work.marker s join work.names a on a.id = s.account`,
    ),
    failPastLimit("marker", {
      limit: LIMITS.markers,
      verdict: "markers",
      group: "account",
      held: "(select count(*) from fanline.markers where account = g.account)",
    }),
  ],
  given: "s.given",
  write: chunkWrite({
    name: "markers",
    columns: { account: "int", name: "text", head: "bigint" },
    body: /* sql */ `
      ${findErased("account_")}
      insert into fanline.markers (account, name, head)
      select c.account, c.name, least(c.head, w.at) from $chunk where c.account <> all(gone) on conflict do nothing;
      get diagnostics applied = row_count;`,
  }),
};
