/**
 * Posts that may be worth recommending. Whether a viewer may see them is decided on read, as for any other post: the
 * conditions here only keep those that nobody would be recommended from using up the places.
 */
import { REPLIES } from "../../core/changes.js";
import { type Position, positionAt, SEQUENCE_BITS } from "../../core/positions.js";
import { HOUR_MS } from "../../ranking/facts.js";
import { intArray, only, type Reader, statement } from "../database.js";
import { newestEngagements } from "./facts.js";

export interface Offer {
  id: Position;
  sources: number[];
}

export interface Popular {
  /** Best first. */
  offers: Offer[];
  /** How many posts were read to find them. */
  scanned: number;
}

type OfferCells = [id: string, sources: number[]];

const POPULAR_POSTS = 150;
/** An author's further posts come after everyone else's. */
const POSTS_PER_AUTHOR = 5;
/** The scan ends once it has found this many posts to compare, or has read `SCANNED_POSTS`. */
const COMPARED_POSTS = 2000;
const SCANNED_POSTS = 10_000;
const LIKED_OFFERS = 150;
const REACTIONS_PER_FOLLOWEE = 5;

const OFFER = "json_build_array(post::text, sources)";

/** SQL for the `author` and `sources` of `newest.post`, if it is live, public and no reply. */
function offerable(tenant: string): string {
  return /* sql */ `lateral (
    select author, author || targets as sources from fanline.posts
    where tenant = ${tenant} and id = newest.post and not deleted and reply_to is null and not (
      select bool_or((select private or (erased and number = author) from fanline.accounts where number = source))
      from unnest(author || targets) source
    ) offset 0
  ) offerable`;
}

/**
 * The tenant's newest posts that others engaged with, by the number of those accounts over age. Counting them would read
 * all of a viral post's reactions, so the larger of two lower bounds stands in: the accounts among its newest
 * engagements, and its largest count that takes an account once, less one for the author.
 */
const POPULAR = statement<{ offers: OfferCells[]; scanned: number }>(/* sql */ `
  with newest as materialized (
    select post, max(value) filter (where counter <> '${REPLIES}') as most from fanline.post_counts
    where tenant = $1 group by post order by post desc limit ${SCANNED_POSTS}
  ), compared as (
    select post, author, sources,
      accounts / (greatest(0, ($2::bigint - post) >> ${SEQUENCE_BITS}) / ${HOUR_MS}::float8 + 2) ^ 1.5 as heat
    from newest, ${offerable("$1")}, lateral (
      select greatest(most - 1, count(distinct account)) as accounts from ${newestEngagements("newest.post")}
      where account <> offerable.author
    ) others
    where accounts > 0 limit ${COMPARED_POSTS}
  )
  select (select count(*)::int from newest) as scanned, array_to_json(array(
    select ${OFFER} from compared
    order by row_number() over (partition by author order by heat desc, post desc) > ${POSTS_PER_AUTHOR},
      heat desc, post desc
    limit ${POPULAR_POSTS}
  )) as offers`);

export async function loadPopular(database: Reader, tenant: number, nowMs: number): Promise<Popular> {
  const { offers, scanned } = await only(database.run(POPULAR, [tenant, positionAt(nowMs)]));
  return { offers: offers.map(offerOf), scanned };
}

const LIKED = statement<{ offers: OfferCells[] }>(/* sql */ `
  select array_to_json(array(
    select ${OFFER} from (
      select tenant, post, max(created) as created from unnest($1::int[]) followee, lateral (
        select tenant, post, created from fanline.reactions where account = followee
        order by created desc limit ${REACTIONS_PER_FOLLOWEE}
      ) own
      group by tenant, post order by created desc
    ) newest, ${offerable("newest.tenant")}
    order by created desc limit ${LIKED_OFFERS}
  )) as offers`);

/** The posts that these accounts reacted to last. */
export async function loadLiked(database: Reader, accounts: number[]): Promise<Offer[]> {
  return (await only(database.run(LIKED, [intArray(accounts)]))).offers.map(offerOf);
}

function offerOf([id, sources]: OfferCells): Offer {
  return { id: BigInt(id), sources };
}
