/** Random writes, with reads after each that must agree with a model. MODEL_SEED and MODEL_STEPS go further. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Comparison } from "./model/compare.ts";
import { write } from "./model/operations.ts";
import { Random } from "./model/random.ts";
import { startRig } from "./model/rig.ts";
import { World } from "./model/world.ts";
import { MODES } from "./support/fanline.ts";

const SEED = Number(process.env.MODEL_SEED ?? 1);
const STEPS = Number(process.env.MODEL_STEPS ?? 400);
/** The worker is stopped for the first half of each round, and the queue is drained at its end. */
const ROUND_STEPS = 200;
const SHOWN_STEPS = 25;

for (const [index, { mode, available }] of MODES.entries()) {
  describe.skipIf(!available)(`the model, ${mode}`, () => {
    let rig;
    beforeAll(async () => {
      rig = await startRig(mode);
    });
    afterAll(() => rig?.stop());

    test("exact, sealed: every read agrees with it after each write", { timeout: STEPS * 600 }, async () => {
      const random = new Random(SEED * MODES.length + index);
      // Both tenants count from 1, so they share many of their account ids and keys.
      const [main, second] = ["default", "the other/é"].map((name) => ({
        name,
        world: new World(),
        apis: rig.apis.map((api) => api.tenant(name)),
      }));
      const history = [];

      async function step(number) {
        const { name, world, apis } = random.chance(0.8) ? main : second;
        const { actor, line } = await write(random.pick(apis), world, random);
        history.push(`${number} in ${name}, ${line}`);
        if (random.chance(0.3)) await rig.deliver().then(() => history.push("deliver"));
        if (random.chance(0.12)) history.push(await rig.trouble(random));
        await new Comparison(apis, world, random).sample(actor);

        if (number % (ROUND_STEPS / 2) !== 0) return;
        await rig.setWorker(true);
        if (number % ROUND_STEPS !== 0) return;
        await apis[0].idle();
        for (const { apis, world } of [main, second]) await new Comparison(apis, world, random, true).everything();
        await rig.setWorker(false);
      }

      for (let number = 1; number <= STEPS; number++) {
        await step(number).catch((cause) => {
          throw new Error(`With MODEL_SEED=${SEED}, after:\n${history.slice(-SHOWN_STEPS).join("\n")}`, { cause });
        });
      }

      const strangers = [...second.world.posts.keys()].slice(-100);
      expect((await main.apis[0].post("/v1/lookup", { posts: strangers })).posts).toEqual(strangers.map(() => null));
      if (mode === "postgres") return;
      // Agreement means little unless the reads took every path.
      for (const path of ["readsWithPulled", "readsWithUndelivered", "readsWithSql", "rebuilds"]) {
        expect(rig.engine.tally[path], path).toBeGreaterThan(0);
      }
    });

    test("exact: a walk remembers the last 50 reposts that it showed, and no more", async () => {
      const world = new World();
      const apis = rig.apis.map((api) => api.tenant("reposts"));
      const [reader] = await apis[0].cast("reader", "author", "early", "late");
      for (const id of ["reader", "author", "early", "late"]) world.putAccount(id, {});
      for (const id of ["author", "early", "late"]) {
        await reader.put(`/v1/following/${id}`);
        world.follows.set("reader", id, "active");
      }
      async function publish(posts) {
        const { results } = await apis[0].post("/v1/batch", { posts });
        for (const [index, { id }] of results.entries()) world.addPost({ ...posts[index], id });
        return results.map(({ id }) => id);
      }
      const originals = await publish(Array.from({ length: 60 }, (_, n) => ({ author: "author", text: `${n}` })));
      const comparison = new Comparison(apis, world, new Random(SEED));

      const lengths = [];
      for (const [author, from, to] of [
        ["early", 0, 50],
        ["early", 50, 51],
        ["late", 20, 60],
      ]) {
        await publish(originals.slice(from, to).map((repostOf) => ({ author, repostOf })));
        await comparison.home("reader");
        lengths.push((await reader.walk("/v1/feed", { limit: 7 })).length);
      }
      expect(lengths).toEqual([60, 61, 70]);
    });
  });
}
