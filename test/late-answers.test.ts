import { describe, expect, test, vi } from "vitest";
import { write } from "./model/operations.ts";
import { Random } from "./model/random.ts";
import { UNLIMITED } from "./model/rig.ts";
import { World } from "./model/world.ts";
import { createDeployment } from "./support/fanline.ts";
import { hasPostgres, startPostgres, startStandby } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

describe.skipIf(!hasPostgres)("exact, when PostgreSQL answers from a moment ago", () => {
  test("a write's answer is right on a replica that has everything but that write", async () => {
    const primary = stopping(await startPostgres());
    const standby = stopping(await startStandby(primary));
    const settings = { ...UNLIMITED, databaseUrl: primary.url, replicaUrls: standby.url };
    const { api } = await stopping(await createDeployment("postgres", settings)).start({ worker: false });
    const head = (server) => server.query("select max(position) from fanline.log");
    const [world, random] = [new World(), new Random(1)];

    for (let writes = 0; writes < 60; writes++) {
      await expect.poll(() => head(standby), { interval: 1 }).toEqual(await head(primary));
      await standby.query("select pg_wal_replay_pause()");
      // It checks the answer against the model.
      await write(api, world, random);
      await standby.query("select pg_wal_replay_resume()");
    }
    const wasRead = "select from pg_stat_user_tables where relname = 'accounts' and idx_scan > 0";
    await expect.poll(() => standby.query(wasRead)).toHaveLength(1);
  });

  test("a new account is found, though an earlier search for it has yet to come back empty", async () => {
    const deployment = stopping(await createDeployment("postgres"));
    const [reader, writer] = [await deployment.start({ worker: false }), await deployment.start({ worker: false })];
    await writer.api.cast("a");
    await reader.api.get("/v1/accounts/a");

    const { database, caches } = reader.engine;
    const { run } = database;
    let release;
    vi.spyOn(database, "run").mockImplementation(async (statement, values) => {
      const rows = await run(statement, values);
      if (!release && String(values).endsWith(" b"))
        await new Promise((resolve) => {
          release = resolve;
        });
      return rows;
    });
    const early = reader.api.send("GET", "/v1/accounts/b");
    await expect.poll(() => release).toBeDefined();

    await writer.api.cast("b");
    const searches = vi.spyOn(caches.accountNumbers, "get");
    const late = reader.api.send("GET", "/v1/accounts/b");
    await expect.poll(() => searches.mock.calls.length).toBe(1);
    release();
    expect([(await early).status, (await late).status]).toEqual([404, 200]);
  });
});
