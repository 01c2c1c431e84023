/**
 * A tenant's history, for training and evaluation. It is read in short queries, so the embedded engine's one session
 * keeps serving, and left as JSON text, so that parsing it falls to the thread that trains.
 */
import { MAX_POSITION, type Position, SEQUENCE_BITS } from "../../core/positions.js";
import type { HistoryPages } from "../../ranking/history.js";
import { type Reader, statement } from "../database.js";
import { CONTENT } from "./facts.js";

const POSTS_PER_PAGE = 2000;
const ACCOUNTS_PER_PAGE = 200;
/** History reaches back until its posts, with their engagements and signals, come to this many rows. */
const MAX_ROWS = 1_500_000;
/** Past this many follows, further accounts still count as engagement but pose no queries. */
const MAX_FOLLOWS = 2_000_000;

const POSTS = statement<{ page: string; oldest: Position; rows: number }>(/* sql */ `
  select json_agg(json_build_array(id::text, reply_to::text, repost_of::text, targets, ${CONTENT}))::text as page,
    min(id) as oldest,
    sum(1 + coalesce((select sum(value) from fanline.post_counts where tenant = $1 and post = p.id), 0)
      + coalesce((select impressions + clicks from fanline.post_signals where tenant = $1 and post = p.id), 0)
    )::float8 as rows
  from (
    select * from fanline.posts where tenant = $1 and id < $2 and not deleted order by id desc limit ${POSTS_PER_PAGE}
  ) p
  having count(*) > 0`);

const STEPS = statement<{ page: string; last: string | null; follows: number }>(/* sql */ `
  with accounts as (
    select number, id, erased from fanline.accounts where tenant = $1 and id > $2 order by id limit ${ACCOUNTS_PER_PAGE}
  )
  select (select max(id) from accounts) as last, (count(*) filter (where kind = 'follow'))::int as follows,
    coalesce(json_agg(json_build_array(kind, created >> ${SEQUENCE_BITS}, number, subject::text))::text, '[]') as page
  from accounts, lateral (
    select 'reaction' collate "C" as kind, created, post as subject from fanline.reactions
    where account = number and post >= $3
    union all
    select 'hide', created, post from fanline.hidden where account = number and post >= $3
    union all
    select kind, created, subject from fanline.signals where account = number and created >= $3
    union all
    select 'follow', created, followee from fanline.follows where follower = number and active and $4
    offset 0
  ) steps
  where not erased`);

export async function loadHistory(database: Reader, tenant: number, signal: AbortSignal): Promise<HistoryPages> {
  const pages: HistoryPages = { posts: [], steps: [] };
  let oldest = MAX_POSITION;
  for (let rows = 0; rows < MAX_ROWS; signal.throwIfAborted()) {
    const [found] = await database.run(POSTS, [tenant, oldest]);
    if (!found) break;
    pages.posts.push(found.page);
    oldest = found.oldest;
    rows += found.rows;
  }

  for (let after = "", follows = 0; ; signal.throwIfAborted()) {
    const [found] = await database.run(STEPS, [tenant, after, oldest, follows < MAX_FOLLOWS]);
    if (!found?.last) return pages;
    pages.steps.push(found.page);
    after = found.last;
    follows += found.follows;
  }
}
