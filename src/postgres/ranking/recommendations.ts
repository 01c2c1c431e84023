/** Ids that may be worth recommending. Whether a viewer may see them is decided on read, as for any other post. */
import { type Position, positionAt, SEQUENCE_BITS } from "../../core/positions.js";
import { HOUR_MS } from "../../ranking/facts.js";
import { intArray, only, type Reader, statement } from "../database.js";

const POPULAR_POSTS = 150;
const SCANNED_COUNTS = 3000;
const LIKED_POSTS = 30;
const REACTIONS_PER_FOLLOWEE = 5;

/** The tenant's newest posts that have any engagement, by engagement over age. */
const POPULAR = statement<{ posts: Position[] }>(/* sql */ `
  select array(
    select post from (
      select post, value from fanline.post_counts where tenant = $1 order by post desc limit ${SCANNED_COUNTS}
    ) newest
    group by post having sum(value) > 0
    order by sum(value) / (greatest(0, ($2::bigint - post) >> ${SEQUENCE_BITS}) / ${HOUR_MS}::float8 + 2) ^ 1.5 desc, post desc
    limit ${POPULAR_POSTS}
  ) as posts`);

export async function loadPopular(database: Reader, tenant: number, nowMs: number): Promise<Position[]> {
  return (await only(database.run(POPULAR, [tenant, positionAt(nowMs)]))).posts;
}

const LIKED = statement<{ posts: Position[] }>(/* sql */ `
  select array(
    select post from unnest($1::int[]) followee, lateral (
      select post, created from fanline.reactions where account = followee
      order by created desc limit ${REACTIONS_PER_FOLLOWEE}
    ) newest
    group by post order by max(created) desc limit ${LIKED_POSTS}
  ) as posts`);

/** The posts that these accounts reacted to last. */
export async function loadLiked(database: Reader, accounts: number[]): Promise<Position[]> {
  return (await only(database.run(LIKED, [intArray(accounts)]))).posts;
}
