/** What a server's autovacuum and checkpointer would do. PGlite has neither, and would fill the disk. */
import type { Sql } from "../database.js";

const CHECKPOINT_BYTES = 32 * 2 ** 20;
/** As autovacuum does, wait until this many rows, and a share of the table, have changed. */
const LEAST_ROWS = 500;
const SHARE = 0.2;
const FREEZE_AGE = 150_000_000;

const DUE_TABLES = /* sql */ `
  select * from (
    select c.oid::regclass::text as name,
      greatest(pg_stat_get_dead_tuples(c.oid), pg_stat_get_ins_since_vacuum(c.oid)) > enough
        or age(relfrozenxid) > ${FREEZE_AGE} as vacuum,
      pg_stat_get_mod_since_analyze(c.oid) > enough and c.oid <> 'pg_statistic'::regclass as analyze
    from pg_class c, lateral (select ${LEAST_ROWS} + ${SHARE} * greatest(reltuples, 0) as enough) threshold
    where relkind = 'r' and relpersistence = 'p'
  ) tables
  where tables.vacuum or tables.analyze`;

/** One statement at a time, so that requests get the session in between. */
export async function keepUp(sql: Sql): Promise<void> {
  for (const table of await sql.query<{ name: string; vacuum: boolean; analyze: boolean }>(DUE_TABLES)) {
    await sql.query(`${table.vacuum ? "vacuum" : ""} ${table.analyze ? "analyze" : ""} ${table.name}`);
  }
  const due = await sql.query(
    `select from pg_control_checkpoint() where pg_current_wal_insert_lsn() - redo_lsn > ${CHECKPOINT_BYTES}`,
  );
  if (due.length > 0) await sql.query("checkpoint");
}
