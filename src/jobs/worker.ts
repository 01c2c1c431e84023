/**
 * A worker's loops. Workers that have been heard from lately deal the buckets out among themselves. If two of them
 * briefly disagree, nothing is lost or doubled, since an append needs the ceiling that it expects.
 */
import { randomUUID } from "node:crypto";
import { earlier, later, positionAt } from "../core/positions.js";
import { type Running, repeat } from "../core/repeat.js";
import type { Engine } from "../engine.js";
import { sweepImports } from "../postgres/import/workspace.js";
import { pruneLog, readHead } from "../postgres/log.js";
import { pruneSignals } from "../postgres/ranking/signals.js";
import { analyzeOutgrown } from "../postgres/statistics.js";
import { heartbeat, readBacklog, resign } from "../postgres/workers.js";
import { BUCKETS, type TimelineStore } from "../timelines/store.js";
import { fanOut } from "./fan-out.js";
import { purgeJobs } from "./purge.js";
import { reconcileJob } from "./reconcile.js";
import { startJobs } from "./runner.js";

const HEARTBEAT_MS = 1000;
const SWEEP_EVERY_MS = 60_000;
const ANALYZE_EVERY_MS = 1000;

/** A worker that is keeping up rests for a multiple of its last pass, which makes the next one's batches larger. */
const REST_PER_WORK = 30;
const LEAST_REST_MS = 50;
const MOST_REST_MS = 1000;
const QUIET_REST_MS = 100;
/** While the log is quiet, how often to look for a store that has gone back in time. */
const RECHECK_MS = 1000;

const PRUNE_EVERY_MS = 5000;
const PRUNE_GROUPS = 5000;
const PRUNE_SIGNALS = 5000;
/** A process or a bucket that falls further behind than the log reaches starts afresh. */
const KEEP_DELIVERED_MS = 60_000;
const KEEP_UNDELIVERED_MS = 6 * 3_600_000;

export function startWorker(engine: Engine): Running {
  const { database, logger, timelines } = engine;
  const id = randomUUID();
  let buckets: number[] = [];

  const loops = [
    repeat("The worker's heartbeat", logger, async () => {
      const workers = await heartbeat(database, id);
      buckets = [...Array(BUCKETS).keys()].filter((bucket) => workers[bucket % workers.length] === id);
      return HEARTBEAT_MS;
    }),
    repeat("Pruning the log", logger, () => prune(engine)),
    repeat("Pruning signals", logger, async () =>
      (await pruneSignals(database, Date.now(), PRUNE_SIGNALS)) === PRUNE_SIGNALS ? 0 : PRUNE_EVERY_MS,
    ),
    repeat("Clearing up after killed imports", logger, () => sweepImports(database).then(() => SWEEP_EVERY_MS)),
    repeat("Analysing tables that have grown", logger, () => analyzeOutgrown(database).then(() => ANALYZE_EVERY_MS)),
    startJobs(database, [...purgeJobs(engine.commit), reconcileJob(engine)], logger),
  ];
  if (timelines)
    loops.push(
      repeat(
        "Fan-out",
        logger,
        fanOutStep(engine, timelines, () => buckets),
      ),
    );

  return {
    async stop() {
      await Promise.all(loops.map((loop) => loop.stop()));
      // Otherwise its buckets are taken over once it has been silent for a few seconds.
      await resign(database, id).catch(() => {});
    },
  };
}

function fanOutStep(engine: Engine, store: TimelineStore, ownBuckets: () => number[]): () => Promise<number> {
  let done = { head: 0n, atMs: 0 };
  return async () => {
    const startMs = Date.now();
    const buckets = ownBuckets();
    const head = await readHead(engine.database);
    if (buckets.length === 0 || (head === done.head && startMs - done.atMs < RECHECK_MS)) return QUIET_REST_MS;

    const { sent, behind } = await fanOut(engine, store, buckets);
    if (!behind) done = { head, atMs: startMs };
    const workMs = Date.now() - startMs;
    const restMs = behind ? 0 : Math.min(MOST_REST_MS, Math.max(LEAST_REST_MS, REST_PER_WORK * workMs));
    return Math.max(restMs, (1000 * sent) / engine.settings.fanoutRate - workMs);
  };
}

async function prune({ database, timelines }: Engine): Promise<number> {
  const { head, delivered } = await readBacklog(database, BUCKETS);
  const needed = later(timelines ? delivered : head, positionAt(Date.now() - KEEP_UNDELIVERED_MS));
  // The newest delivered group stays, since the backlog is counted from it.
  const upTo = earlier(needed - 1n, positionAt(Date.now() - KEEP_DELIVERED_MS));
  return (await pruneLog(database, upTo, PRUNE_GROUPS)) === PRUNE_GROUPS ? 0 : PRUNE_EVERY_MS;
}
