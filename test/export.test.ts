/** Export from embedded, and import into the fullest mode that this machine has. TRANSFER_WORLDS goes further. */
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { Comparison } from "./model/compare.ts";
import { write } from "./model/operations.ts";
import { Random } from "./model/random.ts";
import { UNLIMITED } from "./model/rig.ts";
import { World } from "./model/world.ts";
import { BEST_MODE, createDeployment } from "./support/fanline.ts";

const WORLDS = Number(process.env.TRANSFER_WORLDS ?? 3);
const WRITES = 300;

let deployments, from, to;
beforeAll(async () => {
  const modes = [...new Set(["embedded", BEST_MODE])];
  deployments = await Promise.all(modes.map((mode) => createDeployment(mode, { timelineLength: 4, ...UNLIMITED })));
  [from, to = from] = await Promise.all(deployments.map((deployment) => deployment.start()));
});
afterAll(() => Promise.all(deployments.map((deployment) => deployment.stop())));

const exported = (server, options) => Array.fromAsync(server.export(options));
const sorted = (records) => records.map((record) => JSON.stringify(record)).sort();

test.each([...Array(WORLDS).keys()])("random world %i moves whole, in any order, and only once", async (seed) => {
  const random = new Random(seed);
  const world = new World();
  const [source, tenant] = [`world ${seed}`, `moved ${seed}`];
  const [before, after] = [from.api.tenant(source), to.api.tenant(tenant)];
  for (let count = 0; count < WRITES; count++) await write(before, world, random);

  const records = await exported(from, { tenant: source });
  const all = records.length;
  expect(await to.import(random.some(records, all), { tenant })).toEqual({ imported: all, skipped: 0, failed: 0 });
  await before.idle();
  for (const id of world.liveAccounts()) {
    expect(await after.as(id).walk("/v1/feed", { limit: 100 })).toEqual(
      await before.as(id).walk("/v1/feed", { limit: 100 }),
    );
  }
  await new Comparison([after], world, random, true).everything();

  expect(await to.import(records, { tenant, update: seed % 2 === 1 })).toEqual({
    imported: 0,
    skipped: all,
    failed: 0,
  });
  expect(sorted(await exported(to, { tenant }))).toEqual(sorted(records));
});

test("an account's export holds what it made, and nothing of an erased account is left in a tenant's", async () => {
  const api = from.api.tenant("own");
  const [ada, bo] = await api.cast("ada", "bo");
  await api.put("/v1/accounts/bo", { name: "secret", data: { secret: 1 } });
  await Promise.all([ada.put("/v1/following/bo"), bo.put("/v1/following/ada")]);
  const theirs = await bo.post("/v1/posts", { text: "secret", key: "secret", type: "secret" });
  const mine = await ada.post("/v1/posts", { text: "mine", replyTo: theirs.id });
  await bo.post("/v1/posts", { repostOf: mine.id });
  await bo.put(`/v1/posts/${theirs.id}/reactions/secret`);

  expect(await exported(from, { tenant: "own", account: "ada" })).toMatchObject([
    { record: "account", id: "ada" },
    { record: "follow", follower: "ada", followee: "bo" },
    { record: "post", author: "ada", text: "mine", replyTo: { id: theirs.id } },
  ]);
  await api.delete("/v1/accounts/bo");
  expect(await api.get("/v1/admin/export")).not.toMatch(/secret|follow|repost/);
  expect((await api.send("GET", "/v1/admin/export?account=bo")).status).toBe(404);
  expect((await from.api.tenant("mistyped").send("GET", "/v1/admin/export")).status).toBe(404);
  expect((await (await api.user("ada")).send("GET", "/v1/admin/export")).status).toBe(403);
});

test("once: posts that were imported without a key are still known after a move", async () => {
  const tenant = "keyless";
  const records = ["kept", "deleted"].map((text) => ({ record: "post", author: "ada", text }));
  await from.import(records, { tenant });
  const ada = from.api.tenant(tenant).as("ada");
  await ada.delete(`/v1/posts/${(await ada.get("/v1/feed")).items[0].id}`);
  await to.import(from.export({ tenant }), { tenant });
  expect(await to.import(records, { tenant })).toEqual({ imported: 0, skipped: 2, failed: 0 });
  expect(await to.api.tenant(tenant).as("ada").walk()).toMatchObject([{ text: "kept" }]);

  async function* both() {
    yield* records;
    yield* from.export({ tenant });
  }
  await to.import(both(), { tenant: "together" });
  expect(await to.api.tenant("together").as("ada").walk()).toEqual(await to.api.tenant(tenant).as("ada").walk());
});

test.each(["embedded", "the fullest mode"])(
  "%s: a slow export sees one snapshot and holds no write up",
  async (which) => {
    const server = which === "embedded" ? from : to;
    const tenant = `slow ${which}`;
    const api = server.api.tenant(tenant);
    const posts = Array.from({ length: 4500 }, (_, n) => ({
      record: "post",
      author: "ada",
      key: `p${n}`,
      text: "old",
    }));
    await server.import(posts, { tenant });

    const texts = [];
    for await (const record of server.export({ tenant })) {
      if (record.record === "account") await api.as("ada").patch("/v1/accounts/ada/posts/p4499", { text: "new" });
      else texts.push(record.text);
    }
    expect(texts).toEqual(posts.map(({ text }) => text));

    // Those that wait for a reader, or for their turn, leave the worker and the status their connections.
    const stalled = Array.from({ length: 7 }, () => server.export({ tenant })[Symbol.asyncIterator]());
    const begun = stalled.map((records) => records.next());
    await Promise.race(begun);
    await api.as("ada").post("/v1/posts", { text: "meanwhile" });
    await api.idle();
    await Promise.all(stalled.map((records) => records.return()));

    // More abandoned exports than there are connections for them.
    for (let count = 0; count < 7; count++) for await (const _ of server.export({ tenant })) break;
    expect(await server.engine.database.query("select from pg_cursors where name like 'export%'")).toEqual([]);
  },
);

test("an export that nobody reads is ended after ten minutes, and gives up its cursor", async () => {
  const tenant = "stalled";
  const accounts = Array.from({ length: 5000 }, (_, n) => ({ record: "account", id: `sample ${n}` }));
  await from.import(accounts, { tenant });
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  const records = from.export({ tenant });
  await records.next();

  function cursorsAfterTenMinutes() {
    for (const [run, ms] of timers.mock.calls) if (ms === 600_000) run();
    return from.engine.database.query("select from pg_cursors where name like 'export%'");
  }
  await expect.poll(cursorsAfterTenMinutes).toEqual([]);
  await expect(Array.fromAsync(records)).rejects.toThrow("not read for 10 minutes");
});
