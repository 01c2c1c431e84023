/**
 * Sessions keep their plans until a table is analysed, and for a table of a page or two, a plan that reads all of it is
 * as good as any. Autovacuum comes by once a minute, by when a launch or an import may have made that table huge.
 */
import type { Sql } from "./database.js";

/** Plans made for a table of this size stay right as it grows. */
const SETTLED_PAGES = 1000;

/** Analyses each small table that has more than doubled. */
export async function analyzeOutgrown(sql: Sql): Promise<void> {
  const outgrown = await sql.query<{ name: string }>(`
    select oid::regclass::text as name from pg_class
    where relnamespace = 'fanline'::regnamespace and relkind = 'r' and relpersistence = 'p' and relpages < ${SETTLED_PAGES}
      and pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages + 2`);
  for (const { name } of outgrown) await sql.query(`analyze (skip_locked) ${name}`);
}
