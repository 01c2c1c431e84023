import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { loadPopular } from "../dist/postgres/ranking/recommendations.js";
import { importRecords } from "../dist/transfer/import.js";
import { createDeployment, MODES, withQuery } from "./support/fanline.ts";
import {
  follow,
  idsOf,
  inTurn,
  like,
  partsFor,
  publish,
  signal,
  stopClock,
  top,
  walkTop,
  worldOf,
} from "./support/ranking.ts";

const MINUTE = 60_000;

for (const { mode, available } of MODES) {
  describe.skipIf(!available)(`a ranked walk, ${mode}`, () => {
    let deployment;
    let api;
    beforeAll(async () => {
      deployment = await createDeployment(mode);
      ({ api } = await deployment.start());
    });
    afterAll(() => deployment?.stop());

    test("goes on past its snapshot with older posts, and ends with the seen ones that it passed over", async () => {
      const { admin, a } = await worldOf(api, "a", "b", "c", "d");
      await follow(a, "b", "c", "d");
      const ids = (await publish(admin, inTurn(["b", "c", "d"], 380))).reverse();
      await signal(a, "impression", ids.slice(0, 30));

      const pages = await a.pages("/v1/feed", { order: "top", limit: 37 });
      const walked = idsOf(pages.flatMap(({ items }) => items));
      expect(walked.slice(0, 240).sort()).toEqual(ids.slice(30, 270).sort());
      expect(walked.slice(240)).toEqual([...ids.slice(270), ...ids.slice(0, 30)]);
      expect(pages.map(({ items }) => items.length)).toEqual([...Array(10).fill(37), 10]);
      expect(pages.some(({ degraded }) => degraded)).toBe(false);
      expect(pages[0].nextCursor.length).toBeLessThan(4500);
    });

    test("looks further back for a viewer who has seen the newest posts", async () => {
      const { admin, a } = await worldOf(api, "a", "b", "c", "d");
      await follow(a, "b", "c", "d");
      const ids = (await publish(admin, inTurn(["b", "c", "d"], 400))).reverse();
      await signal(a, "impression", ids.slice(0, 300));
      const walked = idsOf(await walkTop(a));
      expect(walked.slice(0, 100).sort()).toEqual(ids.slice(300).sort());
      expect(walked.slice(100).sort()).toEqual(ids.slice(0, 300).sort());
    });

    test("has no repeat and no gap when likes move the ranks between pages", async () => {
      const { admin, a, b, c } = await worldOf(api, "a", "b", "c");
      await follow(a, "b", "c");
      const ids = await publish(admin, inTurn(["b", "c"], 30));
      const first = await top(a, { limit: 10 });
      const unshown = ids.find((id) => !idsOf(first.items).includes(id));
      for (const id of [first.items.at(-1).id, unshown]) await Promise.all([like(b, id), like(c, id)]);
      await publish(admin, ["b"]);

      const rest = await walkTop(a, { cursor: first.nextCursor });
      expect(idsOf([...first.items, ...rest]).sort()).toEqual(ids);
      expect(idsOf((await top(a, { limit: 2 })).items)).toContain(unshown);
    });

    // The embedded mode has only one process.
    if (mode === "embedded") return;
    test("is served by another process, with Redis down too", async () => {
      const { admin, tenant, a } = await worldOf(api, "a", "b", "c");
      await follow(a, "b", "c");
      await publish(admin, inTurn(["b", "c"], 320));
      const { nextCursor: cursor } = await top(a);
      const expected = idsOf(await walkTop(a, { cursor }));
      expect(expected).toHaveLength(300);

      const other = (await deployment.start({ worker: false, logLevel: "silent" })).api.tenant(tenant).as("a");
      await deployment.redis?.kill();
      expect(idsOf(await walkTop(other, { cursor }))).toEqual(expected);
      const first = await top(other, { explain: true });
      expect(first.degraded).toBe(mode === "postgres+redis");
      expect(first.items[0].explain.score).toEqual(expect.any(Number));
    });
  });
}

describe("the ranked feed", () => {
  let deployment;
  let api;
  let engine;
  beforeAll(async () => {
    deployment = await createDeployment();
    ({ api, engine } = await deployment.start());
  });
  afterAll(() => deployment?.stop());

  test("never repeats, skips or shows what the viewer may not see, whatever happens between pages", async () => {
    const authors = ["b", "c", "d", "e", "f"];
    const author = fc.constantFrom(...authors);
    const kind = fc.constantFrom(
      ..."post repost like like see delete hide block mute follow unfollow close erase".split(" "),
    );
    const steps = (maxLength) => fc.array(fc.record({ kind, author, at: fc.nat() }), { maxLength, size: "max" });
    const scenario = fc.record({
      posts: fc.oneof(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 500, max: 600 })),
      before: steps(12),
      between: fc.array(steps(3), { minLength: 4, maxLength: 4 }),
    });
    let recommendations = 0;

    const property = fc.property(scenario, async ({ posts, before, between }) => {
      const { admin, a } = await worldOf(api, "a", ...authors);
      await follow(a, "b", "c", "d");
      const ids = await publish(admin, inTurn(authors, posts));
      await Promise.all(ids.slice(-10).map((id) => like(admin.as("b"), id)));
      // A step may be refused, such as a like of a deleted post, and then nothing happens.
      async function apply({ kind, author, at }) {
        const id = ids[at % ids.length];
        const run = ids.slice(at % ids.length).slice(0, 40);
        const [who, ...request] = {
          post: [admin.as(author), "POST", "/v1/posts", { text: "new" }],
          repost: [admin.as(author), "POST", "/v1/posts", { repostOf: id }],
          like: [admin.as(author), "PUT", `/v1/posts/${id}/reactions/like`],
          see: [a, "POST", "/v1/signals", { signals: run.map((post) => ({ kind: "impression", post })) }],
          delete: [admin, "DELETE", `/v1/admin/posts/${id}`],
          hide: [a, "PUT", `/v1/hidden/${id}`],
          block: [admin.as(author), "PUT", "/v1/blocks/a"],
          mute: [a, "PUT", `/v1/mutes/${author}`],
          follow: [a, "PUT", `/v1/following/${author}`],
          unfollow: [a, "DELETE", `/v1/following/${author}`],
          close: [admin, "PUT", `/v1/accounts/${author}`, { private: true }],
          erase: [admin, "DELETE", `/v1/accounts/${author}`],
        }[kind];
        expect((await who.send(...request)).status).toBeLessThan(500);
      }
      const home = async () => a.walk("/v1/feed", { limit: 100 });
      const subjectOf = (post) => (post.repostOf ?? post).id;
      for (const step of before) await apply(step);

      const walked = [];
      let present = await home();
      let throughout = present;
      let cursor;
      do {
        const page = await top(a, { cursor, limit: Math.ceil(posts / 10) });
        const asked = { posts: idsOf(page.items) };
        const [forViewer, forGuest] = await Promise.all([a.post("/v1/lookup", asked), admin.post("/v1/lookup", asked)]);
        expect(forViewer.posts).not.toContain(null);
        for (const [index, item] of page.items.entries()) {
          if (item.reason) expect(forGuest.posts[index]).not.toBeNull();
          else expect(present.map(subjectOf)).toContain(subjectOf(item));
          if (item.reason) recommendations++;
        }
        walked.push(...page.items);
        cursor = page.nextCursor;
        for (const step of between.shift() ?? []) await apply(step);
        present = await home();
        throughout = throughout.filter(({ id }) => present.some((post) => post.id === id));
      } while (cursor);

      expect(new Set(walked.map(subjectOf)).size).toBe(walked.length);
      expect(walked.map(subjectOf)).toEqual(expect.arrayContaining(throughout.map(subjectOf)));
    });
    await fc.assert(property, { seed: 5, numRuns: 15, endOnFailure: true });
    expect(recommendations).toBeGreaterThan(0);
  });

  test("keeps the author rule across pages", async () => {
    const { admin, a } = await worldOf(api, "a", "b", "c");
    await follow(a, "b", "c");
    await publish(admin, [...Array(22).fill("b"), ...Array(10).fill("c")]);
    const authors = (await walkTop(a, { limit: 5 })).map(({ author }) => author.id);
    expect(authors.join("")).toBe(`${"bbc".repeat(10)}bb`);
  });

  test("puts an engaging post, and a favourite author's, above a newer one", async () => {
    const { admin, a, c, d } = await worldOf(api, "a", "b", "c", "d");
    await follow(a, "b", "c", "d");
    for (const id of await publish(admin, ["b", "b"])) await like(a, id);
    const [byFavourite, engaging, plain] = await publish(admin, ["b", "c", "d"]);
    await Promise.all([like(d, engaging), c.post("/v1/posts", { text: "Thanks", replyTo: engaging })]);
    const ranked = idsOf((await top(a, { limit: 3 })).items);
    expect(ranked.slice(0, 2).sort()).toEqual([byFavourite, engaging]);
    expect(ranked[2]).toBe(plain);
  });

  test("decays by the present time, however long nothing has run", async () => {
    const { admin, a } = await worldOf(api, "a", "b");
    await follow(a, "b");
    const [id] = await publish(admin, ["b"]);
    expect((await partsFor(a))[id].recency).toBeCloseTo(1, 2);
    stopClock(2 * 24 * 60 * MINUTE);
    expect((await partsFor(a))[id].recency).toBeCloseTo(1 / 256, 4);
  });

  test("explains every score on every page, and only when asked", async () => {
    const { admin, a } = await worldOf(api, "a", "b", "c");
    await follow(a, "b", "c");
    await publish(admin, inTurn(["b", "c"], 310));
    const items = await walkTop(a, { explain: true });
    expect(items).toHaveLength(310);
    for (const { explain } of items) {
      expect(Object.values(explain.parts).reduce((sum, part) => sum + part)).toBeCloseTo(explain.score, 9);
    }
    expect((await top(a)).items.filter((item) => "explain" in item || "reason" in item)).toEqual([]);
  });

  test("explains nothing by an engager whom the viewer doesn't follow, or no longer", async () => {
    const { admin, eve, priv } = await worldOf(api, "eve", "bo", "priv");
    await admin.put("/v1/accounts/priv", { private: true });
    await follow(eve, "bo");
    const [id] = await publish(admin, ["bo"]);
    await like(priv, id);
    await eve.post("/v1/signals", { signals: [{ kind: "visit", account: "priv" }] });
    const company = async () => (await partsFor(eve))[id].company;
    expect(await company()).toBe(0);
    await eve.put("/v1/following/priv", { approved: true });
    expect(await company()).toBeCloseTo(0.1, 9);
    await priv.delete("/v1/followers/eve");
    expect(await company()).toBe(0);
  });

  test("explains nothing by a followed account's reply to a private audience", async () => {
    const { admin, eve } = await worldOf(api, "eve", "bo", "cy", "club");
    await admin.put("/v1/accounts/club", { private: true });
    await follow(eve, "bo", "cy");
    const [id] = await publish(admin, ["bo"]);
    await publish(admin, ["cy"], { replyTo: id, to: ["club"] });
    await eve.post("/v1/signals", { signals: [{ kind: "visit", account: "cy" }] });
    expect((await partsFor(eve))[id].company).toBe(0);
  });

  test.each([
    ["blocks the viewer", "/v1/blocks/eve", undefined],
    ["goes private", "/v1/accounts/ada", { private: true }],
  ])("explains nothing by the new words of a liked post whose author %s", async (_, path, body) => {
    const { admin, eve, ada } = await worldOf(api, "eve", "ada", "bo");
    await follow(eve, "bo");
    const [liked] = await publish(admin, ["ada"], { text: "Harbour lanterns" });
    const [same] = await publish(admin, ["bo"], { text: "Harbour lanterns" });
    const [guess] = await publish(admin, ["bo"], { text: "Secret merger" });
    await like(eve, liked);
    expect((await partsFor(eve))[same].topic).toBeGreaterThan(1);
    await ada.put(path, body);
    await ada.patch(`/v1/posts/${liked}`, { text: "Secret merger" });
    expect((await partsFor(eve))[guess].topic).toBe(0);
  });

  test("takes type filters and `since`", async () => {
    const { admin, a, b } = await worldOf(api, "a", "b", "c");
    await follow(a, "b");
    const [offer, outside] = await publish(admin, ["b", "c"], { type: "shop.offer" });
    for (const id of [outside, ...(await publish(admin, ["c"]))]) await like(b, id);
    const { head } = await top(a);
    const later = await publish(admin, ["b"]);
    expect(idsOf(await walkTop(a, { types: "shop.*" }))).toEqual([offer, outside]);
    expect(idsOf(await walkTop(a, { since: head }))).toEqual(later);
  });

  test("refuses another's cursor with 400, and an expired one with 410", async () => {
    const { admin, a, b } = await worldOf(api, "a", "b");
    await follow(a, "b");
    await publish(admin, ["b", "b", "b"]);
    const { nextCursor: cursor } = await top(a, { limit: 1 });
    const answer = async (viewer, query) => {
      const { status, body } = await viewer.send("GET", withQuery("/v1/feed", { order: "top", cursor, ...query }));
      return `${status} ${body.code}`;
    };
    expect(await answer(b)).toBe("400 invalid_cursor");
    expect(await answer(a, { order: "latest" })).toBe("400 invalid_cursor");
    expect(await answer(a, { types: "post" })).toBe("400 invalid_cursor");
    stopClock(29 * MINUTE);
    expect((await top(a, { cursor })).items).toHaveLength(2);
    stopClock(2 * MINUTE);
    expect(await answer(a)).toBe("410 cursor_expired");
  });

  describe("recommendations", () => {
    async function reactToAll(tenant, account, ids, kinds) {
      const records = ids.flatMap((id) =>
        Array.from({ length: kinds }, (_, kind) => ({
          record: "reaction",
          account,
          post: { id },
          kind: `kind${kind}`,
        })),
      );
      expect((await importRecords(engine, records, { tenant })).failed).toBe(0);
    }

    test("fill a newcomer's feed, with public posts of their own tenant that they haven't refused", async () => {
      const { admin, a, fan } = await worldOf(api, "a", "fan", "b", "closed", "muted", "blocker", "club", "topic");
      expect((await top(a)).items).toEqual([]);
      await follow(fan, "closed", "club");
      const [shown, hidden, ...others] = await publish(admin, ["b", "b", "closed", "muted", "blocker"]);
      others.push(
        ...(await publish(admin, ["b"], { to: ["club"] })),
        ...(await publish(admin, ["b"], { to: ["topic"] })),
      );
      others.push(...(await publish(admin, ["b"], { replyTo: shown })));
      for (const id of [shown, hidden, ...others]) await like(fan, id);
      for (const id of ["closed", "club"]) await admin.put(`/v1/accounts/${id}`, { private: true });
      for (const path of [`hidden/${hidden}`, "mutes/muted", "mutes/topic"]) await a.put(`/v1/${path}`);
      await admin.as("blocker").put("/v1/blocks/a");

      expect(await walkTop(a)).toMatchObject([{ id: shown, reason: "popular" }]);
      expect(await walkTop((await worldOf(api, "a")).a)).toEqual([]);
    });

    test("reach a full feed whose own posts are the most liked", async () => {
      const fans = [...Array(8).keys()].map((index) => `fan${index}`);
      const { admin, a, b, fan } = await worldOf(api, "a", "b", "fan", "x", "topic", ...fans);
      await follow(a, "b", "topic", ...fans);
      const [liked, popular] = await publish(admin, ["x", "x"]);
      await Promise.all([like(b, liked), like(fan, popular)]);
      await publish(admin, inTurn(["b"], 230));
      const own = await publish(admin, inTurn(["b", ...fans], 45), { to: ["topic"] });
      await Promise.all(own.flatMap((id, index) => [like(fan, id), like(admin.as(fans[index % 8]), id)]));

      const reasons = (await walkTop(a)).filter(({ reason }) => reason).map(({ id, reason }) => [id, reason]);
      expect(Object.fromEntries(reasons)).toEqual({ [liked]: "liked-by-following", [popular]: "popular" });
    });

    test.each([
      ["its own reactions", "loud", () => ({})],
      ["replies", "friend", (id) => ({ replyTo: id })],
      ["posts to a private account", "friend", () => ({ to: ["club"] })],
    ])("can't be crowded out by one author, with %s", async (_, reactor, fieldsFor) => {
      const { admin, tenant, a, fan } = await worldOf(api, "a", "b", "fan", "loud", "friend", "club");
      await admin.put("/v1/accounts/club", { private: true });
      const [id] = await publish(admin, ["b"]);
      await like(fan, id);
      await reactToAll(tenant, reactor, await publish(admin, inTurn(["loud"], 160), fieldsFor(id)), 2);
      expect(idsOf(await walkTop(a))).toEqual([id]);
    });

    test("take a few posts of each author first, and count an account's many kinds as one", async () => {
      const { admin, tenant, a, fan, friend } = await worldOf(api, "a", "b", "fan", "loud", "friend");
      const [byOne] = await publish(admin, ["b"]);
      const [byTwo] = await publish(admin, ["b"]);
      await Promise.all([like(fan, byOne), like(fan, byTwo), like(friend, byTwo)]);
      await reactToAll(tenant, "friend", await publish(admin, inTurn(["loud"], 160)), 3);
      expect(idsOf(await walkTop(a))).toEqual(expect.arrayContaining([byOne, byTwo]));
      const number = await engine.caches.tenants.get(tenant);
      expect(`${(await loadPopular(engine.database, number, Date.now())).offers[0].id}`).toBe(byTwo);
    });

    test("take a bounded share, name their reason, and can be turned off, even during a walk", async () => {
      const { admin, a, b, fan } = await worldOf(api, "a", "b", "c", "fan", "x", "y");
      await follow(a, "b", "c");
      await publish(admin, inTurn(["b", "c"], 40));
      const [liked, ...popular] = await publish(admin, inTurn(["x", "y"], 30));
      await Promise.all([like(b, liked), ...popular.map((id) => like(fan, id))]);

      const recommended = (await walkTop(a)).filter(({ reason }) => reason);
      expect(recommended).toHaveLength(10);
      expect(idsOf(recommended.filter(({ reason }) => reason === "liked-by-following"))).toEqual([liked]);
      const first = await top(a);
      expect(first.items.filter(({ reason }) => reason).length).toBeLessThanOrEqual(4);

      await admin.put("/v1/admin/ranking", { recommendations: false });
      const after = [...(await walkTop(a, { cursor: first.nextCursor })), ...(await walkTop(a))];
      expect(after.filter(({ reason }) => reason)).toEqual([]);
    });
  });
});
