/** A plan that PostgreSQL made while a table was small must not go on reading all of it once it has grown. */
import { describe, expect, test } from "vitest";
import { createDeployment } from "./support/fanline.js";
import { hasPostgres, queryOnce } from "./support/servers.js";
import { stopping } from "./support/storage.js";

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

  /** It ends the server, since a session reports its figures when it closes. */
  async function pagesPerScan(table) {
    await server.close();
    const others = "select from pg_stat_activity where datname = current_database() and application_name = 'fanline'";
    await expect.poll(() => query(others)).toEqual([]);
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
