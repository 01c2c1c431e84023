/**
 * A tenant's history, for training and evaluation. It is read in short queries, so the embedded engine's one session
 * keeps serving, and left as JSON text, so that parsing it falls to the thread that trains.
 */
import { MAX_POSITION, type Position, SEQUENCE_BITS } from "../../core/positions.js";
import { READ_CHARACTERS } from "../../ranking/facts.js";
import type { HistoryPages } from "../../ranking/history.js";
import { type Reader, statement } from "../database.js";

const POSTS_PER_PAGE = 2000;
const ACCOUNTS_PER_PAGE = 200;
/** A page ends with the account that brings its steps and follows to this many. */
const ROWS_PER_PAGE = 20_000;
/** History reaches back until its posts, with their engagements and signals, come to this many rows. */
const MAX_ROWS = 1_500_000;
/** That reach is an estimate, which knows nothing of visits and hides. Past this many steps, further accounts are left out. */
const MAX_STEPS = 2_000_000;
/** An account gives only its newest steps of each kind, so that a few can't use up the rest's share. */
const STEPS_PER_KIND = 5000;
/** Past this many follows, further accounts still count as engagement but pose no queries. */
const MAX_FOLLOWS = 2_000_000;

/** The `ContentFields` of a post called `p`. */
const CONTENT = `p.author, p.type, json_array_length(p.media) > 0, left(p.text, ${READ_CHARACTERS})`;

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

function newest(kind: string, subject: string, rows: string): string {
  return /* sql */ `(select '${kind}' collate "C" as kind, created, ${subject} as subject from fanline.${rows}
    and account = number order by created desc limit ${STEPS_PER_KIND})`;
}

/** It takes one account after another, so that it can stop as soon as the page is full. */
const STEPS = statement<{ page: string; last: string | null; steps: number; follows: number }>(/* sql */ `
  with recursive taken (id, accounts, steps, follows, cells) as (
    select $2::text collate "C", 0, 0, 0, null::text collate "C"
    union all
    select account.id, accounts + 1, taken.steps + own.steps, taken.follows + own.follows, own.cells
    from taken, lateral (
      select number, id, erased from fanline.accounts where tenant = $1 and id > taken.id order by id limit 1
    ) account, lateral (
      select (count(*) filter (where kind <> 'follow'))::int steps, (count(*) filter (where kind = 'follow'))::int follows,
        string_agg(json_build_array(kind, created >> ${SEQUENCE_BITS}, number, subject::text)::text, ',') collate "C" cells
      from (
        ${newest("reaction", "post", "reactions where post >= $3")}
        union all ${newest("hide", "post", "hidden where post >= $3")}
        union all ${newest("impression", "subject", "signals where kind = 'impression' and subject >= $3")}
        union all ${newest("click", "subject", "signals where kind = 'click' and subject >= $3")}
        union all ${newest("visit", "subject", "signals where kind = 'visit' and created >= $3")}
        union all select 'follow', created, followee from fanline.follows where follower = number and active and $4
      ) rows
      where not erased
    ) own
    where accounts < ${ACCOUNTS_PER_PAGE} and taken.steps + taken.follows < ${ROWS_PER_PAGE} and taken.steps < $5
  )
  select max(id) as last, max(steps) as steps, max(follows) as follows,
    concat('[', string_agg(cells, ',' order by id), ']') as page
  from taken where accounts > 0`);

export async function loadHistory(
  database: Reader,
  tenant: number,
  signal: AbortSignal,
  maxSteps: number = MAX_STEPS,
): Promise<HistoryPages> {
  const pages: HistoryPages = { posts: [], steps: [] };
  let oldest = MAX_POSITION;
  for (let rows = 0; rows < MAX_ROWS; signal.throwIfAborted()) {
    const [found] = await database.run(POSTS, [tenant, oldest]);
    if (!found) break;
    pages.posts.push(found.page);
    oldest = found.oldest;
    rows += found.rows;
  }

  for (let after = "", steps = 0, follows = 0; ; signal.throwIfAborted()) {
    const [found] = await database.run(STEPS, [tenant, after, oldest, follows < MAX_FOLLOWS, maxSteps - steps]);
    if (!found?.last) return pages;
    pages.steps.push(found.page);
    after = found.last;
    steps += found.steps;
    follows += found.follows;
  }
}
