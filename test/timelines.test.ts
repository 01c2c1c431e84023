/** The ring in Redis against the plain array in memory, through growth, wrapping round and a change of cap. */
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MAX_POSITION } from "../dist/core/positions.js";
import { connectRedis } from "../dist/redis/connect.js";
import { createMemoryStore } from "../dist/timelines/memory-store.js";
import { createRedisStore, timelineKey } from "../dist/timelines/redis-store.js";
import { bucketOf } from "../dist/timelines/store.js";
import { hasRedis, startRedis } from "./support/servers.ts";
import { closing, silent, stopping } from "./support/storage.ts";

const READER = 7;
/** Above 2^53, and just below where the low half carries into the high one. */
const START = ((2n ** 60n) | (2n ** 32n - 1n)) - 100n;
const FIELDS = { epoch: 1n, version: 1n };

const limitsOf = (timelineLength) => ({ timelineLength, dormantSeconds: 60 });
const idsBelow = (top, count) => Array.from({ length: count }, (_, n) => top - 2n * BigInt(n));
const runBelow = (top, count) => ({ ids: idsBelow(top, count), floor: top - 2n * BigInt(count) });
const whole = (store) => store.fetch(READER, MAX_POSITION, 1000);

async function append(store, count) {
  const { ceiling: from } = await store.bucket(bucketOf(READER));
  const to = from + 2n * BigInt(count);
  const ids = BigUint64Array.from(idsBelow(to, count)).reverse();
  return store.append(bucketOf(READER), { ...FIELDS, from, to, seen: to, readers: [READER], ends: [count], ids });
}

async function extend(store, count) {
  const { floor } = (await whole(store)).run;
  await store.extend(READER, { ...FIELDS, upTo: floor, run: runBelow(floor, count) });
}

async function connect() {
  return closing(connectRedis(stopping(await startRedis()).url, silent));
}

describe.skipIf(!hasRedis)("a timeline in Redis", () => {
  test("exact: answers as one in memory does, whatever is done to it", async () => {
    const redis = await connect();
    const size = fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 150 }));
    const step = fc.tuple(fc.constantFrom(append, append, append, extend), size, fc.nat(300), size);

    const property = fc.property(size, size, fc.array(step, { size: "medium" }), async (cap, built, steps) => {
      const stores = [createRedisStore(redis, limitsOf(3 + cap)), createMemoryStore(limitsOf(3 + cap))];
      async function agree(call) {
        const [ring, array] = await Promise.all(stores.map(call));
        expect(ring).toEqual(array);
        return ring;
      }
      await agree((store) => store.dropBucket(bucketOf(READER)));
      await agree((store) => store.install(READER, { ...FIELDS, upTo: START, run: runBelow(START, built - 1) }));
      for (const [change, count, depth, wanted] of steps) {
        await agree((store) => change(store, count));
        const { ceiling } = await agree(whole);
        await agree((store) => store.fetch(READER, ceiling - BigInt(depth), wanted));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("takes on a new cap as it is written to", async () => {
    const redis = await connect();
    const [short, long] = [createRedisStore(redis, limitsOf(4)), createRedisStore(redis, limitsOf(9))];
    await short.install(READER, { ...FIELDS, upTo: START, run: runBelow(START, 4) });
    await append(short, 3);
    await append(long, 2);
    expect((await whole(long)).run).toEqual(runBelow(START + 10n, 6));
    await append(short, 5);
    expect((await whole(long)).run).toEqual(runBelow(START + 20n, 4));
  });

  test("lives longer for being read, and most reads write nothing", async () => {
    const server = stopping(await startRedis());
    const store = createRedisStore(closing(connectRedis(server.url, silent)), limitsOf(4));
    await store.install(READER, { ...FIELDS, upTo: START, run: runBelow(START, 4) });
    const lifeAfterRead = () => whole(store).then(() => server.command("TTL", timelineKey(READER)));
    const now = vi.spyOn(performance, "now");
    onTestFinished(() => now.mockRestore());
    for (const [atMs, renewed] of [
      [0, true],
      [59, false],
      [60, true],
    ]) {
      now.mockReturnValue(atMs);
      await server.command("EXPIRE", timelineKey(READER), 30);
      expect((await lifeAfterRead()) > 30).toBe(renewed);
    }
  });
});
