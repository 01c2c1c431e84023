import { setTimeout as sleep } from "node:timers/promises";
import { formulaScorer } from "fanline";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { loadHistory } from "../dist/postgres/ranking/history.js";
import { named } from "../dist/ranking/features.js";
import { guarded } from "../dist/ranking/guarded.js";
import { historyOf } from "../dist/ranking/history.js";
import { replay } from "../dist/ranking/replay.js";
import { createDeployment } from "./support/fanline.ts";
import { follow, idsOf, inTurn, like, publish, signal, stopClock, top, walkTop, worldOf } from "./support/ranking.ts";

describe("a library user's scorer", () => {
  let deployment;
  let server;
  let score;
  beforeAll(async () => {
    deployment = await createDeployment();
    server = await deployment.start({ scorer: { budgetMs: 500, score: (...given) => score(...given) } });
  });
  afterAll(() => deployment?.stop());

  test("orders the feed by what it reads in the posts", async () => {
    const { admin, tenant, a, b } = await worldOf(server.api, "a", "b");
    await follow(a, "b");
    for (const price of [20, 5, 10]) await b.post("/v1/posts", { text: "For sale", data: { price } });
    const contexts = [];
    score = async (candidates, context) => {
      contexts.push(context);
      const sent = JSON.parse(JSON.stringify(candidates));
      return sent.map(({ post }) => ({ score: -post.data.price, parts: { cheapness: -post.data.price } }));
    };
    const { items } = await top(a, { explain: true });
    expect(items.map(({ explain }) => explain.parts.cheapness)).toEqual([-5, -10, -20]);
    expect(contexts).toMatchObject([{ tenant, viewer: "a", explain: true }]);
    expect((await admin.get("/v1/admin/ranking")).scorer).toBe("custom");
  });

  test.each([
    ["throws", () => JSON.parse("{")],
    ["rejects with nothing", () => Promise.reject()],
    ["never answers", () => new Promise(() => {})],
    ["gives too few scores", () => [1]],
    ["gives NaN", (candidates) => candidates.map(() => Number.NaN)],
    [
      "loops for ever",
      () => {
        for (;;);
      },
    ],
  ])("that %s gives the chronological feed, whose cursor works on", async (_, failing) => {
    const { admin, a } = await worldOf(server.api, "a", "b");
    await follow(a, "b");
    const ids = (await publish(admin, inTurn(["b"], 5))).reverse();
    score = failing;
    const first = await top(a, { limit: 2, explain: true });
    expect(first).toMatchObject({ degraded: true, head: expect.any(String) });

    score = formulaScorer().score;
    expect(idsOf([...first.items, ...(await walkTop(a, { cursor: first.nextCursor, limit: 2 }))])).toEqual(ids);
    expect((await top(a)).degraded).toBe(false);
  });

  test("that fails only later leaves the walk in its order, without explanations", async () => {
    const { admin, a } = await worldOf(server.api, "a", "b");
    await follow(a, "b");
    const ids = await publish(admin, inTurn(["b"], 4));
    score = (candidates) => candidates.map((_, index) => index);
    const { nextCursor: cursor } = await top(a, { limit: 2, explain: true });
    score = () => Promise.reject(new Error("The model is down."));
    const second = await top(a, { cursor, explain: true });
    expect(idsOf(second.items)).toEqual(ids.slice(2));
    expect(second.degraded).toBe(true);
  });

  test("is given the very features that training would find in the history", async () => {
    const { admin, tenant, a, b, c, d } = await worldOf(server.api, "a", "b", "c", "d");
    await follow(a, "b", "c");
    await admin.put("/v1/admin/ranking", { recommendations: false });
    const media = [{ url: "https://pictures.example/1.png" }];
    const old = await publish(admin, inTurn(["d"], 4), { text: "Harbour lanterns at night", type: "photo", media });
    const ids = [
      ...(await publish(admin, ["b", "c"], { text: "The harbour in winter" })),
      ...(await publish(admin, ["b"], { type: "photo", media })),
    ];
    await like(a, old[0]);
    await a.post("/v1/posts", { text: "Winter lanterns", replyTo: old[1] });
    await a.put(`/v1/hidden/${old[2]}`);
    await signal(a, "click", [old[3]]);
    await a.post("/v1/signals", { signals: [{ kind: "visit", account: "c" }] });
    await sleep(2);
    ids.push(...(await publish(admin, ["c"])));
    for (const kind of "abcdefghij") await d.put(`/v1/posts/${ids[0]}/reactions/${kind}`);
    await Promise.all([
      c.post("/v1/posts", { text: "Yes", replyTo: ids[0] }),
      c.post("/v1/posts", { text: "Aside", replyTo: ids[2], to: ["d"] }),
      d.post("/v1/posts", { repostOf: ids[1] }),
    ]);
    await Promise.all([signal(b, "impression", ids), signal(d, "impression", ids), signal(d, "click", [ids[2]])]);

    stopClock(3_600_000);
    let served = [];
    score = (candidates) => {
      served = candidates.map(({ features }) => features);
      return candidates.map(() => 0);
    };
    for (const viewer of [b, d, a]) await top(viewer);

    const { caches, database } = server.engine;
    const number = await caches.tenants.get(tenant);
    const history = historyOf(await loadHistory(database, number, new AbortController().signal));
    const account = await caches.accountNumbers.get(`${number} a`);
    const subject = history.posts.findLastIndex(({ sources }) => sources.length > 0);
    const [query] = replay(history, [{ kind: "reaction", atMs: Date.now(), account, subject }]);
    expect(served).toHaveLength(4);
    expect(served).toEqual(query.candidates.map(({ vector }) => named(vector)));
  });
});

test("a scorer that keeps overrunning is told to stop, and then rested", async () => {
  const signals = [];
  const scorer = guarded({ budgetMs: 100, score: (_, { signal }) => new Promise(() => signals.push(signal)) });
  for (let call = 0; call < 3; call++)
    await expect(scorer.score([], {})).rejects.toThrow("overran its budget of 100 ms");
  await expect(scorer.score([], {})).rejects.toThrow("resting");
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true]);
});

test("a scorer of the wrong shape is refused with the reason", () => {
  expect(() => guarded(() => [])).toThrow("`score` method");
  expect(() => guarded({ score: () => [], budgetMs: 0 })).toThrow("budgetMs");
});
