/** The accounts that an import describes, and those that it only names. */
import { chunkWrite, derive, logAny, mergeRepeats, type PlanOptions, type Step } from "./step.js";

const LAST_NUMBER = 2 ** 31 - 1;
const NAME_COST = 2;

function accountCalled(tenant: number, id: string): string {
  return `left join lateral (select * from fanline.accounts where tenant = ${tenant} and id = ${id} limit 1) a on true`;
}

/** A staged `name` is JSON, which tells null from absent. */
const NAME = "case when c.name is null then a.name else c.name #>> '{}' end";

/** Only one of an account's records is applied, and another, skipped or failed, may be the one that said `private`. */
function makePrivate(ids: string): string {
  return `update work.account set private = true where private is not true and id in (${ids})`;
}

/** A row that may have said so, or a private placeholder, settles only what neither a record nor the past has. */
function keepPrivate(tenant: number): string {
  return /* sql */ `
    update work.account c set private = true
    where private is null
      and id in (select id from work.doubt union all select id from work.account where private and placeholder)
      and not exists (select from fanline.accounts where tenant = ${tenant} and id = c.id and not placeholder offset 0)`;
}

export const accounts: Step = {
  name: "account",
  plan: ({ tenant, update }) => [
    update
      ? mergeRepeats("account", ["id"], ["name", "kind", "private", "open", "data"], "not placeholder")
      : makePrivate("select id from work.account where private and not placeholder"),
    makePrivate("select id from work.doubt where stated"),
    keepPrivate(tenant),
    derive(
      "account_plan",
      /* sql */ `
      select c.*, sum(3 + coalesce(length(c.data::text), 0) / 200) over (order by c.id, c.line) as place,
        case
          when row_number() over (partition by c.id order by c.erased desc, c.placeholder, c.line) > 1 then 'repeat'
          when a.number is null then null
          when a.erased then 'erased'
          when c.placeholder or c.erased and ${!update} then 'exists'
          when a.placeholder then null
          when ${!update} then 'exists'
          when not c.erased and a.name is not distinct from ${NAME} and coalesce(c.kind = a.kind, true)
            and coalesce(c.private = a.private, true) and coalesce(c.open = a.open, true)
            and coalesce(c.data::jsonb = a.data::jsonb, true) then 'exists'
        end as verdict
      from work.account c ${accountCalled(tenant, "c.id")}`,
    ),
  ],
  write: chunkWrite({
    name: "accounts",
    columns: {
      id: "text",
      name: "json",
      kind: "text",
      private: "boolean",
      open: "boolean",
      data: "json",
      created: "bigint",
      erased: "boolean",
      placeholder: "boolean",
    },
    declare: "opened int[]; added int;",
    body: /* sql */ `
      with changed as (
        update fanline.accounts a
        set name = case when not c.erased then ${NAME} end,
          data = case when c.erased then '{}' else coalesce(c.data, a.data) end,
          private = case when c.erased then a.private or coalesce(c.private, false) else coalesce(c.private, a.private) end,
          kind = case when c.erased then 'person' else coalesce(c.kind, a.kind) end,
          open = not c.erased and coalesce(c.open, a.open), erased = c.erased, placeholder = false,
          created = case when a.placeholder then coalesce(c.created, a.created) else a.created end
        from $chunk, lateral (select number, private from fanline.accounts where tenant = w.tenant and id = c.id limit 1) old
        where a.number = old.number and not a.erased and not c.placeholder and (a.placeholder or w.overwrite)
        returning a.number, a.erased, old.private and not a.private as went_public
      ), purges as (
        insert into fanline.outbox (job, data)
        select 'purge-account', json_build_object('tenant', w.tenant, 'account', number) from changed where erased
      )
      select count(*), array_agg(number), array_agg(number) filter (where went_public)
      into applied, numbers, opened from changed;
      ${logAny("'accounts'", "numbers")}

      with approved as (update fanline.follows set active = true where followee = any(opened) and not active returning follower)
      select array_agg(distinct follower) into numbers from approved;
      ${logAny("'relations'", "numbers")}

      insert into fanline.accounts (tenant, id, created, name, kind, private, open, data, erased, placeholder)
      select w.tenant, c.id, coalesce(c.created, w.at), case when not c.erased then c.name #>> '{}' end,
        case when c.erased or c.kind is null then 'person' else c.kind end, coalesce(c.private, false),
        not c.erased and coalesce(c.open, false),
        case when c.erased or c.data is null then '{}' else c.data end, c.erased, c.placeholder
      from $chunk where not exists (select from fanline.accounts where tenant = w.tenant and id = c.id offset 0);
      get diagnostics added = row_count;
      applied := applied + added;`,
  }),
};

/**
 * The most mentioned are created first, so that their numbers lie together, which the order of follows makes use of.
 * One whose own record failed is in `doubt`, and is made private wherever that record could have made it so. If the
 * record plainly said so, the account is created, or its posts in a later import would create it public.
 * A reference's author is looked up but never created: without its post, the row that names it fails.
 */
export const names: Step = {
  name: "name",
  plan: ({ tenant, update }) => [
    derive(
      "name_plan",
      /* sql */ `
      with doubt as (
        select id, bool_or(stated) as stated
        from (select id, stated from work.doubt union all select id, false from work.account where private and (placeholder or erased)) d
        group by id
      )
      select n.id, n.new_follows, doubt.id is not null as doubtful,
        ${NAME_COST} * row_number() over (order by n.mentions desc, n.id) as place,
        case
          when doubt.id is not null and not a.private and (a.placeholder or doubt.stated and ${update}) then null
          when a.number is not null or not n.created then 'exists'
        end as verdict
      from (
        select id, count(*) as mentions, count(*) filter (where role = 'follower') as new_follows,
          bool_or(role <> 'reference') as created
        from (
          select follower as id, 'follower' as role from work.follow
          union all select followee, 'other' from work.follow
          union all select unnest(array[account, target]), 'other' from work.block
          union all select unnest(array[account, target]), 'other' from work.mute
          union all select author, 'other' from work.post
          union all select json_array_elements_text(targets), 'other' from work.post where targets is not null
          union all select account, 'other' from work.reaction
          union all select account, 'other' from work.hide
          union all select account, 'other' from work.marker
          union all select ref_author, 'reference' from work.post where ref_author is not null
          union all select ref_author, 'reference' from work.reaction where ref_author is not null
          union all select ref_author, 'reference' from work.hide where ref_author is not null
          union all select id, case when stated then 'other' else 'reference' end from doubt
        ) named group by id order by id
      ) n ${accountCalled(tenant, "n.id")}
      left join doubt on doubt.id = n.id`,
    ),
  ],
  write: chunkWrite({
    name: "names",
    columns: { id: "text", doubtful: "boolean" },
    body: /* sql */ `
      with closed as (
        update fanline.accounts a set private = true
        from $chunk, lateral (select number from fanline.accounts where tenant = w.tenant and id = c.id limit 1) old
        where c.doubtful and a.number = old.number
        returning a.number
      )
      select array_agg(number) into numbers from closed;
      ${logAny("'accounts'", "numbers")}

      insert into fanline.accounts (tenant, id, created, private, placeholder)
      select w.tenant, c.id, w.at, w.private or c.doubtful, true
      from $chunk where not exists (select from fanline.accounts where tenant = w.tenant and id = c.id offset 0);`,
  }),
};

/**
 * Makes `work.names`, which gives later plans each named account's number, and lets them skip look-ups for one that
 * holds nothing. An account that a dry run would have created has a number from the very top. Where an erasure
 * is skipped, the account lives on, and its blocks matter, but the posts that came with it stay out.
 */
export function numberNames({ tenant }: PlanOptions): string[] {
  return [
    derive(
      "names",
      /* sql */ `
      select n.id, coalesce(a.number, ${LAST_NUMBER} - n.place / ${NAME_COST})::int as number,
        n.new_follows,
        coalesce(a.erased, false) or erasure.id is not null and erasure.verdict is null as erased,
        coalesce(a.erased, false) or erasure.id is not null as posts_erased,
        coalesce(a.following + a.requested, 0) as follows,
        blocker.account is not null or exists (select from fanline.blocks where account = a.number offset 0) as blocks,
        exists (select from fanline.posts where author = a.number offset 0) as posted
      from work.name_plan n ${accountCalled(tenant, "n.id")}
      left join work.account_plan erasure on erasure.id = n.id and erasure.erased and erasure.verdict is distinct from 'repeat'
      left join (select distinct account from work.block) blocker on blocker.account = n.id`,
    ),
    "create index on work.names (id)",
  ];
}
