/**
 * The sample community's history, as records to import. It is the same every time but for its dates, and every post has
 * a key, so importing it again after an interruption adds only what is missing.
 */
import type { FanlineRecord, Reference } from "../contract/records.js";
import type { BatchPost } from "../contract/schemas.js";
import { positionAt } from "../core/positions.js";
import { seededRandom } from "../ranking/random.js";
import { CAMPAIGN, CAST, CELEBRITY, MEMBERS, type Member, NEWCOMER, PRIVATE, READER, topicId } from "./cast.js";
import { TOPICS } from "./phrases.js";
import { Writer } from "./writer.js";

const SEED = 1;
const HOUR_MS = 3_600_000;
const HISTORY_MS = 14 * 24 * HOUR_MS;
const AWAY_MS = 2 * HOUR_MS;
const RESPONSE_MS = 3 * HOUR_MS;

const POSTS = 4000;
/** Older posts get few likes and replies, which keeps the first start quick. */
const LIVELY_POSTS = 400;
const CELEBRITY_EVERY = 67;
const CAMPAIGN_EVERY = 83;
const CAST_EVERY = 59;
const REPOST_SHARE = 0.06;

const FOLLOWEE_SKEW = 5;
const MOST_FOLLOWS = 30;
/** The reader follows this many of the most followed members, but for those that are left for it to discover. */
const READER_FOLLOWS = 240;
const DISCOVER_EVERY = 9;
const REQUESTS = 5;

export const SUGGESTIONS = [
  CELEBRITY,
  CAMPAIGN,
  ...MEMBERS.slice(0, READER_FOLLOWS / 2).flatMap(({ id }, rank) => (rank % DISCOVER_EVERY === 1 ? [id] : [])),
  PRIVATE,
  READER,
];

const dated = (timeMs: number): { createdAt: string } => ({ createdAt: new Date(timeMs).toISOString() });

export function* sampleCommunity(nowMs: number, origin: string): Generator<FanlineRecord> {
  const writer = new Writer(seededRandom(SEED), origin);
  const founded = dated(nowMs - HISTORY_MS - HOUR_MS);
  for (const account of accounts()) yield { ...account, ...founded };
  for (const [follower, followee] of follows(writer)) {
    if (follower !== followee) yield { record: "follow", follower, followee, ...founded };
  }
  for (const { id: follower } of MEMBERS.slice(0, REQUESTS)) {
    yield { record: "follow", follower, followee: PRIVATE, state: "pending", ...dated(nowMs - HOUR_MS) };
  }
  yield* posts(writer, nowMs);
  yield { record: "marker", account: READER, name: "home", head: String(positionAt(nowMs - AWAY_MS)) };
}

function* accounts(): Generator<FanlineRecord & { record: "account" }> {
  const record = "account";
  for (const { id, name, story } of CAST) yield { record, id, name, private: id === PRIVATE, data: { bio: story } };
  for (const { id, name, topic } of MEMBERS)
    yield { record, id, name, data: { bio: `A sample account, into ${topic}.` } };
  for (const topic of TOPICS) {
    const name = topic.charAt(0).toUpperCase() + topic.slice(1);
    yield { record, id: topicId(topic), name, kind: "topic", open: true, data: { bio: "Anyone can post here." } };
  }
  const bio = "Plants imaginary trees. Its posts are typed events.";
  yield { record, id: CAMPAIGN, name: "Sample Campaign", kind: "campaign", data: { bio } };
}

function* follows(writer: Writer): Generator<[follower: string, followee: string]> {
  for (const [rank, { id, topic }] of MEMBERS.entries()) {
    const count = 2 + Math.floor(MOST_FOLLOWS * writer.random() ** 8);
    const followees = new Set(Array.from({ length: count }, () => writer.member(FOLLOWEE_SKEW).id));
    const shares = { [CELEBRITY]: 0.85, [topicId(topic)]: 0.5, [CAMPAIGN]: 0.1, [READER]: 0.04 };
    for (const [followee, share] of Object.entries(shares)) if (writer.chance(share)) followees.add(followee);
    if (rank >= REQUESTS && writer.chance(0.005)) followees.add(PRIVATE);
    for (const followee of followees) yield [id, followee];

    if (rank < READER_FOLLOWS && rank % DISCOVER_EVERY !== 1) yield [READER, id];
    if (rank < READER_FOLLOWS / 4) yield [rank % 2 ? PRIVATE : CELEBRITY, id];
  }
  for (const followee of [CELEBRITY, CAMPAIGN, ...TOPICS.slice(0, TOPICS.length / 2).map(topicId)])
    yield [READER, followee];
  yield [PRIVATE, READER];
  yield [PRIVATE, CELEBRITY];
}

function* posts(writer: Writer, nowMs: number): Generator<FanlineRecord> {
  const writers = CAST.filter(({ id }) => id !== NEWCOMER && id !== CELEBRITY);
  let planted = 0;

  /** `left` counts down to the newest post. */
  function next(left: number): BatchPost {
    if (left === 1) return writer.post(MEMBERS[0] as Member, true);
    if (left % CELEBRITY_EVERY === 3) return writer.announcement();
    if (left % CAST_EVERY === 20) return writer.post({ id: writer.pick(writers).id, topic: writer.pick(TOPICS) });
    if (left % CAMPAIGN_EVERY !== 2) return writer.post(writer.author());
    const before = planted;
    planted += 20 + writer.below(110);
    return writer.campaignEvent(before, planted);
  }

  for (let left = POSTS; left > 0; left--) {
    const timeMs = nowMs - (HISTORY_MS * (left + writer.random())) / POSTS;
    const { replyTo: _, repostOf: __, ...post } = next(left);
    const key = `sample:${left}`;
    yield { record: "post", ...post, key, ...dated(timeMs) };
    // Only its followers may respond to a private account.
    if (post.author === PRIVATE) continue;
    const appeal =
      (post.author === CELEBRITY ? 70 + 160 * writer.random() : 3 + 40 * writer.random() ** 4) *
      (left > LIVELY_POSTS ? 0.04 : 1);
    const laterMs = (): number => timeMs + 1 + writer.random() * Math.min(RESPONSE_MS, nowMs - timeMs - 1);
    yield* responses(writer, { author: post.author, key }, appeal, laterMs);
  }
}

/** `appeal` is about how many likes the post gets. */
function* responses(writer: Writer, post: Reference, appeal: number, laterMs: () => number): Generator<FanlineRecord> {
  const some = (about: number, skew: number): Set<string> => {
    const ids = Array.from({ length: Math.floor(about + writer.random()) }, () => writer.member(skew).id);
    return new Set(ids.filter((id) => id !== post.author));
  };
  const likers = some(appeal, 2);
  if (post.author !== READER && writer.chance(Math.min(appeal / 100, 0.2))) likers.add(READER);
  for (const account of likers) yield { record: "reaction", account, post, kind: "like", ...dated(laterMs()) };
  for (const author of some(appeal / 10, 2)) {
    yield {
      record: "post",
      author,
      key: `${post.key}:reply`,
      text: writer.reply(),
      replyTo: post,
      ...dated(laterMs()),
    };
  }
  for (const author of some(appeal * REPOST_SHARE, 1)) {
    yield { record: "post", author, key: `${post.key}:repost`, repostOf: post, ...dated(laterMs()) };
  }
}
