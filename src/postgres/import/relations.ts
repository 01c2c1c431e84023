/** Blocks, mutes and follows. */

import { LIMITS } from "../../contract/limits.js";
import { SEQUENCE_BITS } from "../../core/positions.js";
import { chunkWrite, derive, failPastLimit, findErased, logAny, type Step, TAKE_TURN } from "./step.js";

const RELATION = { account: "int", target: "int", created: "bigint" };

function planRelation(kind: "block" | "mute", cost: number): string {
  return derive(
    `${kind}_plan`,
    /* sql */ `
    select s.line, a.number as account, t.number as target, s.created, ${cost} * row_number() over pairs as place,
      case
        when a.number = t.number then 'self'
        when (a.number, t.number) = (lag(a.number) over pairs, lag(t.number) over pairs) then 'repeat'
        when a.erased or t.erased then 'erased'
        when exists (select from fanline.${kind}s where account = a.number and target = t.number offset 0) then 'exists'
      end as verdict
    from work.${kind} s join work.names a on a.id = s.account join work.names t on t.id = s.target
    window pairs as (order by a.number, t.number, s.line)`,
  );
}

function insertRelations(table: string): string {
  return /* sql */ `
    ${findErased("account_ || target_")}
    insert into fanline.${table} (account, target, created)
    select * from $chunk where c.account <> all(gone) and c.target <> all(gone) on conflict do nothing;
    get diagnostics applied = row_count;`;
}

export const blocks: Step = {
  name: "block",
  plan: () => [planRelation("block", 3), "create index on work.block_plan (account, target)"],
  write: chunkWrite({
    name: "blocks",
    columns: RELATION,
    body: /* sql */ `
      ${insertRelations("blocks")}
      delete from fanline.follows f using unnest(account_ || target_, target_ || account_) ended (follower, followee)
      where f.follower = ended.follower and f.followee = ended.followee;
      numbers := array(select distinct unnest(account_ || target_));
      ${logAny("'relations'", "numbers")}`,
  }),
};

export const mutes: Step = {
  name: "mute",
  plan: () => [planRelation("mute", 1)],
  write: chunkWrite({
    name: "mutes",
    columns: RELATION,
    body: /* sql */ `
      ${insertRelations("mutes")}
      numbers := array(select distinct unnest(account_));
      ${logAny("'relations'", "numbers")}`,
  }),
};

function blockIn(table: string): string {
  const from = (account: string, target: string): string =>
    `exists (select from ${table} where account = ${account} and target = ${target} offset 0)`;
  return `${from("follower", "followee")} or ${from("followee", "follower")}`;
}

/**
 * A number that only this pair has, by which follows are written. Updating the counts of a chunk's accounts costs as
 * much as inserting its rows, so the order keeps those accounts few: the follows between one band of 1,024 accounts and
 * the others go together, in both directions. On real graphs that halves the updates.
 */
const TILE = /* sql */ `
  (least(a.number, b.number)::bigint >> 10 << 42) + (greatest(a.number, b.number)::bigint << 11)
    + ((a.number < b.number)::int << 10) + least(a.number, b.number) % 1024`;

const INSERT_FOLLOWS = /* sql */ `
  insert into fanline.follows (follower, followee, created, active)
  select * from $chunk
  where c.follower <> all(gone) and c.followee <> all(gone) and (c.follower, c.followee) not in (
    select account, target from fanline.blocks where account = any(numbers)
    union all select target, account from fanline.blocks where target = any(numbers)
  )`;

export const follows: Step = {
  name: "follow",
  plan: () => [
    derive(
      "follow_plan",
      /* sql */ `
      select line, follower, followee, created, active, held, row_number() over pairs as place,
        case
          when follower = followee then 'self'
          when tile = lag(tile) over pairs then 'repeat'
          when erased then 'erased'
          when blocks and (${blockIn("fanline.blocks")} or ${blockIn("work.block_plan")}) then 'blocked'
          when held > 0 and exists (
            select from fanline.follows f where f.follower = p.follower and f.followee = p.followee offset 0
          ) then 'exists'
        end as verdict
      from (
        select s.line, a.number as follower, b.number as followee, s.created, s.active, a.follows as held,
          a.erased or b.erased as erased, a.blocks or b.blocks as blocks, ${TILE} as tile
        from work.follow s join work.names a on a.id = s.follower join work.names b on b.id = s.followee
      ) p
      window pairs as (order by tile, line rows unbounded preceding)`,
    ),
    failPastLimit("follow", {
      limit: LIMITS.follows,
      verdict: "follows",
      group: "follower, held",
      held: "g.held",
      suspect: `follower in (select number from work.names where follows + new_follows > ${LIMITS.follows})`,
    }),
  ],
  independent: "true",
  given: /* sql */ `json_build_object(
    'record', 'follow', 'follower', s.follower, 'followee', s.followee,
    'state', case when s.active then 'active' else 'pending' end,
    'createdAt', to_timestamp((s.created >> ${SEQUENCE_BITS}) / 1000.0))::text`,
  write: chunkWrite({
    name: "follows",
    columns: { follower: "int", followee: "int", created: "bigint", active: "boolean" },
    shares: true,
    body: /* sql */ `
      numbers := array(select distinct unnest(follower_));
      ${findErased("numbers || array(select distinct unnest(followee_))")}
      -- Conflicts are rare, since the plan left out what exists, and allowing for them would slow every row.
      begin
        ${INSERT_FOLLOWS};
      exception when unique_violation then
        ${INSERT_FOLLOWS} on conflict do nothing;
      end;
      get diagnostics applied = row_count;
      ${TAKE_TURN}
      ${logAny("'relations'", "numbers")}
    -- The trigger that keeps the counts has found an account past its limit.
    exception when check_violation then
      applied := 0;
      stale := true;`,
  }),
};
