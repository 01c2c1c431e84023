import { LRUCache } from "lru-cache";
import { later, MAX_POSITION, POSITION_BYTES, type Position } from "../core/positions.js";
import { clip } from "../core/runs.js";
import { type Bucket, bucketOf, type TimelineLimits, type TimelineStore } from "./store.js";

interface Stored {
  /** A bucket's identity is its generation. */
  bucket: Bucket;
  version: Position;
  built: Position;
  floor: Position;
  /** Newest first. As an array of bigints, they would take four times the room. */
  ids: BigUint64Array;
}

const MAX_BYTES = 256 * 2 ** 20;
const MAX_TIMELINES = 50_000;
/** What a timeline takes, beyond its ids. */
const TIMELINE_BYTES = 400;

/** Timelines in the process, for the embedded mode. */
export function createMemoryStore(limits: TimelineLimits): TimelineStore {
  const buckets = new Map<number, Bucket>();
  const timelines = new LRUCache<number, Stored>({
    max: Math.min(MAX_TIMELINES, Math.ceil(MAX_BYTES / POSITION_BYTES / limits.timelineLength)),
    ttl: limits.dormantSeconds * 1000,
    updateAgeOnGet: true,
  });

  function current(reader: number): Stored | undefined {
    const stored = timelines.peek(reader);
    return stored?.bucket === buckets.get(bucketOf(reader)) ? stored : undefined;
  }

  function join(stored: Stored, newer: ArrayLike<Position>, older: ArrayLike<Position>): void {
    const ids = new BigUint64Array(newer.length + older.length);
    ids.set(newer);
    ids.set(older, newer.length);
    stored.floor = ids[limits.timelineLength] ?? stored.floor;
    stored.ids = ids.length > limits.timelineLength ? ids.slice(0, limits.timelineLength) : ids;
  }

  return {
    async fetch(reader, upTo, count, options) {
      const stored = current(reader);
      if (!stored) return undefined;
      if (!options?.peek) timelines.get(reader);
      const { bucket, version, built, ids, floor } = stored;
      const { epoch, ceiling, seen } = bucket;
      const top = ids.findIndex((id) => id <= upTo);
      const wanted = top < 0 ? [] : [...ids.subarray(top, top + count + 1)];
      return { epoch, ceiling, seen, version, built, run: clip({ ids: wanted, floor }, upTo, count) };
    },

    async install(reader, { epoch, version, upTo, run }) {
      let bucket = buckets.get(bucketOf(reader));
      if (bucket?.epoch !== epoch) {
        bucket = { epoch, ceiling: upTo, seen: upTo };
        buckets.set(bucketOf(reader), bucket);
      }
      const storedVersion = current(reader)?.version ?? -1n;
      if (bucket.ceiling <= upTo && storedVersion <= version) {
        const { ids, floor } = clip(run, MAX_POSITION, limits.timelineLength);
        timelines.set(reader, { bucket, version, built: upTo, floor, ids: BigUint64Array.from(ids) });
      } else if (storedVersion < version) {
        const { ceiling } = bucket;
        timelines.set(reader, { bucket, version, built: ceiling, floor: ceiling, ids: new BigUint64Array() });
      }
    },

    async extend(reader, { epoch, version, upTo, run }) {
      const stored = current(reader);
      if (stored?.bucket.epoch !== epoch || stored.version !== version || stored.floor !== upTo) return;
      stored.floor = run.floor;
      join(stored, stored.ids, run.ids);
    },

    async drop(reader) {
      timelines.delete(reader);
    },

    async bucket(number) {
      const bucket = buckets.get(number);
      return bucket && { ...bucket };
    },

    async append(number, { epoch, from, to, seen, readers, ends, ids }) {
      const bucket = buckets.get(number);
      if (bucket?.epoch !== epoch || bucket.ceiling !== from) return undefined;
      bucket.ceiling = to;
      bucket.seen = later(bucket.seen, seen);
      let written = 0;
      for (const [index, reader] of readers.entries()) {
        const stored = current(reader);
        if (!stored) continue;
        const fresh = [...ids.subarray(ends[index - 1], ends[index])].filter((id) => id > stored.built).reverse();
        join(stored, fresh, stored.ids);
        written += fresh.length;
      }
      return written;
    },

    async dropBucket(number) {
      buckets.delete(number);
    },

    async memory() {
      let bytes = 0;
      for (const { ids } of timelines.values()) bytes += TIMELINE_BYTES + POSITION_BYTES * ids.length;
      return [{ server: "embedded", bytes, limitBytes: 0 }];
    },
  };
}
