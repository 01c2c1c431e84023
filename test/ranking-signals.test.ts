import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startWorker } from "../dist/jobs/worker.js";
import { BEST_MODE, createDeployment } from "./support/fanline.ts";
import {
  follow,
  idsOf,
  inTurn,
  like,
  partsFor,
  publish,
  signal,
  stopClock,
  walkTop,
  worldOf,
} from "./support/ranking.ts";

describe("signals", () => {
  let deployment;
  let api;
  let engine;
  beforeAll(async () => {
    deployment = await createDeployment();
    ({ api, engine } = await deployment.start());
  });
  afterAll(() => deployment?.stop());

  async function stored(tenant) {
    const rows = await engine.database.query(
      `select s.kind from fanline.signals s join fanline.accounts a on a.number = s.account
      join fanline.tenants t on t.number = a.tenant where t.name = $1 order by 1`,
      [tenant],
    );
    return rows.map(({ kind }) => kind);
  }

  test("what was seen goes last on the very next read, and no signal is logged", async () => {
    const { admin, a } = await worldOf(api, "a", "b", "c", "d");
    await follow(a, "b", "c");
    const [reposted] = await publish(admin, ["d"]);
    const ids = await publish(admin, inTurn(["b", "c"], 6));
    const repost = await admin.as("b").post("/v1/posts", { repostOf: reposted });
    await like(a, ids[3]);
    const { head } = await a.get("/v1/feed");
    await walkTop(a);

    await signal(a, "impression", [repost.id, ids[5]]);
    await signal(a, "click", [ids[4]]);
    expect(
      idsOf(await walkTop(a))
        .slice(3)
        .sort(),
    ).toEqual([...ids.slice(3), repost.id]);
    expect((await a.get("/v1/feed")).head).toBe(head);
  });

  test("a post is not seen for a reaction that was taken back", async () => {
    const { admin, a } = await worldOf(api, "a", "b");
    await follow(a, "b");
    await publish(admin, inTurn(["b"], 3));
    const before = idsOf(await walkTop(a));
    await like(a, before[0]);
    await a.delete(`/v1/posts/${before[0]}/reactions/like`);
    expect(idsOf(await walkTop(a))).toEqual(before);
  });

  test("clicks and visits raise an author, and hides lower one", async () => {
    const authors = ["clicked", "visited", "hidden", "plain"];
    const { admin, a } = await worldOf(api, "a", ...authors);
    await follow(a, ...authors);
    const earlier = await publish(admin, authors);
    await signal(a, "click", [earlier[0]]);
    await a.post("/v1/signals", { signals: [{ kind: "visit", account: "visited" }] });
    await a.put(`/v1/hidden/${earlier[2]}`);
    const [clicked, visited, hidden, plain] = await publish(admin, authors);
    expect(idsOf(await walkTop(a)).slice(0, 3)).toEqual([visited, clicked, plain]);
    expect((await partsFor(a))[hidden].hides).toBeCloseTo(-1, 3);
  });

  test("the same engagement counts for less after more impressions, and an account's impressions count once", async () => {
    const crowd = [...Array(20).keys()].map((index) => `reader${index}`);
    const { admin, a, b } = await worldOf(api, "a", "b", ...crowd);
    await follow(a, "b");
    const [rare, worn] = await publish(admin, ["b", "b"]);
    await Promise.all([like(b, rare), like(b, worn)]);
    for (let repeat = 0; repeat < 3; repeat++) {
      await signal(b, "impression", [rare, rare]);
      await walkTop(b);
    }
    await Promise.all(crowd.map((id) => signal(admin.as(id), "impression", [worn])));
    await expect.poll(async () => (await partsFor(a))[worn].engagementRate).toBe(0);
    expect((await partsFor(a))[rare].engagementRate).toBeCloseTo(0.4 * Math.log2(40 / 21), 6);
  });

  test("only what the viewer may see counts, and the answer gives nothing away", async () => {
    const foreign = await worldOf(api, "a", "stranger");
    const { admin, tenant, a, blocker } = await worldOf(api, "a", "b", "closed", "blocker");
    await admin.put("/v1/accounts/closed", { private: true });
    await blocker.put("/v1/blocks/a");
    const [visible, ...unseen] = await publish(admin, ["b", "closed", "blocker"]);
    unseen.push(...(await publish(foreign.admin, ["stranger"])), "0", "9999999999999999999");

    await signal(await admin.user("a", { scopes: [] }), "click", unseen);
    await a.post("/v1/signals", {
      signals: ["stranger", "blocker", "a"].map((account) => ({ kind: "visit", account })),
    });
    await signal(a, "impression", [visible]);
    await walkTop(a);
    expect(await stored(tenant)).toEqual(["impression"]);
  });

  test("bad ones are refused", async () => {
    const { admin, a } = await worldOf(api, "a");
    const status = async (who, signals) => (await who.send("POST", "/v1/signals", { signals })).status;
    expect(await status(a, [])).toBe(204);
    expect(await status(a, [{ kind: "visit", post: "1" }])).toBe(400);
    expect(await status(a, Array(1001).fill({ kind: "click", post: "1" }))).toBe(400);
    expect(await status(admin, [])).toBe(400);
  });

  test.skipIf(BEST_MODE === "embedded")("they are stored by a server that stops, and reach the others", async () => {
    const { admin, tenant, a } = await worldOf(api, "a", "b");
    await follow(a, "b");
    const [older, newer] = await publish(admin, ["b", "b"]);
    expect(idsOf(await walkTop(a))).toEqual([newer, older]);
    const other = await deployment.start({ worker: false });
    await signal(other.api.tenant(tenant).as("a"), "impression", [newer]);
    await other.close();
    expect(await stored(tenant)).toEqual(["impression"]);
    await expect.poll(async () => idsOf(await walkTop(a))).toEqual([older, newer]);
  });

  test("they are forgotten after 30 days, though no more arrive", async () => {
    const { admin, tenant, a } = await worldOf(api, "a", "b");
    const [id] = await publish(admin, ["b"]);
    await signal(a, "impression", [id]);
    stopClock(2 * 86_400_000);
    await signal(a, "click", [id]);
    await expect.poll(() => stored(tenant)).toEqual(["click", "impression"]);
    stopClock(29 * 86_400_000);
    // A new worker takes its first turn at once.
    await startWorker(engine).stop();
    expect(await stored(tenant)).toEqual(["click"]);
  });
});
