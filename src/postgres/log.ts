import type { Change } from "../core/changes.js";
import type { Position } from "../core/positions.js";
import { only, type Reader, type Sql, statement } from "./database.js";

/**
 * Names one unbroken history of the log. A restore brings back old rows, so this can't be a row: it changes whenever
 * the server is restarted or replaced, or the log's table is made anew.
 */
const EPOCH = /* sql */ `(hashtextextended(pg_relation_filepath('fanline.log')
  || extract(epoch from pg_postmaster_start_time()), 0) & x'7fffffffffffffff'::bigint)`;

/**
 * The log's newest position, in the snapshot of the statement that includes this. Planned while a quiet log has one row,
 * `max` would read the whole log for as long as that plan is kept.
 */
export const HEAD = "(select position from fanline.log order by position desc limit 1)";

export interface LogGroup {
  position: Position;
  previous: Position;
  changes: Change[];
}

export interface LogStretch {
  epoch: bigint;
  head: Position;
  groups: LogGroup[];
}

export interface LogBounds {
  epoch: bigint;
  head: Position;
  /** All that is above this is still in the log. */
  pruned: Position;
}

/** What a process needs in order to follow the log from its head. */
export interface LogStart {
  epoch: bigint;
  head: Position;
  newestPulled: [source: number, post: string][];
}

const STRETCH_BYTES = 4_000_000;

const stretch = statement<{ epoch: bigint; head: Position; groups: [string, string, Change[]][] | null }>(`
  select ${EPOCH} epoch, ${HEAD} head, (
    select json_agg(json_build_array(position::text, previous::text, changes) order by position)
    from (
      select position, previous, changes,
        sum(pg_column_size(changes)) over (order by position) - pg_column_size(changes) bytes_before
      from fanline.log where position > $1 order by position limit 2000
    ) next
    where bytes_before < ${STRETCH_BYTES}
  ) groups`);

/** Some of the groups above a position, oldest first. The first one's `previous` shows whether any were pruned. */
export async function readStretch(reader: Reader, after: Position): Promise<LogStretch> {
  const { epoch, head, groups } = await only(reader.run(stretch, [after]));
  const parsed = (groups ?? []).map(([position, previous, changes]) => ({
    position: BigInt(position),
    previous: BigInt(previous),
    changes,
  }));
  return { epoch, head, groups: parsed };
}

const newest = statement<{ head: Position }>(`select ${HEAD} head`);

/** Cheaper than `readBounds`, which steps over pruned rows for as long as a backup's snapshot keeps them. */
export async function readHead(reader: Reader): Promise<Position> {
  return (await only(reader.run(newest, []))).head;
}

const bounds = statement<LogBounds>(`
  select ${EPOCH} epoch, ${HEAD} head, (select previous from fanline.log order by position limit 1) pruned`);

export function readBounds(reader: Reader): Promise<LogBounds> {
  return only(reader.run(bounds, []));
}

export function readStart(sql: Sql): Promise<LogStart> {
  return only(
    sql.query<LogStart>(`
      select ${EPOCH} epoch, ${HEAD} head, (
        select coalesce(json_agg(json_build_array(source, newest::text)), '[]') from fanline.pulled_sources
      ) "newestPulled"`),
  );
}

/** Deletes up to `most` of the oldest groups at or below a position, never the head, and says how many. */
export async function pruneLog(sql: Sql, upTo: Position, most: number): Promise<number> {
  const { count } = await only(
    sql.query<{ count: number }>(
      `with pruned as (
        delete from fanline.log where position <= (
          select max(position) from (
            select position from fanline.log where position <= $1 and position < ${HEAD} order by position limit $2
          ) oldest
        ) returning 1
      ) select count(*)::int from pruned`,
      [upTo, most],
    ),
  );
  return count;
}
