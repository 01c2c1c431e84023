/** A deployment with tiny limits, so that every edge is near, and the troubles that can be brought on it. */
import { fanOut } from "../../dist/jobs/fan-out.js";
import { startWorker } from "../../dist/jobs/worker.js";
import { pruneLog } from "../../dist/postgres/log.js";
import { BUCKETS } from "../../dist/timelines/store.js";
import { createDeployment } from "../support/fanline.ts";
import type { Random } from "./random.ts";

export const ALL_BUCKETS = [...Array(BUCKETS).keys()];

const NO_LIMIT = 1_000_000;
export const UNLIMITED = { limitReads: NO_LIMIT, limitPosts: NO_LIMIT, limitFollows: NO_LIMIT, limitWrites: NO_LIMIT };

/** The snapshot is kept in Redis's database 1. */
const SNAPSHOT = `
  redis.call('SELECT', 1) redis.call('FLUSHDB') redis.call('SELECT', 0)
  for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', 1) end`;

/** Two API processes, or the one that the embedded mode allows. The worker starts out stopped. */
export async function startRig(mode: string, settings = {}) {
  const deployment = await createDeployment(mode, { timelineLength: 4, pullThreshold: 2, ...UNLIMITED, ...settings });
  const [{ api, engine }, other] = await Promise.all([
    deployment.start({ worker: false }),
    mode === "embedded" ? undefined : deployment.spawn(["serve", "--no-worker"]),
  ]);
  const { redis } = deployment;
  const store = engine.timelines;
  let worker;

  async function setWorker(running: boolean) {
    if (running) worker ??= startWorker(engine);
    else worker = await worker?.stop();
  }

  const troubles = {
    "prune the log": () => pruneLog(engine.database, engine.log.position, NO_LIMIT),
    ...(store && {
      "deliver to some buckets": (random) => fanOut(engine, store, random.some(ALL_BUCKETS, BUCKETS / 2)),
      "drop buckets": (random) => Promise.all(random.some(ALL_BUCKETS, BUCKETS / 4).map((n) => store.dropBucket(n))),
    }),
    ...(redis && {
      "flush Redis": () => redis.command("FLUSHDB"),
      "snapshot Redis": () => redis.command("EVAL", SNAPSHOT, 0),
      "rewind Redis": () => redis.command("SWAPDB", 0, 1),
      async "evict keys"(random) {
        await redis.command("DEL", "none", ...random.some((await redis.command<string[]>("KEYS", "*")).sort(), 3));
      },
    }),
  };

  return {
    deployment,
    engine,
    apis: other ? [api, other.api] : [api],
    setWorker,

    /** One pass of fan-out, whether or not a worker runs. */
    deliver: async () => store && fanOut(engine, store, ALL_BUCKETS),

    /** Gives the name of what it did. */
    async trouble(random: Random) {
      const name = random.pick(Object.keys(troubles));
      await troubles[name](random);
      return name;
    },

    async stop() {
      await setWorker(false);
      await deployment.stop();
    },
  };
}
