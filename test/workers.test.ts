import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BUCKETS } from "../dist/timelines/store.js";
import { createDeployment } from "./support/fanline.ts";
import { scrape } from "./support/metrics.ts";
import { hasPostgres, hasRedis, queryOnce } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

const MINUTE_MS = 60_000;

/** A reader in every bucket follows `b` and has a timeline. No worker runs yet. */
async function setUp(settings = {}) {
  const deployment = stopping(await createDeployment("postgres+redis", { logLevel: "silent", ...settings }));
  const { api } = await deployment.start({ worker: false });
  const [b] = await api.cast("b");
  const readers = await api.cast(...Array.from({ length: BUCKETS }, (_, n) => `reader${n}`));
  await Promise.all(readers.map((reader) => reader.put("/v1/following/b")));
  await Promise.all(readers.map((reader) => reader.get("/v1/feed")));
  const sql = async (text) => (await queryOnce(deployment.settings.databaseUrl, text))[0];
  return {
    deployment,
    api,
    b,
    post: (text) => b.post("/v1/posts", { text }),
    status: () => api.get("/v1/admin/status"),
    deliveries: async () => (await scrape(api)).fanline_deliveries_total,
    logLength: async () => (await sql("select count(*)::int from fanline.log")).count,
    /** The different feeds that the readers have. */
    async feeds(through = api) {
      const walks = await Promise.all(readers.map((_, n) => through.as(`reader${n}`).walk()));
      return [...new Set(walks.map((posts) => posts.map(({ text }) => text).join()))];
    },
  };
}

/** For the servers in this process. */
function skipAhead(ms) {
  const { now } = Date;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + ms);
  onTestFinished(() => clock.mockRestore());
}

describe.skipIf(!hasPostgres || !hasRedis)("workers", () => {
  test("one takes over the buckets of another that dies", async () => {
    const { deployment, api, post, status, deliveries, feeds } = await setUp();
    const [doomed] = await Promise.all([deployment.spawn(["worker"]), deployment.spawn(["worker"])]);
    await expect.poll(status).toMatchObject({ workers: 2 });
    await post("1");
    await expect.poll(deliveries).toBe(BUCKETS);

    await doomed.kill();
    await post("2");
    expect(await feeds()).toEqual(["2,1"]);
    await api.idle();
    await expect.poll(status).toMatchObject({ workers: 1 });
    expect([await deliveries(), await feeds()]).toEqual([2 * BUCKETS, ["2,1"]]);
  });

  test("one that is stopped gives up its buckets as it goes", async () => {
    const { deployment, status } = await setUp();
    const worker = await deployment.spawn(["worker"]);
    await expect.poll(status).toMatchObject({ workers: 1 });
    expect(await worker.stop()).toMatchObject({ code: 0 });
    expect(await status()).toMatchObject({ workers: 0 });
  });

  test("fan-out keeps to its rate, and readers don't wait for it", async () => {
    const { deployment, post, status, deliveries, feeds } = await setUp({ fanoutRate: 1 });
    for (const text of "123") await post(text);
    await deployment.start();
    await expect.poll(deliveries).toBe(BUCKETS);
    // The first post has spent a minute's allowance. Without the cap, the rest would be done many times over by now.
    await sleep(1500);
    expect([await deliveries(), await feeds()]).toEqual([BUCKETS, ["3,2,1"]]);
    expect((await status()).queue.pending).toBeGreaterThan(0);
  });

  test("the log is pruned once delivered, and a process that slept through that catches up", async () => {
    const { deployment, api, b, post, logLength, feeds } = await setUp();
    const { id } = await post("Deleted");
    const sleeper = await deployment.spawn(["serve", "--no-worker"]);
    expect(await feeds(sleeper.api)).toEqual(["Deleted"]);
    sleeper.child.kill("SIGSTOP");
    await b.delete(`/v1/posts/${id}`);
    for (const text of "12") await post(text);

    skipAhead(2 * MINUTE_MS);
    await deployment.start();
    await api.idle();
    await expect.poll(logLength).toBe(1);
    sleeper.child.kill("SIGCONT");
    expect(await feeds(sleeper.api)).toEqual(["2,1"]);
  });

  test("what is undelivered is kept for some hours, and after that timelines start afresh", async () => {
    const { deployment, api, post, logLength, deliveries, feeds } = await setUp();
    const first = await deployment.start();
    await post("1");
    await api.idle();
    await first.close();
    deployment.redis.freeze();
    for (const text of "234") await post(text);

    skipAhead(60 * MINUTE_MS);
    const second = await deployment.start();
    await expect.poll(logLength).toBe(4);
    await second.close();
    vi.restoreAllMocks();
    skipAhead(7 * 60 * MINUTE_MS);
    await deployment.start();
    await expect.poll(logLength).toBe(1);

    deployment.redis.thaw();
    await api.idle();
    await expect.poll(async () => (await api.get("/v1/admin/status")).redis).toBe("up");
    expect([await feeds(), await deliveries()]).toEqual([["4,3,2,1"], BUCKETS]);
  });
});
