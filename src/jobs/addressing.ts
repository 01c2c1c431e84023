/**
 * Turns "this post goes to these followers" into "this reader gets these posts". A stretch has up to half a million
 * deliveries, so each is one number in a typed array, made of its reader and its push. Sorting those gathers them.
 */
import type { Position } from "../core/positions.js";
import { BUCKETS, bucketOf, type Parcels } from "../timelines/store.js";

export interface Push {
  id: Position;
  source: number;
  /** How many followers the source had when it posted. */
  followers: number;
}

/** More than a stretch can have. With a reader's 31 bits, a delivery stays exact in a double. */
const MOST_PUSHES = 2 ** 22;

/** `pushes` are oldest first. Gives the way to get what each of a bucket's readers is owed above its ceiling. */
export function address(
  pushes: Push[],
  followersOf: Map<number, number[]>,
): (bucket: number, ceiling: Position) => Parcels {
  const audiences = pushes.map(({ source }) => followersOf.get(source) ?? []);
  const sizes = new Uint32Array(BUCKETS);
  for (const audience of audiences) for (const reader of audience) (sizes[bucketOf(reader)] as number)++;
  const byBucket = Array.from(sizes, (size) => new Float64Array(size));
  for (const [push, audience] of audiences.entries()) {
    for (const reader of audience) {
      const bucket = bucketOf(reader);
      (byBucket[bucket] as Float64Array)[--(sizes[bucket] as number)] = reader * MOST_PUSHES + push;
    }
  }
  const postIds = BigUint64Array.from(pushes, ({ id }) => id);

  return (bucket, ceiling) => {
    const deliveries = (byBucket[bucket] as Float64Array).sort();
    const readers: number[] = [];
    const ends: number[] = [];
    const ids = new BigUint64Array(deliveries.length);
    let count = 0;
    for (const delivery of deliveries) {
      const reader = Math.floor(delivery / MOST_PUSHES);
      const id = postIds[delivery - reader * MOST_PUSHES] as Position;
      if (id <= ceiling) continue;
      if (reader !== readers.at(-1)) readers.push(reader);
      // A reader may follow several of a post's sources.
      else if (id === ids[count - 1]) continue;
      ids[count++] = id;
      ends[readers.length - 1] = count;
    }
    return { readers, ends, ids: ids.subarray(0, count) };
  };
}
