import { only, type Sql } from "./database.js";

export interface Usage {
  /** Ids that all workers have ever written to timelines. */
  deliveries: number;
  logBytes: number;
  databaseBytes: number;
}

export function readUsage(sql: Sql): Promise<Usage> {
  return only(
    sql.query<Usage>(`
      select (select coalesce(sum(deliveries), 0) from fanline.fanout_progress)::float8 deliveries,
        pg_total_relation_size('fanline.log')::float8 "logBytes",
        pg_database_size(current_database())::float8 "databaseBytes"`),
  );
}
