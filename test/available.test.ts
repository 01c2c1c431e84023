import { describe, expect, test } from "vitest";
import { dumpOf } from "./faults/postgres-faults.ts";
import { createDeployment } from "./support/fanline.ts";
import { scrape } from "./support/metrics.ts";
import { hasPostgres, hasRedis, startPostgres } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

const texts = ({ items }) => items.map(({ text }) => text);
const statusOf = async (api, path) => (await api.send("GET", path)).status;

const OUTAGES = [
  { strike: "kill", mend: "restart" },
  { strike: "freeze", mend: "thaw" },
];

/** `a` follows `b`, and has read b's one post from a timeline. */
async function setUp(settings = {}) {
  const deployment = stopping(await createDeployment("postgres+redis", { logLevel: "silent", ...settings }));
  const { api } = await deployment.start();
  const [a, b] = await api.cast("a", "b");
  await a.put("/v1/following/b");
  await a.get("/v1/feed");
  await b.post("/v1/posts", { text: "Before" });
  await api.idle();
  await a.get("/v1/feed");
  return { deployment, redis: deployment.redis, api, a, b };
}

async function setUpOnOwnPostgres(settings = {}) {
  const postgres = stopping(await startPostgres());
  return { postgres, ...(await setUp({ databaseUrl: postgres.url, ...settings })) };
}

describe.skipIf(!hasPostgres || !hasRedis)("available", () => {
  test.for(OUTAGES)(
    "after a $strike of Redis, pages are exact and say degraded until it is back",
    async ({ strike, mend }) => {
      const { redis, api, a, b } = await setUp();
      await redis[strike]();
      await b.post("/v1/posts", { text: "During" });
      const page = await (await api.user("a")).get("/v1/feed");
      expect([texts(page), page.degraded]).toEqual([["During", "Before"], true]);
      expect(await statusOf(api, "/readyz")).toBe(200);
      expect(await api.get("/v1/admin/status")).toMatchObject({ redis: "down" });

      await redis[mend]();
      await expect.poll(async () => (await a.get("/v1/feed")).degraded).toBe(false);
      await b.post("/v1/posts", { text: "After" });
      await api.idle();
      expect(texts(await a.get("/v1/feed"))).toEqual(["After", "During", "Before"]);
    },
  );

  test("a process starts without Redis, and uses it once it is there", async () => {
    const { deployment, redis } = await setUp();
    await redis.kill();
    const a = (await deployment.start()).api.as("a");
    expect(await a.get("/v1/feed")).toMatchObject({ items: [{ text: "Before" }], degraded: true });
    await redis.restart();
    await expect.poll(async () => (await a.get("/v1/feed")).degraded).toBe(false);
  });

  test("processes share a rate limit through Redis, and each keeps its own without it", async () => {
    const { deployment, redis, api } = await setUp({ limitReads: 4 });
    const servers = [api, (await deployment.start()).api];
    async function allowedOf(account) {
      const users = await Promise.all(servers.map((server) => server.user(account)));
      const statuses = [];
      for (let n = 0; n < 12; n++) statuses.push(await statusOf(users[n % 2], "/v1/feed"));
      expect(new Set(statuses)).toEqual(new Set([200, 429]));
      return statuses.filter((status) => status === 200).length;
    }
    expect(await allowedOf("a")).toBe(4);
    await redis.kill();
    expect(await allowedOf("b")).toBe(8);
  });

  test.for(OUTAGES)("after a $strike of PostgreSQL, requests get 503 until it is back", async ({ strike, mend }) => {
    const { postgres, api, a, b } = await setUpOnOwnPostgres();
    await postgres[strike]();
    const answers = await Promise.all([
      a.send("GET", "/v1/feed"),
      a.send("GET", "/v1/feed?order=top"),
      a.send("GET", "/v1/feed/events"),
      b.send("POST", "/v1/posts", { text: "Refused" }),
      api.send("GET", "/v1/admin/status"),
      api.send("GET", "/readyz"),
    ]);
    for (const { status, headers, body } of answers) {
      expect([status, headers.get("retry-after"), body.code]).toEqual([503, "1", "unavailable"]);
    }
    expect(await statusOf(api, "/healthz")).toBe(200);

    await postgres[mend]();
    await expect.poll(() => statusOf(api, "/readyz")).toBe(200);
    await a.get("/v1/feed");
    const { fanline_deliveries_total: before } = await scrape(api);
    await b.post("/v1/posts", { text: "After" });
    expect(texts(await a.get("/v1/feed"))).toEqual(["After", "Before"]);
    await expect.poll(async () => (await scrape(api)).fanline_deliveries_total).toBeGreaterThan(before);
  });

  test.for(OUTAGES)("with stale reads, what is cached outlasts a $strike of PostgreSQL", async ({ strike, mend }) => {
    const { postgres, api, a, b } = await setUpOnOwnPostgres({ staleSeconds: 3600 });
    await a.get("/v1/accounts/b/posts");
    await postgres[strike]();
    for (const path of ["/v1/feed", "/v1/feed?order=top", "/v1/accounts/b/posts"]) {
      expect(await a.get(path), path).toMatchObject({ items: [{ text: "Before" }], degraded: true });
    }
    expect(await statusOf(api, "/readyz")).toBe(200);
    expect(await statusOf(b, "/v1/feed")).toBe(503);
    expect((await b.send("POST", "/v1/posts", { text: "Refused" })).status).toBe(503);

    await postgres[mend]();
    await expect.poll(async () => (await a.send("GET", "/v1/feed")).body.degraded).toBe(false);
  });

  test("a stale page leaves out what was deleted through the same process", async () => {
    const { postgres, a, b } = await setUpOnOwnPostgres({ staleSeconds: 3600 });
    const [{ id }] = (await a.get("/v1/feed")).items;
    await b.delete(`/v1/posts/${id}`);
    postgres.freeze();
    expect((await a.send("GET", "/v1/feed")).body.items ?? []).toEqual([]);
  });

  test("after a restore, a timeline that was built in the lost time is not believed", async () => {
    const postgres = stopping(await startPostgres());
    const databaseUrl = await postgres.createDatabase();
    const { api } = await stopping(await createDeployment("postgres+redis", { databaseUrl, logLevel: "silent" })).start(
      { worker: false },
    );
    const [a] = await api.cast("a");
    const { id } = await a.post("/v1/posts", { text: "Backed up" });
    const { backUp, restore } = dumpOf(postgres, databaseUrl);
    await backUp();
    await a.delete(`/v1/posts/${id}`);
    await a.post("/v1/posts", { text: "Lost" });
    expect(texts(await a.get("/v1/feed"))).toEqual(["Lost"]);

    await restore();
    await expect.poll(() => statusOf(api, "/readyz")).toBe(200);
    expect(texts(await a.get("/v1/feed"))).toEqual(["Backed up"]);
  });

  test("stale reads end when their time is up", async () => {
    const { postgres, api, a } = await setUpOnOwnPostgres({ staleSeconds: 1 });
    await postgres.kill();
    await expect.poll(() => statusOf(a, "/v1/feed")).toBe(503);
    expect(await statusOf(api, "/readyz")).toBe(503);
  });
});
