import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fanOut } from "../dist/jobs/fan-out.js";
import { write } from "./model/operations.ts";
import { Random } from "./model/random.ts";
import { ALL_BUCKETS, UNLIMITED } from "./model/rig.ts";
import { World } from "./model/world.ts";
import { BEST_MODE, createDeployment } from "./support/fanline.ts";

describe.skipIf(BEST_MODE === "postgres")("the feed inspector", () => {
  let deployment, fanline;
  beforeAll(async () => {
    deployment = await createDeployment(undefined, { pullThreshold: 1, timelineLength: 6, ...UNLIMITED });
    fanline = await deployment.start({ worker: false });
  });
  afterAll(() => deployment?.stop());
  const deliver = () => fanOut(fanline.engine, fanline.engine.timelines, ALL_BUCKETS);

  test("says how each post got there, and looking changes nothing", async () => {
    const api = fanline.api.tenant("paths");
    const [ada, bo, star] = await api.cast("ada", "bo", "star");
    for (const [follower, followee] of [
      [ada, "bo"],
      [ada, "star"],
      [bo, "star"],
    ])
      await follower.put(`/v1/following/${followee}`);
    const inspect = () => api.get("/v1/admin/feeds/ada");
    const paths = async () => (await inspect()).items.map(({ post, path }) => `${post.text}: ${path}`);

    await bo.post("/v1/posts", { text: "old" });
    expect(await paths()).toEqual(["old: sql"]);
    expect((await inspect()).timeline).toEqual({ state: "missing", length: 0 });
    expect(fanline.engine.tally).toMatchObject({ homeReads: 0, rebuilds: 0 });

    await ada.get("/v1/feed");
    await bo.post("/v1/posts", { text: "ordinary" });
    await star.post("/v1/posts", { text: "famous" });
    await deliver();
    await star.post("/v1/posts", { text: "famous again" });
    const { id } = await bo.post("/v1/posts", { text: "new" });
    expect(await paths()).toEqual([
      "new: undelivered",
      "famous again: pulled",
      "famous: pulled",
      "ordinary: pushed",
      "old: rebuilt",
    ]);
    expect(await inspect()).toMatchObject({
      following: 2,
      pulledSources: 1,
      timeline: { state: "current", length: 2 },
    });
    await deliver();
    expect(await api.get(`/v1/admin/feeds/ada/posts/${id}`)).toMatchObject({ path: "pushed", leftOut: null });

    await ada.delete("/v1/following/star");
    expect(await paths()).toEqual(["new: sql", "ordinary: sql", "old: sql"]);
    expect((await inspect()).timeline.state).toBe("outdated");
  });

  test("says why a post is left out", async () => {
    const api = fanline.api.tenant("reasons");
    const names = ["friend", "stranger", "blocker", "private", "muted", "erased"];
    const [ada, ...others] = await api.cast("ada", ...names);
    const [friend, stranger, blocker, closed, muted, erased] = others;
    for (const id of ["friend", "muted"]) await ada.put(`/v1/following/${id}`);
    const post = async (author, more = { text: "A sample" }) => (await author.post("/v1/posts", more)).id;
    const collapsed = await post(friend);
    const ids = {
      collapsed,
      missing: "12345",
      deleted: await post(friend),
      erased: await post(erased),
      blocked: await post(blocker),
      private: await post(closed),
      reply: await post(friend, { text: "A reply", replyTo: collapsed }),
      "not-followed": await post(stranger),
      muted: await post(muted),
      hidden: await post(friend),
    };
    await post(ada, { repostOf: collapsed });
    await friend.delete(`/v1/posts/${ids.deleted}`);
    await api.delete("/v1/accounts/erased");
    await blocker.put("/v1/blocks/ada");
    await api.put("/v1/accounts/private", { private: true });
    await ada.put("/v1/mutes/muted");
    await ada.put(`/v1/hidden/${ids.hidden}`);

    for (const [reason, id] of Object.entries(ids)) {
      const { leftOut, post } = await api.get(`/v1/admin/feeds/ada/posts/${id}`);
      expect([leftOut, post === null]).toEqual([reason, ["missing", "deleted", "erased"].includes(reason)]);
    }
    const elsewhere = fanline.api.tenant("elsewhere");
    expect((await elsewhere.send("GET", "/v1/admin/feeds/ada")).status).toBe(404);
    await elsewhere.cast("ada");
    expect(await elsewhere.get(`/v1/admin/feeds/ada/posts/${collapsed}`)).toMatchObject({
      leftOut: "missing",
      post: null,
    });
  });

  test("keeps exactly the posts that the feed shows, in a random world", async () => {
    const api = fanline.api.tenant("random");
    const [world, random] = [new World(), new Random(3)];
    let compared = 0;
    for (let step = 1; step <= 180; step++) {
      await write(api, world, random);
      if (step % 20 === 10) await deliver();
      if (step % 60 > 0) continue;
      for (const [id, { erased }] of world.accounts) {
        if (erased) continue;
        const inspected = await api.walk(`/v1/admin/feeds/${encodeURIComponent(id)}`, { limit: 4 });
        const shown = (await api.as(id).walk()).map((post) => post.id);
        expect(inspected.filter(({ leftOut }) => !leftOut).map((post) => post.id)).toEqual(shown);
        compared += shown.length;
      }
    }
    expect(compared).toBeGreaterThan(30);
  });
});
