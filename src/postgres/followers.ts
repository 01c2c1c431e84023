import type { Position } from "../core/positions.js";
import { intArray, type Sql } from "./database.js";
import { HEAD } from "./log.js";

export interface Followers {
  /** The log's head when they were read. */
  head: Position;
  source: number;
  followers: number[];
}

/** The followers of some sources that fall in some of `bucketCount` buckets. */
export function readFollowers(
  sql: Sql,
  sources: number[],
  buckets: number[],
  bucketCount: number,
): Promise<Followers[]> {
  const inBuckets = Array.from({ length: bucketCount }, (_, bucket) => Number(buckets.includes(bucket))).join("");
  return sql.query<Followers>(
    `select ${HEAD} head, source, to_json(array(
      select follower from fanline.follows
      where followee = source and active and get_bit($2::varbit, follower % ${bucketCount}) = 1
    )) followers
    from unnest($1::int[]) source`,
    [intArray(sources), inBuckets],
  );
}
