import { randomBytes } from "node:crypto";
import { MAX_POSITION, type Position, packPositions, unpackPositions } from "../core/positions.js";
import type { Run } from "../core/runs.js";
import type { Redis } from "../redis/redis.js";
import { APPEND, DELETE, EXTEND, FETCH, GET, INSTALL, MEMORY } from "./scripts.js";
import { BUCKETS, bucketOf, type TimelineLimits, type TimelineStore } from "./store.js";

/** The braces put a bucket and its timelines in one slot of a Cluster. */
type BucketKey = `fanline:{${number}}:bucket`;
type TimelineKey = `fanline:{${number}}:timeline:${number}`;

function bucketKey(bucket: number): BucketKey {
  return `fanline:{${bucket}}:bucket`;
}

export function timelineKey(reader: number): TimelineKey {
  return `fanline:{${bucketOf(reader)}}:timeline:${reader}`;
}

function keysOf(reader: number): [BucketKey, TimelineKey] {
  return [bucketKey(bucketOf(reader)), timelineKey(reader)];
}

type Fields = [bigint, bigint, bigint, bigint];
/** Those of the bucket and of the header. */
const FIELDS_BEFORE_ENTRIES = 9;

function packEntries({ ids, floor }: Run): Buffer {
  return packPositions([floor, ...ids.toReversed()]);
}

/** Renewing a timeline's life is a write, which Redis also replicates, so it waits for this share of that life. */
const RENEWAL_SHARE = 0.001;
const REMEMBERED_RENEWALS = 100_000;

/** Gives true the first time in a period that it is asked about a reader. */
function oncePerPeriod(periodMs: number): (reader: number) => boolean {
  const asked = new Set<number>();
  let endsAtMs = 0;
  return (reader) => {
    const nowMs = performance.now();
    if (nowMs >= endsAtMs || asked.size === REMEMBERED_RENEWALS) {
      asked.clear();
      endsAtMs = nowMs + periodMs;
    }
    return asked.size < asked.add(reader).size;
  };
}

export function createRedisStore(redis: Redis, limits: TimelineLimits): TimelineStore {
  const cap = String(limits.timelineLength);
  const secondsToLive = String(limits.dormantSeconds);
  const isDue = oncePerPeriod(1000 * limits.dormantSeconds * RENEWAL_SHARE);

  return {
    async fetch(reader, upTo, count, options) {
      const top = upTo === MAX_POSITION ? "" : packPositions([upTo]);
      const args = [top, String(count + 1), !options?.peek && isDue(reader) ? secondsToLive : ""];
      const reply = await redis.run<Buffer | null>(FETCH, keysOf(reader), args);
      if (!reply) return undefined;
      const fields = unpackPositions(reply);
      const [epoch, , ceiling, seen, , version, built] = fields as [...Fields, ...Fields];
      const ids = fields.slice(FIELDS_BEFORE_ENTRIES).reverse();
      const floor = ids.pop() as Position;
      return { epoch, ceiling, seen, version, built, run: { ids, floor } };
    },

    async install(reader, { epoch, version, upTo, run }) {
      const fields = packPositions([epoch, version, upTo, randomBytes(8).readBigUInt64BE()]);
      await redis.run(INSTALL, keysOf(reader), [fields, packEntries(run), cap, secondsToLive]);
    },

    async extend(reader, { epoch, version, upTo, run }) {
      await redis.run(EXTEND, keysOf(reader), [packPositions([epoch, version, upTo]), packEntries(run), cap]);
    },

    async drop(reader) {
      await redis.run(DELETE, [timelineKey(reader)], []);
    },

    async bucket(bucket) {
      const reply = await redis.run<Buffer | null>(GET, [bucketKey(bucket)], []);
      if (!reply) return undefined;
      const [epoch, , ceiling, seen] = unpackPositions(reply) as Fields;
      return { epoch, ceiling, seen };
    },

    async append(bucket, { epoch, from, to, seen, readers, ends, ids }) {
      const keys = [bucketKey(bucket), ...readers.map(timelineKey)];
      const packedEnds = Buffer.allocUnsafe(4 * ends.length);
      for (const [index, end] of ends.entries()) packedEnds.writeUInt32BE(end, 4 * index);
      const args = [packPositions([epoch, from, to, seen]), packedEnds, packPositions(ids), cap];
      return (await redis.run<number | null>(APPEND, keys, args)) ?? undefined;
    },

    async dropBucket(bucket) {
      await redis.run(DELETE, [bucketKey(bucket)], []);
    },

    async memory() {
      const replies = await Promise.all(
        Array.from({ length: BUCKETS }, (_, bucket) => redis.run<Buffer[] | null>(MEMORY, [bucketKey(bucket)], [])),
      );
      const byServer = new Map(replies.flatMap((reply) => (reply ? [[String(reply[0]), reply] as const] : [])));
      return [...byServer].map(([server, [, used, most]]) => ({
        server,
        bytes: Number(used),
        limitBytes: Number(most),
      }));
    },
  };
}
