import type { Logger } from "pino";
import type { Caches } from "./cache/caches.js";
import type { LogFollower } from "./cache/log-follower.js";
import type { Status } from "./contract/schemas.js";
import type { Cursors } from "./core/cursors.js";
import type { FairQueue } from "./core/fair-queue.js";
import type { Position } from "./core/positions.js";
import type { Run } from "./core/runs.js";
import type { Settings } from "./core/settings.js";
import type { Commit } from "./postgres/committer.js";
import type { Database, Reader } from "./postgres/database.js";
import type { Redis } from "./redis/redis.js";
import type { TimelineStore } from "./timelines/store.js";

/** The parts that actions, feeds and jobs work with. `server.ts` opens and wires them. */
export interface Engine {
  mode: Status["mode"];
  settings: Settings;
  logger: Logger;
  database: Database;
  /** The primary, or a replica that has reached this position. */
  readerAt(position: Position): Reader;
  commit: Commit;
  log: LogFollower;
  caches: Caches;
  redis: Redis | undefined;
  /** Undefined with PostgreSQL alone, where every source is pulled. */
  timelines: TimelineStore | undefined;
  /** Feeds that are read from SQL wait their turn here. */
  scans: FairQueue<Run>;
  cursors: Cursors;
  tally: Tally;
}

/** Running totals of this process's work, for the metrics. */
export class Tally {
  homeReads = 0;
  /** Home reads that merged a pulled source, that merged posts not yet delivered, and that needed SQL. */
  readsWithPulled = 0;
  readsWithUndelivered = 0;
  readsWithSql = 0;
  degradedReads = 0;
  rebuilds = 0;
  streams = 0;
}
