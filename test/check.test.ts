import { describe, expect, test } from "vitest";
import { MAX_POSITION } from "../dist/core/positions.js";
import { checkBatch, reconcileJob } from "../dist/jobs/reconcile.js";
import { timelineKey } from "../dist/timelines/redis-store.js";
import { write } from "./model/operations.ts";
import { Random } from "./model/random.ts";
import { UNLIMITED } from "./model/rig.ts";
import { World } from "./model/world.ts";
import { createDeployment, MODES } from "./support/fanline.ts";
import { hasPostgres, hasRedis } from "./support/servers.ts";
import { recordLogs, stopping } from "./support/storage.ts";

const texts = async (reader) => (await reader.walk()).map(({ text }) => text);

/** ada follows bo, and has a timeline into which bo's three posts were pushed. */
async function start(mode, settings = {}, options = {}) {
  const deployment = stopping(await createDeployment(mode, settings));
  const fanline = await deployment.start(options);
  const { api, engine } = fanline;
  const [ada, bo, cy] = await api.cast("ada", "bo", "cy");
  await ada.put("/v1/following/bo");
  const [{ number }] = await engine.database.query("select number from fanline.accounts where id = 'ada'");
  await ada.get("/v1/feed");
  const posts = [];
  for (const text of ["one", "two", "three"]) posts.push(await bo.post("/v1/posts", { text }));
  await api.idle();
  const check = (body = {}) => api.post("/v1/admin/check", body);
  return { ...fanline, deployment, ada, bo, cy, posts, number, check };
}

for (const { mode, available } of MODES.filter(({ mode }) => mode !== "postgres")) {
  describe.skipIf(!available)(`check, ${mode}`, () => {
    test("finds each kind of wrong count, and mends it for readers that had it cached", async () => {
      const { deployment, api, engine, ada, cy, posts } = await start(mode);
      const [{ id }] = posts;
      await ada.put(`/v1/posts/${id}/reactions/like`);
      await cy.post("/v1/posts", { text: "A reply", replyTo: id });
      await cy.post("/v1/posts", { repostOf: id });
      for (const damage of [
        "update fanline.accounts set followers = 7, requested = 2 where id = 'bo'",
        "update fanline.post_counts set value = 5 where counter = ':replies'",
        "update fanline.post_counts set counter = 'wow' where counter = 'like'",
        "delete from fanline.post_counts where counter = ':reposts'",
      ]) {
        await engine.database.query(damage);
      }
      engine.caches.posts.clear();
      expect((await api.get(`/v1/posts/${id}`)).counts).toEqual({ replies: 5, reposts: 0, reactions: { wow: 1 } });

      expect(await deployment.run(["check"])).toMatchObject({
        code: 1,
        stdout:
          'Account "bo" in tenant "default": The count of followers is 7, not 1; of requested is 2, not 0.\n' +
          `Post ${id} in tenant "default": The count of replies is 5, not 1; of reposts is 0, not 1; ` +
          "of like is 0, not 1; of wow is 1, not 0.\n" +
          "Checked 3 accounts, 1 timeline and 5 posts: 2 faults. Run it again with --repair.\n",
      });
      const repair = await deployment.run(["check", "--repair", "--json"]);
      expect([repair.code, JSON.parse(repair.stdout).repaired]).toEqual([0, 2]);
      expect((await api.get(`/v1/posts/${id}`)).counts).toEqual({ replies: 1, reposts: 1, reactions: { like: 1 } });
      expect((await api.get("/v1/accounts/bo")).counts).toEqual({ followers: 1, following: 0 });
      expect((await api.post("/v1/admin/check")).faults).toEqual([]);
    });

    test("raises no false alarm while every kind of write, reads and imports go on", async () => {
      const deployment = stopping(await createDeployment(mode, { timelineLength: 6, pullThreshold: 2, ...UNLIMITED }));
      const fanline = await deployment.start();
      const { api, engine } = fanline;
      const [world, random] = [new World(), new Random(7)];
      let writing = true;
      async function writeAll() {
        for (let step = 1; step <= 100; step++) {
          await write(api, world, random);
          if (step % 25 > 0) continue;
          const post = {
            record: "post",
            author: "old",
            key: `k${step}`,
            text: "Old",
            createdAt: "2020-01-01T00:00:00Z",
          };
          const other = api.tenant("other");
          await fanline.import([post, { record: "follow", follower: "fan", followee: "old" }], { tenant: "other" });
          await other.as("fan").get("/v1/feed");
        }
      }
      let timelines = 0;
      async function readAndCheck() {
        while (writing) {
          const ids = [...world.accounts.keys()];
          await Promise.all(ids.map((id) => api.as(id).send("GET", "/v1/feed")));
          const { checked, faults } = await checkBatch(engine, {});
          expect(faults).toEqual([]);
          timelines += checked.timelines;
        }
      }
      await Promise.all([writeAll().finally(() => (writing = false)), readAndCheck()]);
      expect(timelines).toBeGreaterThan(20);
    });
  });
}

describe.skipIf(!hasPostgres || !hasRedis)("check, of timelines in Redis", () => {
  /** Rewrites a timeline whose entries are its floor and three ids. */
  const holding = (entries) => `
    local ring = redis.call('GET', key)
    local floor, one, two, three = struct.unpack('c8c8c8c8', ring, 41)
    local entries = table.concat({floor, ${entries}})
    redis.call('SET', key, ring:sub(1, 24) .. struct.pack('>I8I8', #entries / 8, #entries / 8) .. entries)`;
  const damage = ({ redis }, number, lua) =>
    redis.command("EVAL", `local key = KEYS[1] ${lua}`, 1, timelineKey(number));

  test("finds each kind of damage, and a repair makes the feed whole", async () => {
    const { deployment, ada, posts, number, check } = await start("postgres+redis");
    for (const [lua, detail] of [
      [holding("one, three"), `It lacks ${posts[1].id}.`],
      [holding("one, two"), `It lacks ${posts[2].id}.`],
      [holding("struct.pack('>I8', 9), one, two, three"), "It should not hold 9."],
      [holding("one, two, three, one"), "Its ids are out of order."],
      ["redis.call('SET', key, redis.call('GETRANGE', key, 0, 30))", "It can't be read."],
      ["redis.call('DEL', key) redis.call('RPUSH', key, 'a list')", "It can't be read."],
    ]) {
      expect(await check()).toMatchObject({ checked: { timelines: 1 }, faults: [] });
      await damage(deployment, number, lua);
      const faults = [{ kind: "timeline", tenant: "default", account: "ada", detail }];
      expect((await check()).faults).toEqual(faults);
      expect((await check({ repair: true })).faults).toEqual(faults);
      expect(await texts(ada)).toEqual(["three", "two", "one"]);
      await expect.poll(() => deployment.redis.command("EXISTS", timelineKey(number))).toBe(1);
    }
  });

  test("passes over what reads don't rely on, keeps no timeline awake, and says when Redis is down", async () => {
    const fanline = await start("postgres+redis", { pullThreshold: 1 });
    const { deployment, api, ada, bo, cy, posts, number, check } = fanline;
    await bo.delete(`/v1/posts/${posts[0].id}`);
    await cy.put("/v1/following/bo");
    await bo.post("/v1/posts", { text: "Pulled" });
    await api.idle();
    await deployment.redis.command("EXPIRE", timelineKey(number), 100);
    // A process that has lately renewed a timeline wouldn't do so again in any case.
    const { api: other } = await deployment.start({ worker: false });
    expect(await other.post("/v1/admin/check", {})).toMatchObject({ checked: { timelines: 1 }, faults: [] });
    expect(await deployment.redis.command("TTL", timelineKey(number))).toBeLessThanOrEqual(100);

    await cy.post("/v1/posts", { text: "Before the follow" });
    const old = { record: "post", author: "bo", text: "Old", createdAt: "2020-01-01T00:00:00Z" };
    for (const outdate of [() => ada.put("/v1/following/cy"), () => fanline.import([old])]) {
      await outdate();
      expect(await check()).toMatchObject({ checked: { timelines: 0 }, faults: [] });
      await ada.get("/v1/feed");
      await expect.poll(() => check()).toMatchObject({ checked: { timelines: 1 }, faults: [] });
    }

    await deployment.redis.stop();
    expect((await api.send("POST", "/v1/admin/check")).status).toBe(503);
  });

  test("the scheduled run mends and logs", async () => {
    const { logger, lines } = recordLogs();
    const { deployment, engine, ada, number, check } = await start("postgres+redis", {}, { logger });
    await damage(deployment, number, holding("one, two"));
    await engine.database.query("update fanline.accounts set following = 0");
    expect(await texts(ada)).toEqual(["two", "one"]);

    await reconcileJob(engine).run(null, new AbortController().signal);
    const logged = lines.map((line) => JSON.parse(line)).filter(({ msg }) => msg.startsWith("Reconciliation"));
    expect(logged).toMatchObject([
      { kind: "count", account: "ada" },
      { kind: "timeline", account: "ada" },
    ]);
    expect(await engine.timelines.fetch(number, MAX_POSITION, 1)).toBeUndefined();
    expect((await check()).faults).toEqual([]);
    expect(await engine.database.query("select cron from fanline.schedule where name = 'reconcile'")).toHaveLength(1);
  });

  test("a full check reaches every row of every tenant once, in batches", async () => {
    const deployment = stopping(await createDeployment("postgres"));
    const fanline = await deployment.start({ worker: false });
    const posts = Array.from({ length: 2100 }, (_, n) => ({ record: "post", author: `a${n % 200}`, text: `${n}` }));
    for (const tenant of ["one", "two"]) await fanline.import(posts, { tenant });
    await fanline.engine.database.query(
      "insert into fanline.post_counts select id, tenant, 1, 'like' from fanline.posts",
    );
    const { checked, faults } = JSON.parse((await deployment.run(["check", "--json"])).stdout);
    expect(checked).toEqual({ accounts: 400, timelines: 0, posts: 4200 });
    expect(new Set(faults.map(({ tenant, post }) => tenant + post)).size).toBe(4200);
    expect((await fanline.api.send("POST", "/v1/admin/check", { cursor: "nonsense" })).status).toBe(400);
  });
});
