import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { loadHistory } from "../dist/postgres/ranking/history.js";
import { historyOf } from "../dist/ranking/history.js";
import { importRecords } from "../dist/transfer/import.js";
import { BEST_MODE, createDeployment } from "./support/fanline.ts";
import { follow, inTurn, partsFor, publish, worldOf } from "./support/ranking.ts";

const HOUR = 3_600_000;
const SETTINGS = "/v1/admin/ranking";

/** An hourly post, each of which `a` likes after `delayHours`. */
function historyWith(delayHours, posts = 300) {
  const date = (hours) => new Date(Date.UTC(2024, 0, 1) + hours * HOUR).toISOString();
  const authors = ["b", "c", "d"];
  return [
    ...authors.map((followee) => ({ record: "follow", follower: "a", followee, createdAt: date(-1) })),
    ...inTurn(authors, posts).flatMap((author, hour) => [
      { record: "post", author, key: `${hour}`, text: "Hello", createdAt: date(hour) },
      {
        record: "reaction",
        account: "a",
        post: { author, key: `${hour}` },
        kind: "like",
        createdAt: date(hour + delayHours),
      },
    ]),
  ];
}

for (const mode of new Set(["embedded", BEST_MODE])) {
  describe(`tuning, ${mode}`, () => {
    let deployment;
    let api;
    let engine;
    beforeAll(async () => {
      deployment = await createDeployment(mode);
      ({ api, engine } = await deployment.start());
    });
    afterAll(() => deployment?.stop());

    async function importInto(tenant, records) {
      expect((await importRecords(engine, records, { tenant })).failed).toBe(0);
      return api.tenant(tenant);
    }

    test("a model that beats the formula reaches the running server, and can be set aside", async () => {
      const admin = await importInto("late", historyWith(24.5));
      const [id] = await publish(admin, ["b"]);
      const recency = async () => (await partsFor(admin.as("a")))[id].recency;
      expect(await recency()).toBeCloseTo(1, 2);

      const evaluation = await admin.post(`${SETTINGS}/evaluate`);
      expect(evaluation.queries).toBe(60);
      expect(await admin.get(SETTINGS)).toMatchObject({ scorer: "formula", model: null });

      const { stdout } = await deployment.run(["ranking", "train", "--json", "--tenant", "late"]);
      expect(JSON.parse(stdout)).toEqual({ version: 1, accepted: true, ...evaluation });
      expect(await admin.get(SETTINGS)).toMatchObject({ scorer: "learned", model: { version: 1, ...evaluation } });
      expect(await recency()).not.toBeCloseTo(1, 2);
      expect((await api.get(SETTINGS)).model).toBeNull();

      expect((await admin.put(SETTINGS, { learned: false })).scorer).toBe("formula");
      expect(await recency()).toBeCloseTo(1, 2);
    });

    if (mode !== BEST_MODE) return;

    test("a model is not used if it only equals the formula, or has too few queries to be judged on", async () => {
      const [prompt, brief] = await Promise.all([
        importInto("prompt", historyWith(0.5)),
        importInto("brief", historyWith(24.5, 100)),
      ]);
      const ndcg = { latest: 1, hot: 1, formula: 1, learned: 1 };
      expect(await prompt.post(`${SETTINGS}/train`)).toEqual({ version: 1, accepted: false, queries: 60, ndcg });
      expect((await prompt.get(SETTINGS)).scorer).toBe("formula");

      await brief.post(`${SETTINGS}/train`);
      const { stdout } = await deployment.run(["ranking", "train", "--tenant", "brief"]);
      expect(stdout).toMatch(/20 held-out queries:\n {2}latest .*Model 2 is not used: it takes 30 queries/s);
    });

    test("history takes a bounded number of steps from each account, and from all", async () => {
      const { admin, tenant } = await worldOf(api, "a", "b", "c");
      await publish(admin, ["a"]);
      const number = await engine.caches.tenants.get(tenant);
      await engine.database.query(
        `insert into fanline.signals (account, kind, subject, day, created)
        select number, 'visit', n, 0, fanline.clock_position() from fanline.accounts, generate_series(1, 5100) n
        where tenant = $1`,
        [number],
      );
      async function visits(maxSteps?) {
        const { steps } = historyOf(await loadHistory(engine.database, number, new AbortController().signal, maxSteps));
        return steps.filter(({ kind }) => kind === "visit").length;
      }
      expect(await visits()).toBe(15_000);
      expect(await visits(10_000)).toBe(10_000);
    });

    test("an unknown tenant has nothing to measure and nothing to train", async () => {
      const ndcg = { latest: 0, hot: 0, formula: 0, learned: 0 };
      expect(await api.tenant("nobody").post(`${SETTINGS}/evaluate`)).toEqual({ queries: 0, ndcg });
      const { code, stderr } = await deployment.run(["ranking", "train", "--tenant", "nobody"]);
      expect(stderr).toContain('fanline: There is no tenant "nobody".');
      expect(code).toBe(1);
    });

    test("weights are set one by one, for one tenant, with the server key", async () => {
      const { admin, a } = await worldOf(api, "a", "b");
      await follow(a, "b");
      const [id] = await publish(admin, ["b"]);
      await admin.put(SETTINGS, { weights: { recency: 5, topic: 0 } });
      expect((await partsFor(a))[id].recency).toBeCloseTo(5, 1);
      expect((await admin.put(SETTINGS, { weights: { recency: null } })).weights).toMatchObject({
        recency: 1,
        topic: 0,
      });
      expect((await api.tenant("new").put(SETTINGS, { recommendations: false })).weights.topic).toBe(2);

      for (const weights of [{ luck: 1 }, { recency: "1" }, { recency: 1e9 }]) {
        expect((await admin.send("PUT", SETTINGS, { weights })).status).toBe(400);
      }
      expect((await (await admin.user("a")).send("GET", SETTINGS)).status).toBe(403);
    });
  });
}
