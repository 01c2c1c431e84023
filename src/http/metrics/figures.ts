/** Every figure that is read when the metrics are asked for. One that can't be read just now is left out. */
import type { Status } from "../../contract/schemas.js";
import { VERSION } from "../../core/version.js";
import type { Engine } from "../../engine.js";
import type { Usage } from "../../postgres/usage.js";
import type { StoreMemory } from "../../timelines/store.js";

/** The parts that need a server are undefined while it is out of reach. */
export interface Reading extends Engine {
  processId: string;
  reachesPostgres: boolean;
  status: Status | undefined;
  usage: Usage | undefined;
  memory: StoreMemory[] | undefined;
}

export type Sample = [labels: Record<string, string>, value: number];

/** A figure whose name ends in `_total` is a counter, and any other a gauge. */
type Figure = [help: string, read: (reading: Reading) => Sample[] | number | undefined];

function perCache(field: "hits" | "misses" | "bytes"): Figure[1] {
  return ({ caches }) => Object.entries(caches.all()).map(([cache, counts]) => [{ cache }, counts[field]]);
}

const OF_THE_PROCESS: Record<string, Figure> = {
  fanline_info: [
    "The version, the mode, and an id that is new each time a process starts.",
    ({ mode, processId }) => [[{ version: VERSION, mode, process: processId }, 1]],
  ],
  fanline_postgres_up: ["1 if this process reaches PostgreSQL.", ({ reachesPostgres }) => Number(reachesPostgres)],
  fanline_redis_up: [
    "1 if this process reaches every Redis server that holds timelines.",
    ({ redis, memory }) => redis && Number(memory !== undefined),
  ],
  fanline_home_reads_total: ["Home pages served, ranked ones included.", ({ tally }) => tally.homeReads],
  fanline_home_reads_using_total: [
    "Home pages that merged pulled sources, merged posts not yet delivered, or needed SQL.",
    ({ tally }) => [
      [{ path: "pulled" }, tally.readsWithPulled],
      [{ path: "undelivered" }, tally.readsWithUndelivered],
      [{ path: "sql" }, tally.readsWithSql],
    ],
  ],
  fanline_home_reads_degraded_total: [
    "Home pages served without Redis, the ranker or PostgreSQL.",
    ({ tally }) => tally.degradedReads,
  ],
  fanline_timeline_rebuilds_total: ["Timelines built from SQL for a reader.", ({ tally }) => tally.rebuilds],
  fanline_cache_hits_total: ["Values found in a cache.", perCache("hits")],
  fanline_cache_misses_total: ["Values loaded from PostgreSQL.", perCache("misses")],
  fanline_cache_bytes: ["The estimated size of a cache.", perCache("bytes")],
  fanline_streams: ["Open event streams.", ({ tally }) => tally.streams],
};

/** Every process reports the same values for these. */
const OF_THE_DEPLOYMENT: Record<string, Figure> = {
  fanline_workers: ["Workers heard from lately.", ({ status }) => status?.workers],
  fanline_queue_pending: ["Posts not yet fanned out, and jobs not yet done.", ({ status }) => status?.queue.pending],
  fanline_fanout_lag_seconds: [
    "The age of the oldest post not yet fanned out.",
    ({ status }) => status?.queue.lagSeconds,
  ],
  fanline_dead_letters: ["Jobs that have used up their retries.", ({ status }) => status?.queue.dead],
  fanline_deliveries_total: ["Ids written to timelines, by all workers.", ({ usage }) => usage?.deliveries],
  fanline_log_bytes: ["The size of the log on disk.", ({ usage }) => usage?.logBytes],
  fanline_database_bytes: ["The size of the database on disk.", ({ usage }) => usage?.databaseBytes],
  fanline_timeline_memory_bytes: [
    "Memory in use where timelines are kept.",
    ({ memory }) => memory?.map(({ server, bytes }) => [{ server }, bytes]),
  ],
  fanline_timeline_memory_limit_bytes: [
    "The most memory that may be used there, or 0 for no limit.",
    ({ memory }) => memory?.map(({ server, limitBytes }) => [{ server }, limitBytes]),
  ],
};

export const FIGURES = { ...OF_THE_PROCESS, ...OF_THE_DEPLOYMENT };
