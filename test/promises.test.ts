/** `durable`, `once` and `stable`, and what processes share: markers and rate limits. */
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { userOf } from "./model/callers.ts";
import { createDeployment, MODES } from "./support/fanline.ts";

const idsOf = (posts) => posts.map(({ id }) => id);
const LIMIT_POSTS = 6;
/** The embedded engine starts twice, once from a crash. */
const SLOW = { timeout: 240_000 };

for (const { mode, available } of MODES) {
  describe.skipIf(!available)(`promises, ${mode}`, () => {
    let deployment;
    let apis;
    beforeAll(async () => {
      deployment = await createDeployment(mode, { timelineLength: 4, limitPosts: LIMIT_POSTS });
      apis = [(await deployment.start()).api];
      apis.push(mode === "embedded" ? apis[0] : (await deployment.start({ worker: false })).api);
    });
    afterAll(() => deployment?.stop());

    /** Sends a request many times at once, to both servers. */
    const atOnce = (account, ...request) =>
      Promise.all(Array.from({ length: 12 }, (_, n) => apis[n % 2].as(account).send(...request)));
    const statusesOf = (answers) => answers.map(({ status }) => status).sort();

    test("durable: kill -9 amid writes, and the loss of Redis, lose nothing that was acknowledged", SLOW, async () => {
      const own = await createDeployment(mode);
      onTestFinished(own.stop);
      const server = await own.spawn();
      const [a, b] = await server.api.cast("a", "b");
      await a.put("/v1/following/b");
      await a.get("/v1/feed");

      const sent = [];
      const acknowledged = new Map();
      async function writeUntilKilled() {
        for (;;) {
          const key = `k${sent.length}`;
          sent.push(key);
          acknowledged.set(key, (await b.post("/v1/posts", { text: key, key })).id);
          if (acknowledged.size === 60) server.child.kill("SIGKILL");
        }
      }
      await Promise.allSettled(Array.from({ length: 6 }, writeUntilKilled));
      await server.kill();
      await own.redis?.command("FLUSHALL");

      const { api } = await own.start();
      expect(acknowledged.size).toBeGreaterThanOrEqual(60);
      expect(idsOf(await api.as("a").walk())).toEqual(expect.arrayContaining([...acknowledged.values()]));
      // Those that got no answer are settled by sending them again.
      await api.post("/v1/batch", { posts: sent.map((key) => ({ author: "b", text: key, key })) });
      expect((await api.as("a").walk()).map(({ key }) => key).sort()).toEqual(sent.sort());
    });

    test("once: a write that is sent many times at once takes effect once, and each count equals its rows", async () => {
      const [author] = await apis[0].cast("author", "fan");
      const posts = await atOnce("author", "POST", "/v1/posts", { text: "x", key: "k" });
      await deployment.redis?.command("FLUSHALL");
      posts.push(await author.send("POST", "/v1/posts", { text: "changed", key: "k" }));
      expect(statusesOf(posts)).toEqual([...Array(12).fill(200), 201]);
      const { id } = posts[0].body;
      for (const { body } of posts) expect(body).toMatchObject({ id, text: "x" });

      async function counts() {
        await author.idle();
        return { ...(await author.get(`/v1/posts/${id}`)).counts, ...(await author.get("/v1/accounts/author")).counts };
      }
      const ties = ["/v1/following/author", `/v1/posts/${id}/reactions/like`];
      for (const path of ties) await atOnce("fan", "PUT", path);
      const [repost] = await atOnce("fan", "POST", "/v1/posts", { repostOf: id });
      await atOnce("fan", "POST", "/v1/posts", { replyTo: id, text: "x", key: "k" });
      expect(await counts()).toEqual({ followers: 1, following: 0, replies: 1, reposts: 1, reactions: { like: 1 } });

      for (const path of [...ties, `/v1/posts/${repost.body.id}`, "/v1/accounts/fan/posts/k"]) {
        expect(statusesOf(await atOnce("fan", "DELETE", path))).toEqual(Array(12).fill(204));
      }
      expect(await counts()).toEqual({ followers: 0, following: 0, replies: 0, reposts: 0, reactions: {} });
      expect((await apis[1].as("fan").send("POST", "/v1/posts", { text: "x", key: "k" })).status).toBe(409);
    });

    test("exact: a follow that races a block never outlives it", async () => {
      const suitors = Array.from({ length: 12 }, (_, n) => `suitor${n}`);
      const [star] = await apis[0].cast("star", ...suitors);
      await Promise.all(
        suitors.flatMap((id) => [apis[1].as(id).send("PUT", "/v1/following/star"), star.put(`/v1/blocks/${id}`)]),
      );
      expect(await star.walk("/v1/accounts/star/followers")).toEqual([]);
    });

    test("stable: posts, deletes, edits and follows between pages cause no repeat and no gap", async () => {
      const [walker, writer] = await apis[0].cast("walker", "writer", "passer-by");
      await walker.put("/v1/following/writer");
      const posts = Array.from({ length: 40 }, (_, n) => ({ author: n % 4 ? "writer" : "passer-by", text: "x" }));
      const { results } = await apis[0].post("/v1/batch", { posts });
      const throughout = idsOf(results.filter((_, n) => n % 4)).reverse();

      const seen = [];
      for (let cursor, n = 0; cursor !== null; n++) {
        const page = await apis[n % 2].as("walker").get("/v1/feed", { cursor, limit: 3 + (n % 3) });
        seen.push(...idsOf(page.items));
        cursor = page.nextCursor;
        await writer.post("/v1/posts", { text: "x" });
        await walker.ok(n % 2 ? "DELETE" : "PUT", "/v1/following/passer-by");
        await writer.patch(`/v1/posts/${throughout.at(-1)}`, { text: `${n}` });
        if (cursor) await writer.delete(`/v1/admin/posts/${seen.at(-1)}`);
      }
      expect(new Set(seen).size).toBe(seen.length);
      expect(seen.filter((id) => throughout.includes(id))).toEqual(throughout);
    });

    test("a marker is shared, never moves back, and counts up to 1,000 posts by others", async () => {
      const [phone] = await apis[0].cast("reader", "busy");
      const laptop = apis[1].as("reader");
      await phone.put("/v1/following/busy");
      const early = (await phone.get("/v1/feed")).head;
      await phone.post("/v1/posts", { text: "My own" });
      await apis[0].post("/v1/batch", { posts: Array(1000).fill({ author: "busy", text: "x" }) });
      const count = () => laptop.get("/v1/feed/new", { marker: "m" });
      expect(await count()).toEqual({ count: 1000, accounts: 1, capped: false });
      await apis[0].as("busy").post("/v1/posts", { text: "x" });
      expect(await count()).toEqual({ count: 1000, accounts: 1, capped: true });

      const { head } = await phone.get("/v1/feed");
      await Promise.all([phone.put("/v1/feed/markers/m", { head }), laptop.put("/v1/feed/markers/m", { head: early })]);
      expect(await laptop.get("/v1/feed/markers/m")).toEqual({ head });
      expect(await count()).toEqual({ count: 0, accounts: 0, capped: false });
    });

    test("a rate limit is one account's, shared through Redis and otherwise each server's own", async () => {
      const [chatty] = await apis[0].cast("chatty", "quiet");
      await apis[0].tenant("other").cast("chatty");
      const answers = [];
      for (let n = 0; n < 3 * LIMIT_POSTS; n++) {
        answers.push(await userOf(apis[n % 2], "chatty").send("POST", "/v1/posts", { text: "x" }));
      }
      const allowed = mode === "postgres" ? 2 * LIMIT_POSTS : LIMIT_POSTS;
      expect(statusesOf(answers)).toEqual(answers.map((_, n) => (n < allowed ? 201 : 429)));
      expect(Number(answers.at(-1).headers.get("retry-after"))).toBeGreaterThan(0);
      expect(await userOf(apis[0], "chatty").walk()).toHaveLength(allowed);
      for (const other of [chatty, userOf(apis[0], "quiet"), userOf(apis[0].tenant("other"), "chatty")]) {
        await other.post("/v1/posts", { text: "x" });
      }
    });
  });
}
