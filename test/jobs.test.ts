import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { startJobs } from "../dist/jobs/runner.js";
import { createBoss, queueDepth } from "../dist/postgres/queue.js";
import { createDeployment, MODES } from "./support/fanline.ts";
import { createDatabase, hasPgBouncer, hasPostgres, startPgBouncer } from "./support/servers.ts";
import { killed, recordLogs, requestJob, silent, spawnModule, stopping } from "./support/storage.ts";

async function start(mode, settings = {}) {
  const deployment = stopping(await createDeployment(mode, settings));
  const { api, engine } = await deployment.start({ worker: false });
  return { deployment, api, database: engine.database };
}

const drains = (database) => expect.poll(() => queueDepth(database)).toEqual({ pending: 0, dead: 0 });

async function twoWorkersRunEachJobOnce({ database }) {
  const numbers = [...Array(40).keys()];
  for (const n of numbers) await requestJob(database, "note", { n });
  expect(await queueDepth(database)).toEqual({ pending: numbers.length, dead: 0 });
  const { logger, lines } = recordLogs();
  const seen = [];
  for (const _ of [1, 2]) stopping(startJobs(database, [{ name: "note", run: async ({ n }) => seen.push(n) }], logger));
  await drains(database);
  expect(seen.sort((a, b) => a - b)).toEqual(numbers);
  expect(lines).toEqual([]);
}

for (const { mode, available } of MODES.slice(0, 2)) {
  describe.skipIf(!available)(`jobs, ${mode}`, () => {
    test("two workers run each job once", async () => twoWorkersRunEachJobOnce(await start(mode)));

    test("a job that keeps failing becomes a dead letter, which `fanline jobs` lists and retries", async () => {
      const { deployment, api, database } = await start(mode);
      let attempts = 0;
      async function run() {
        if (++attempts <= 2) throw new Error("not yet");
      }
      stopping(startJobs(database, [{ name: "flaky", retries: 1, run }], silent));
      await requestJob(database, "flaky", { n: 1 });
      await expect.poll(async () => (await api.get("/v1/admin/status")).queue).toMatchObject({ pending: 0, dead: 1 });

      const { deadLetters } = JSON.parse((await deployment.run(["jobs", "--json"])).stdout);
      expect(deadLetters).toMatchObject([{ job: "flaky", data: { n: 1 }, error: "not yet" }]);
      expect(await api.post("/v1/admin/jobs/retry", { ids: [crypto.randomUUID()] })).toEqual({ retried: 0 });
      expect((await api.send("POST", "/v1/admin/jobs/retry", { ids: ["7"] })).status).toBe(400);
      expect(await deployment.run(["jobs", "--retry", deadLetters[0].id])).toMatchObject({
        code: 0,
        stdout: "1 queued again.\n",
      });
      await drains(database);
      expect(attempts).toBe(3);
    });
  });
}

test.skipIf(!hasPgBouncer)("jobs run through PgBouncer", async () => {
  const { url } = stopping(await startPgBouncer(await createDatabase()));
  await twoWorkersRunEachJobOnce(await start("postgres", { databaseUrl: url }));
});

describe.skipIf(!hasPostgres)("a job that is cut short", () => {
  test("by a shutdown is finished by another worker", async () => {
    const { database } = await start("postgres");
    let began = false;
    async function untilStopped(_data, signal) {
      began = true;
      await once(signal, "abort");
      signal.throwIfAborted();
    }
    const first = startJobs(database, [{ name: "long", run: untilStopped }], silent);
    await requestJob(database, "long");
    await expect.poll(() => began).toBe(true);
    await first.stop();
    expect(await queueDepth(database)).toEqual({ pending: 1, dead: 0 });
    stopping(startJobs(database, [{ name: "long", run: async () => {} }], silent));
    await drains(database);
  });

  test("durable: by kill -9 is finished by another worker", async () => {
    const { deployment, database } = await start("postgres");
    await requestJob(database, "long");
    const child = spawnModule(`
      const { connectPostgres } = await load("postgres/connect.js");
      const { startJobs } = await load("jobs/runner.js");
      const database = await connectPostgres(${JSON.stringify(deployment.settings.databaseUrl)}, console);
      startJobs(database, [{ name: "long", run: () => new Promise(() => console.log("began")) }], console);`);
    await once(child.stdout, "data");
    await killed(child);
    expect(await queueDepth(database)).toEqual({ pending: 1, dead: 0 });
    // Spares the wait for the heartbeat to be overdue.
    await database.query("update fanline.job set heartbeat_on = heartbeat_on - interval '10 s'");
    stopping(startJobs(database, [{ name: "long", run: async () => {} }], silent));
    await drains(database);
  });
});

test.skipIf(!hasPostgres)("scheduled work runs, and is never pending", async () => {
  const { database } = await start("postgres");
  const depths = [];
  const tidy = {
    name: "tidy",
    cron: "0 0 1 1 *",
    run: async (data) => depths.push([data, await queueDepth(database)]),
  };
  stopping(startJobs(database, [tidy], silent));
  const boss = stopping(await (await createBoss(database)).start());
  await expect.poll(() => boss.getSchedules()).toHaveLength(1);
  // Sends what the schedule holds, as pg-boss will when its time comes.
  const [{ name, cron, data, options }] = await boss.getSchedules();
  expect(cron).toBe(tidy.cron);
  await boss.send(name, data, options);
  await expect.poll(() => depths[0]).toEqual([null, { pending: 0, dead: 0 }]);
});
