/** Ways in which feeds are known to fail. `a` reads and follows `b`. The cap is 4, and two followers make a source pulled. */
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { fanOut } from "../dist/jobs/fan-out.js";
import { importLines } from "./model/callers.ts";
import { hold } from "./model/hold.ts";
import { ALL_BUCKETS } from "./model/rig.ts";
import { createDeployment, MODES } from "./support/fanline.ts";

const idsOf = (posts) => posts.map(({ id }) => id);

for (const { mode, available } of MODES.filter(({ mode }) => mode !== "postgres")) {
  describe.skipIf(!available)(`kinds of failure, ${mode}`, () => {
    let deployment;
    let root;
    let engine;
    let api;
    let a;
    let b;
    let c;
    /** Newest first. */
    let posted;
    const deliver = () => fanOut(engine, engine.timelines, ALL_BUCKETS);
    const wipe = () =>
      deployment.redis?.command("FLUSHALL") ?? Promise.all(ALL_BUCKETS.map(engine.timelines.dropBucket));
    const feed = async (limit = 3) => idsOf(await a.walk("/v1/feed", { limit }));

    async function publish(author, count = 1, through = api) {
      const { results } = await through.post("/v1/batch", { posts: Array(count).fill({ author, text: "x" }) });
      posted.unshift(...idsOf(results).reverse());
      return posted[0];
    }

    beforeAll(async () => {
      deployment = await createDeployment(mode, { timelineLength: 4, pullThreshold: 1, dormantSeconds: 1 });
      ({ api: root, engine } = await deployment.start({ worker: false }));
    });
    afterAll(() => deployment?.stop());

    beforeEach(async ({ task }) => {
      api = root.tenant(task.id);
      [a, b, c] = await api.cast("a", "b", "c");
      await a.put("/v1/following/b");
      posted = [];
      await feed();
    });

    test("a wiped store and one new post don't pass for the whole feed", async () => {
      await publish("b", 5).then(deliver).then(wipe);
      await publish("b").then(deliver);
      expect(await feed()).toEqual(posted);
    });

    test("a reader who comes back from dormancy, and follows someone with old posts, gets them all", async () => {
      await publish("c", 3);
      await sleep(1200);
      await publish("b", 2).then(deliver);
      await a.put("/v1/following/c");
      await publish("b").then(deliver);
      expect(await feed()).toEqual(posted);
    });

    test("a pulled post below the cap comes after the pushed ones", async () => {
      await Promise.all([a.put("/v1/following/c"), b.put("/v1/following/c")]);
      await feed();
      await publish("c");
      await publish("b", 10).then(deliver);
      expect(await feed()).toEqual(posted);
    });

    test("a rebuild that never finishes holds up no read", async () => {
      await publish("b", 5).then(wipe);
      const install = hold(engine.timelines, "install", "before");
      await a.get("/v1/feed");
      await install.reached;
      expect(await feed()).toEqual(posted);
    });

    test("deleted posts don't end the paging", async () => {
      await publish("b", 60).then(deliver);
      for (const id of [posted[3], posted[29]]) await b.delete(`/v1/posts/${id}`);
      expect((await a.pages("/v1/feed", { limit: 30 })).map(({ items }) => items.length)).toEqual([30, 28]);
    });

    test("a long run of hidden posts gives a short page, and not the end", async () => {
      await publish("b");
      await a.put("/v1/mutes/c");
      const posts = Array(1000).fill({ author: "c", to: ["b"], text: "x" });
      for (let n = 0; n < 6; n++) await api.post("/v1/batch", { posts });
      expect((await a.pages()).map(({ items }) => idsOf(items))).toEqual([[], posted]);
    });

    test("a repost of a year-old post sits at its own place", async () => {
      await importLines(api, [
        { record: "post", author: "c", key: "old", text: "x", createdAt: "2020-01-01T00:00:00Z" },
      ]);
      await publish("b", 5);
      const repost = await b.post("/v1/posts", { repostOf: (await c.get("/v1/accounts/c/posts/old")).id });
      expect(await feed(1)).toEqual([repost.id, ...posted]);
    });

    test("no-skip: a post that starts first but commits last is given once", async () => {
      await a.put("/v1/following/c");
      const commit = hold(engine, "commit", "before");
      const slow = b.post("/v1/posts", { text: "slow" });
      await commit.reached;
      await c.post("/v1/posts", { text: "quick" });
      const between = await a.get("/v1/feed");
      await Promise.all([commit.release(), slow]);
      const after = await a.get("/v1/feed", { since: between.head });
      expect([between.items, after.items]).toMatchObject([[{ text: "quick" }], [{ text: "slow" }]]);
    });

    test("ids that one double can't tell apart stay apart, nested ones too", async () => {
      await publish("b", 3).then(deliver);
      expect(new Set(posted.map(Number)).size).toBeLessThan(3);
      expect(await feed(1)).toEqual(posted);
      const reply = await a.post("/v1/posts", { text: "x", replyTo: posted[1] });
      const repost = await c.post("/v1/posts", { repostOf: posted[1] });
      expect([reply.replyTo, repost.repostOf.id]).toEqual([posted[1], posted[1]]);
      expect(await a.walk(`/v1/posts/${posted[0]}/replies`)).toEqual([]);
    });

    test.for([
      ["a blocks its original's author", () => a.put("/v1/blocks/c")],
      ["its original is deleted", (id) => c.delete(`/v1/posts/${id}`)],
    ])("a repost is gone from the next read when %s, and the rest is whole", async ([, act]) => {
      await publish("b");
      const original = await c.post("/v1/posts", { text: "x" });
      const repost = await b.post("/v1/posts", { repostOf: original.id });
      expect(await deliver().then(() => feed())).toEqual([repost.id, ...posted]);
      await act(original.id);
      await publish("b");
      expect(await feed()).toEqual(posted);
    });

    test("an unfollow holds from the next read, with no worker", async () => {
      await publish("b", 2).then(deliver);
      await a.delete("/v1/following/b");
      expect(await feed()).toEqual([]);
    });

    test("a muted account's reply doesn't take the post with it", async () => {
      await a.put("/v1/mutes/c");
      await c.post("/v1/posts", { text: "x", replyTo: await publish("b") });
      expect(await feed()).toEqual(posted);
    });

    test("once: an unfollow and a follow hold, though fan-out runs late and twice", async () => {
      await publish("b", 2);
      await a.delete("/v1/following/b");
      await publish("b");
      await a.put("/v1/following/b");
      await feed();
      await publish("b");
      await Promise.all([deliver(), deliver()]);
      expect(await feed()).toEqual(posted);
    });

    if (mode === "embedded") return;
    test("posts made by a server that ran without Redis are all there when it is back", async ({ task }) => {
      await publish("b", 5).then(deliver);
      const without = await deployment.start({ redisUrl: undefined, worker: false });
      onTestFinished(without.close);
      await publish("b", 5, without.api.tenant(task.id));
      await publish("b", 5).then(deliver);
      expect(await feed()).toEqual(posted);
    });
  });
}
