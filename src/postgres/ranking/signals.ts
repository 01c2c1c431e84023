/** Signals are not part of the truth: they take no lock, write no log and don't wait for the disk. */
import { type Position, positionAt, SEQUENCE_BITS } from "../../core/positions.js";
import { DAY_MS } from "../../ranking/facts.js";
import { only, type Reader, statement } from "../database.js";

export interface SignalRow {
  account: number;
  kind: "impression" | "click" | "visit";
  /** A post, or for a visit an account. */
  subject: bigint;
  created: Position;
}

const KEPT_MS = 30 * DAY_MS;

/** Rows are locked in the order of their keys, so two processes can't deadlock. */
const INSERT = statement(/* sql */ `
  with given as (
    select s.*, case when kind = 'visit' then (s.created >> ${SEQUENCE_BITS}) / ${DAY_MS} else 0 end as day,
      (select tenant from fanline.accounts a join fanline.tenants t on t.number = a.tenant
        where a.number = s.account and not a.erased and t.name is not null) as tenant
    from unnest($1::int[], $2::text[], $3::bigint[], $4::bigint[]) s (account, kind, subject, created)
  ), added as (
    insert into fanline.signals as s (account, kind, subject, day, created)
    select account, kind, subject, day, created from given where tenant is not null
    order by account, kind, subject, day
    on conflict do nothing
    returning kind, subject, (select tenant from fanline.accounts where number = s.account)
  ), counted as (
    insert into fanline.post_signals as p (tenant, post, impressions, clicks)
    select tenant, subject, count(*) filter (where kind = 'impression'), count(*) filter (where kind = 'click')
    from added where kind <> 'visit' group by tenant, subject order by tenant, subject
    on conflict (tenant, post) do update
    set impressions = p.impressions + excluded.impressions, clicks = p.clicks + excluded.clicks
  )
  select set_config('synchronous_commit', 'off', true)`);

const PRUNE = statement<{ pruned: number }>(/* sql */ `
  with pruned as (
    delete from fanline.signals where ctid = any (array(
      select ctid from fanline.signals where created < $1 order by created limit $2 for update skip locked))
    returning 1
  )
  select count(*)::int as pruned, set_config('synchronous_commit', 'off', true) from pruned`);

/** A signal that is already stored changes nothing. */
export async function insertSignals(database: Reader, rows: SignalRow[]): Promise<void> {
  const columns = (["account", "kind", "subject", "created"] as const).map((name) => rows.map((row) => row[name]));
  await database.run(INSERT, columns);
}

/** Deletes up to `limit` signals that have had their time, and gives how many. */
export async function pruneSignals(database: Reader, nowMs: number, limit: number): Promise<number> {
  return (await only(database.run(PRUNE, [positionAt(nowMs - KEPT_MS), limit]))).pruned;
}
