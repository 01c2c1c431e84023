/** Large work shares no queue with a small account's post. */
import { expect, onTestFinished, test } from "vitest";
import { startWorker } from "../dist/jobs/worker.js";
import { STEPS } from "../dist/postgres/import/index.js";
import { purgeAccountRows } from "../dist/postgres/purge.js";
import { importLines } from "./model/callers.ts";
import { createDeployment, MODES } from "./support/fanline.ts";
import { stopping } from "./support/storage.ts";

/** More than a batch of a purge, or the first chunks of an import. */
const FANS = 1000;
const fansOf = (followee) =>
  Array.from({ length: FANS }, (_, n) => ({ record: "follow", follower: `fan${n}`, followee }));

/** Lets every call that `matches` do its work, but keeps its answer until `gate` opens. Resolves at the first. */
function stall(object, method, gate, matches) {
  const original = object[method];
  return new Promise((reached) => {
    object[method] = async (...args) => {
      const answer = await original.apply(object, args);
      if (matches(...args)) {
        reached();
        await gate;
      }
      return answer;
    };
  });
}

for (const { mode, available } of MODES.filter(({ mode }) => mode !== "postgres")) {
  test.skipIf(!available)(
    `live: a post is acknowledged, read and announced amid a fan-out, an erasure and an import, ${mode}`,
    async () => {
      const { api, engine } = await stopping(await createDeployment(mode, { pullThreshold: FANS })).start({
        worker: false,
      });
      const [a, b, big] = await api.cast("a", "b", "big");
      await importLines(api, [...fansOf("big"), ...fansOf("erased")]);
      await a.put("/v1/following/b");
      for (const reader of [a, api.as("fan0")]) await reader.get("/v1/feed");
      const { id: bigPost } = await big.post("/v1/posts", { text: "To many" });
      await api.delete("/v1/accounts/erased");

      let open;
      const gate = new Promise((resolve) => {
        open = resolve;
      });
      const underWay = [
        stall(engine.timelines, "append", gate, (_bucket, { ids }) => ids.includes(BigInt(bigPost))),
        stall(engine, "commit", gate, (write) => write === purgeAccountRows),
        stall(engine.database, "run", gate, (statement) => statement === STEPS.follows.write.call),
      ];
      stopping(startWorker(engine));
      onTestFinished(() => open());
      const importing = importLines(api, fansOf("imported"));
      await Promise.all(underWay);

      const stream = await fetch(`${api.url}/v1/feed/events`, { headers: a.headers });
      const { id } = await b.post("/v1/posts", { text: "To one" });
      expect(await a.walk()).toMatchObject([{ id }]);
      let events = "";
      for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
        events += text;
        if (events.includes("event: new")) break;
      }
      expect(events).toContain("event: new");

      // Each has let go of the lock that orders writes with only a part of its work done.
      const halfWay = `select id from fanline.accounts where followers between 1 and ${FANS - 1} and id <> 'b' order by id`;
      expect(await engine.database.query(halfWay)).toEqual([{ id: "erased" }, { id: "imported" }]);
      open();
      expect((await importing).body).toMatchObject({ imported: FANS });
    },
  );
}
