/** Which workers are alive, and how far they have come. */
import { type Position, SEQUENCE_BITS } from "../core/positions.js";
import { only, type Sql } from "./database.js";

const WORKER_TIMEOUT = "interval '5 seconds'";

/** Says that this worker is alive, and gives all that are, in an order on which they agree. */
export async function heartbeat(sql: Sql, worker: string): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `with heard as (
      insert into fanline.workers values ($1, now()) on conflict (id) do update set heard = now() returning id
    ), forgotten as (
      delete from fanline.workers where id in (
        select id from fanline.workers where heard < now() - ${WORKER_TIMEOUT} and id <> $1 for update skip locked
      )
    )
    select id from heard union select id from fanline.workers where heard >= now() - ${WORKER_TIMEOUT} order by id`,
    [worker],
  );
  return rows.map(({ id }) => id);
}

export async function resign(sql: Sql, worker: string): Promise<void> {
  await sql.query("delete from fanline.workers where id = $1", [worker]);
}

/** Deliveries are totalled here so that any process can report those of workers, which open no port. */
export async function recordProgress(
  sql: Sql,
  positions: Map<number, Position>,
  deliveries: Map<number, number>,
): Promise<void> {
  const buckets = [...positions.keys()];
  await sql.query(
    `insert into fanline.fanout_progress as p select * from unnest($1::int[], $2::bigint[], $3::int[]) order by 1
    on conflict (bucket) do update set position = excluded.position, deliveries = p.deliveries + excluded.deliveries
    where p.position <> excluded.position or excluded.deliveries > 0`,
    [buckets, [...positions.values()], buckets.map((bucket) => deliveries.get(bucket) ?? 0)],
  );
}

export interface Backlog {
  head: Position;
  /** Every bucket has been delivered up to here. */
  delivered: Position;
  posts: number;
  lagSeconds: number;
  workers: number;
}

export function readBacklog(sql: Sql, bucketCount: number): Promise<Backlog> {
  return only(
    sql.query<Backlog>(`
      with progress as (
        select case when count(*) = ${bucketCount} then min(position) else 0 end delivered from fanline.fanout_progress
      ), backlog as (
        select position head, delivered, posts_so_far - coalesce(
          (select posts_so_far from fanline.log where position <= delivered order by position desc limit 1),
          (select posts_so_far from fanline.log order by position limit 1)
        ) posts
        from progress, (select * from fanline.log order by position desc limit 1) newest
      )
      select head, delivered, posts::int,
        case when posts = 0 then 0 else greatest(0, (fanline.clock_position() - (
          select min(position) from fanline.log where position > delivered and previous > 0
        )) >> ${SEQUENCE_BITS}) / 1000.0 end::float8 "lagSeconds",
        (select count(*)::int from fanline.workers where heard >= now() - ${WORKER_TIMEOUT}) workers
      from backlog`),
  );
}
