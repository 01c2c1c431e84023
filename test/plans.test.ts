/** What PostgreSQL reads for a request must not follow the size of a table, even with a plan made while it was small. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createDeployment } from "./support/fanline.ts";
import { hasPostgres, queryOnce } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

/** A session reports its figures when it closes. */
async function closeAndReport(server, query) {
  await server.close();
  const others = "select from pg_stat_activity where datname = current_database() and application_name = 'fanline'";
  await expect.poll(() => query(others)).toEqual([]);
}

/** A server that has made its plans for tables that are known to be all but empty. Autovacuum never comes. */
async function startSmall(options) {
  const deployment = stopping(await createDeployment("postgres"));
  const query = (text) => queryOnce(deployment.settings.databaseUrl, text);
  const server = await deployment.start(options);
  await query(`alter table fanline.log set (autovacuum_enabled = off);
    alter table fanline.blocks set (autovacuum_enabled = off)`);
  await query("vacuum analyze");
  const [a] = await server.api.cast("a", "b");
  await a.put("/v1/following/b");
  await a.get("/v1/feed");

  async function pagesPerScan(table) {
    await closeAndReport(server, query);
    const [{ pages }] = await query(`select max((idx_blks_hit + idx_blks_read) / idx_scan)::int pages
      from pg_stat_user_indexes join pg_statio_user_indexes using (indexrelid)
      where indexrelid in (select indexrelid from pg_index where indrelid = 'fanline.${table}'::regclass) and idx_scan > 0`);
    return pages;
  }
  async function followAndRead() {
    for (let turn = 0; turn < 100; turn++) {
      await a[turn % 2 ? "put" : "delete"]("/v1/following/b");
      await a.get("/v1/feed");
    }
  }
  return { query, followAndRead, pagesPerScan };
}

describe.skipIf(!hasPostgres)("plans", () => {
  test("find the head of a log that was quiet without reading the rest", async () => {
    const { query, followAndRead, pagesPerScan } = await startSmall({ worker: false });
    await query("insert into fanline.log select n, n - 1, 0, '[]' from generate_series(1, 20000) n");
    await query("select pg_stat_reset()");
    await followAndRead();
    expect(await pagesPerScan("log")).toBeLessThan(8);
  });

  test("are made again when a small table grows", async () => {
    const { query, followAndRead, pagesPerScan } = await startSmall({});
    await query("insert into fanline.blocks select n, -n, 1 from generate_series(100, 20000) n");
    const known = "select reltuples from pg_class where oid = 'fanline.blocks'::regclass";
    await expect.poll(() => query(known), { timeout: 5000 }).toEqual([{ reltuples: 19_901 }]);
    await query("select pg_stat_reset()");
    await followAndRead();
    expect(await pagesPerScan("blocks")).toBeLessThan(8);
  });
});

describe.skipIf(!hasPostgres)("a cold read of 100,000 posts", () => {
  const LIMIT = 20;
  /** Accounts 1 to 10,000 post in turn, ten times, and only their first posts are "rare". The first 3 then stop. */
  const SEED = `
    alter table fanline.posts set (autovacuum_enabled = off);
    alter table fanline.source_posts set (autovacuum_enabled = off);
    insert into fanline.tenants (name) values ('default');
    insert into fanline.accounts (tenant, created, id) select 1, 1, n from generate_series(1, 10000) n;
    insert into fanline.accounts (tenant, created, id) select 1, 1, 'follows-' || n from unnest('{0,3,300,10000}'::int[]) n;
    insert into fanline.follows
      select number, generate_series(1, substr(id, 9)::int), 1, true from fanline.accounts where number > 10000;
    insert into fanline.posts (id, tenant, author, type, text)
      select turn * 10000 + author, 1, author, case turn when 0 then 'rare' else 'post' end, 'x'
      from generate_series(0, 9) turn, generate_series(1, 10000) author where turn = 0 or author > 3;
    insert into fanline.source_posts select id, author, type from fanline.posts;
    analyze;
    select pg_stat_force_next_flush()`;
  const COST = `select sum(seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes i where i.relid = t.relid))::int "rows",
      sum(heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read)::int blocks
    from pg_stat_user_tables t join pg_statio_user_tables using (relid)
    where relid in ('fanline.source_posts'::regclass, 'fanline.posts'::regclass)`;

  let deployment;
  const query = (text) => queryOnce(deployment.settings.databaseUrl, text);
  beforeAll(async () => {
    deployment = await createDeployment("postgres");
    await (await deployment.start({ worker: false })).close();
    await query(SEED);
  });
  afterAll(() => deployment?.stop());

  test.for([0, 3, 300, 10_000].flatMap((follows) => [undefined, "rare"].map((types) => [follows, types])))(
    "costs what the follows and the page do: %i follows, types %s",
    async ([follows, types]) => {
      await query("select pg_stat_reset()");
      const server = await deployment.start({ worker: false });
      const { items } = await server.api.as(`follows-${follows}`).get("/v1/feed", { limit: LIMIT, types });
      await closeAndReport(server, query);
      const [{ rows, blocks }] = await query(COST);
      expect(items).toHaveLength(Math.min(follows, LIMIT));
      expect(rows).toBeGreaterThanOrEqual(follows);
      // A source takes one probe, and with a filter one more for each of its types. A probe goes down an index.
      const probes = (types ? 4 : 1) * follows + 5 * LIMIT;
      expect(rows).toBeLessThan(probes);
      expect(blocks).toBeLessThan(5 * probes);
    },
  );
});
