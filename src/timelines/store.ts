/**
 * Where timelines are kept. A timeline has no holes because it states what it is complete for:
 *
 * - the viewer's follows at one `version`;
 * - every post above its `floor`, up to `built`, the log position at which it was read from SQL;
 * - and from there every pushed post up to the `ceiling`, which it shares with the other readers in its bucket.
 *
 * One atomic step appends a stretch of the log to a bucket's timelines and raises the ceiling, so delivery is in order
 * and safe to retry, and a store that comes back older has only a lower ceiling. A bucket that is lost starts a new,
 * random generation, which voids the timelines that outlived it.
 */
import type { Position } from "../core/positions.js";
import type { Run } from "../core/runs.js";

export const BUCKETS = 64;
/** How many ids a rebuild stores. Pushes and deeper reads grow a timeline from there. */
export const BUILD_IDS = 64;

export function bucketOf(reader: number): number {
  return reader % BUCKETS;
}

export interface Bucket {
  /** The history of the database that this bucket belongs to. */
  epoch: bigint;
  ceiling: Position;
  /** The newest state of the follows that fan-out has used. A reader must have caught up with it. */
  seen: Position;
}

export interface Timeline extends Bucket {
  version: Position;
  built: Position;
  /** The part that was asked for. Where that is all that is left, its floor is the timeline's. */
  run: Run;
}

/** Ids from SQL, complete for the follows at `version`, from their floor up to `upTo`. */
export interface Build {
  epoch: bigint;
  version: Position;
  upTo: Position;
  run: Run;
}

/** Each reader's ids, oldest first, lie in `ids` between the end of the reader's before and its own end. */
export interface Parcels {
  readers: readonly number[];
  ends: readonly number[];
  ids: BigUint64Array;
}

export interface Delivery extends Parcels {
  epoch: bigint;
  /** The ceiling that the worker expects, and the one that it leaves. */
  from: Position;
  to: Position;
  seen: Position;
}

export interface StoreMemory {
  server: string;
  bytes: number;
  /** 0 for no limit. */
  limitBytes: number;
}

export interface TimelineStore {
  /** The newest `count` ids up to `upTo`. Reading keeps a timeline from going dormant, unless it is only a `peek`. */
  fetch(reader: number, upTo: Position, count: number, options?: { peek: boolean }): Promise<Timeline | undefined>;
  /** Replaces a timeline, unless it is of a newer version. If the ceiling has passed `upTo`, it starts empty there. */
  install(reader: number, build: Build): Promise<void>;
  /** Lowers the floor of a timeline of this version whose floor is exactly `upTo`, as far as there is room. */
  extend(reader: number, build: Build): Promise<void>;
  drop(reader: number): Promise<void>;

  bucket(bucket: number): Promise<Bucket | undefined>;
  /** Gives how many ids were written, or undefined if the bucket was not as expected. Skips missing timelines. */
  append(bucket: number, delivery: Delivery): Promise<number | undefined>;
  /** Voids all of a bucket's timelines. */
  dropBucket(bucket: number): Promise<void>;

  /** Of each server that holds timelines, and will say. */
  memory(): Promise<StoreMemory[]>;
}

export interface TimelineLimits {
  timelineLength: number;
  dormantSeconds: number;
}
