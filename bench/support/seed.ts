/**
 * Writes a workload straight into a migrated, empty database, and builds the indexes afterwards. The rows are those
 * that an import would leave, at a speed that a million accounts need.
 */
import assert from "node:assert/strict";
import pg from "pg";
import { SEQUENCE_BITS } from "../../dist/core/positions.js";
import { POST_TEXT, POSTS_SPAN_MS, type Workload } from "./workloads.ts";

const CONNECTIONS = 2;
const CHUNK_FOLLOWS = 200_000;
const TABLES = ["fanline.follows", "fanline.posts", "fanline.source_posts"];

export async function seed(databaseUrl: string, workload: Workload): Promise<void> {
  // A replica's role fires no triggers: the counts of follows are written with the accounts.
  const options = "-c session_replication_role=replica -c maintenance_work_mem=1GB";
  const pool = new pg.Pool({ connectionString: databaseUrl, max: CONNECTIONS, options });
  // Positions must lie below the log's first.
  const startMs = Date.now() - POSTS_SPAN_MS - 3_600_000;
  try {
    const { rows: indexes } = await pool.query<{ remove: string; restore: string }>(
      `
      select coalesce('alter table ' || conrelid::regclass || ' drop constraint ' || conname,
          'drop index ' || indexrelid::regclass) remove,
        coalesce('alter table ' || conrelid::regclass || ' add constraint ' || conname || ' ' ||
          pg_get_constraintdef(c.oid), pg_get_indexdef(indexrelid)) restore
      from pg_index left join pg_constraint c on conindid = indexrelid
      where indrelid = any($1::regclass[]) order by indrelid, c.oid`,
      [TABLES],
    );
    for (const { remove } of indexes) await pool.query(remove);
    for (const table of TABLES) await pool.query(`alter table ${table} set (autovacuum_enabled = off)`);
    await pool.query("insert into fanline.tenants (name) values ('default')");
    await Promise.all([seedGraph(pool, workload, startMs), seedPosts(pool, workload, startMs)]);
    for (const { restore } of indexes) await pool.query(restore);
    await pool.query("vacuum analyze");
    const { rows: unmarked } = await pool.query(
      "select relname from pg_class where oid = any($1::regclass[]) and relallvisible < relpages",
      [TABLES],
    );
    assert.deepEqual(unmarked, [], "Vacuum left pages unmarked, so index-only scans would read the table.");
    for (const table of TABLES) await pool.query(`alter table ${table} reset (autovacuum_enabled)`);
  } finally {
    await pool.end();
  }
}

/** Account "n" gets the number n + 1. */
async function seedGraph(pool: pg.Pool, { accounts, follows }: Workload, startMs: number): Promise<void> {
  const created = BigInt(startMs) << SEQUENCE_BITS;
  const followers = new Int32Array(accounts);
  const following = new Int32Array(accounts);
  const edges = follows()[Symbol.iterator]();

  async function insertChunks(): Promise<void> {
    for (let more = true; more;) {
      const from: number[] = [];
      const to: number[] = [];
      while (more && from.length < CHUNK_FOLLOWS) {
        const { done, value } = edges.next();
        more = !done;
        if (done) break;
        from.push(value[0] + 1);
        to.push(value[1] + 1);
        (following[value[0]] as number)++;
        (followers[value[1]] as number)++;
      }
      await pool.query(
        `insert into fanline.follows (follower, followee, created, active)
        select unnest($1::int[]), unnest($2::int[]), $3, true`,
        [`{${from}}`, `{${to}}`, created],
      );
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, insertChunks));

  await pool.query(
    `insert into fanline.accounts (tenant, created, id, name, followers, following)
    select 1, $3, n - 1, 'Sample ' || n - 1, followers, following
    from unnest($1::int[], $2::int[]) with ordinality counts(followers, following, n) order by n`,
    [`{${followers}}`, `{${following}}`, created],
  );
}

async function seedPosts(pool: pg.Pool, { accounts, posts }: Workload, startMs: number): Promise<void> {
  await pool.query(
    `insert into fanline.posts (id, tenant, author, type, text)
    select (($1::bigint + n * $2::bigint / $3::bigint) << ${SEQUENCE_BITS}) + n % 1000, 1,
      1 + abs(hashint8(n)::bigint) % $4, 'post', $5
    from generate_series(1, $3::bigint) n`,
    [startMs, POSTS_SPAN_MS, posts, accounts, POST_TEXT],
  );
  await pool.query("insert into fanline.source_posts (post, source, type) select id, author, type from fanline.posts");
}
