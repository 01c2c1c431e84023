import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createDeployment, MODES } from "./support/fanline.ts";

const texts = (posts) => posts.map(({ text }) => text);

describe.for(MODES)("a first feed, $mode", ({ mode, available }) => {
  describe.skipIf(!available)("with a short timeline", () => {
    let deployment;
    let api;
    beforeAll(async () => {
      deployment = await createDeployment(mode, { timelineLength: 4, pullThreshold: 1 });
      ({ api } = await deployment.start());
    });
    afterAll(() => deployment.stop());

    test("merges pushed and pulled sources, to the last page", async () => {
      const [a, b, c, d] = await api.cast("a", "b", "c", "d");
      await Promise.all([a.put("/v1/following/b"), a.put("/v1/following/c"), d.put("/v1/following/c")]);
      const expected = [];
      for (let n = 0; n < 15; n++) {
        expect(texts(await a.walk("/v1/feed", { limit: 3 }))).toEqual(expected);
        expected.unshift((await (n % 3 ? b : c).post("/v1/posts", { text: `é ${n}` })).text);
        if (n % 2) await api.idle();
      }
      expect(texts(await a.walk("/v1/feed", { types: "po*", limit: 2 }))).toEqual(expected);
      expect(await a.walk("/v1/feed", { excludeTypes: "post" })).toEqual([]);
      expect(await d.walk("/v1/accounts/b/posts")).toHaveLength(10);
    });

    test("a page needs no second call to be drawn", async () => {
      const [e, f, g] = await api.cast("e", "f", "g", "topic");
      await api.put("/v1/accounts/g", { name: "Sample G", data: { level: 1 } });
      await e.put("/v1/following/f");
      const post = await g.post("/v1/posts", { text: "Draft", key: "k", to: ["topic"] });
      await g.patch("/v1/accounts/g/posts/k", { text: "Final" });
      const repost = await f.post("/v1/posts", { repostOf: post.id });
      const reply = await e.post("/v1/posts", { text: "Reply", replyTo: repost.id });
      await e.put(`/v1/posts/${repost.id}/reactions/like`);

      const { items } = await e.get("/v1/feed");
      expect(items).toEqual([{ ...repost, repostOf: await e.get(`/v1/posts/${post.id}`) }]);
      expect(items[0].repostOf).toEqual({
        id: post.id,
        key: "k",
        type: "post",
        author: { id: "g", name: "Sample G", kind: "person", private: false, data: { level: 1 } },
        to: ["topic"],
        text: "Final",
        media: [],
        data: {},
        createdAt: post.createdAt,
        editedAt: expect.any(String),
        replyTo: null,
        repostOf: null,
        counts: { replies: 1, reposts: 1, reactions: { like: 1 } },
        viewer: { reactions: ["like"], repost: null },
      });
      expect(await e.walk(`/v1/posts/${post.id}/replies`, { depth: "all" })).toEqual([reply]);
      expect(await e.walk(`/v1/posts/${post.id}/reactions`)).toMatchObject([{ id: "e", reactions: ["like"] }]);
      expect(await e.walk(`/v1/posts/${post.id}/reposts`)).toMatchObject([
        { id: "f", viewer: { following: "active" } },
      ]);
      expect(await f.walk("/v1/accounts/f/followers")).toMatchObject([{ id: "e", counts: { following: 1 } }]);
      expect(await e.get("/v1/feed/new", { marker: "unset" })).toEqual({ count: 1, accounts: 1, capped: false });
    });
  });
});
