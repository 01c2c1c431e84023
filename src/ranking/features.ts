/** The features of a viewer's candidates. Serving, training and evaluation all call this one function. */
import { FEATURES, type FeatureName } from "../contract/ranking-routes.js";
import { DAY_MS, HOUR_MS, type ScoredFacts } from "./facts.js";
import {
  AFFINITY_HALF_LIFE_MS,
  decay,
  FULL_WEIGHT,
  logMinutes,
  type Taste,
  TOPIC_HALF_LIFE_MS,
  USUAL_AGE,
} from "./taste.js";

export type Features = Record<FeatureName, number>;
/** A number for each of `FEATURES`, in order. */
export type Vector = readonly number[];

const AT = Object.fromEntries(FEATURES.map((name, index) => [name, index])) as Features;
const DOUBLINGS = Float64Array.from({ length: 512 }, (_, count) => doublings(count));
const BLANK = FEATURES.map(() => Number.NaN);

const RECENCY_HALF_LIFE_MS = 6 * HOUR_MS;
const MOMENTUM_HALF_LIFE_MS = 3 * HOUR_MS;
const HABIT_AGE = logMinutes(2 * DAY_MS);
/** A post starts as if this many had seen it and this share had responded. */
const PRIOR_IMPRESSIONS = 20;
const PRIOR_RATE = 0.05;
const CLICK_WORTH = 0.5;
/** A text with fewer words than this can't be a full match. */
const FEWEST_WORDS = 3;

/** `posts` are newest first. */
export function featuresOf(posts: ScoredFacts[], taste: Taste, nowMs: number): Vector[] {
  const lastActiveMs = taste.actionTimesMs[0] ?? 0;
  const affinityLeft = decay(nowMs - lastActiveMs, AFFINITY_HALF_LIFE_MS);
  const topicsLeft = decay(nowMs - lastActiveMs, TOPIC_HALF_LIFE_MS);
  const postsBy = new Map<number, number>();
  for (const { author } of posts) postsBy.set(author, (postsBy.get(author) ?? 0) + 1);
  let actionsSince = 0;

  return posts.map((post, position) => {
    const { createdMs, author, recent, words } = post;
    const age = logMinutes(nowMs - createdMs);
    while ((taste.actionTimesMs[actionsSince] ?? 0) > createdMs) actionsSince++;

    let momentum = 0;
    let sinceLastActive = 0;
    let familiar = 0;
    for (let at = 0; at < recent.length; at += 2) {
      const atMs = recent[at] as number;
      momentum += decay(nowMs - atMs, MOMENTUM_HALF_LIFE_MS);
      if (atMs > lastActiveMs) sinceLastActive++;
      if (taste.company.has(recent[at + 1] as number)) familiar++;
    }

    let topic = 0;
    let interest = 0;
    for (let at = 0; at < words.length; at++) {
      topic += taste.topics[words.charCodeAt(at)] as number;
      interest += taste.interests[words.charCodeAt(at)] as number;
    }
    // The viewer's own post would match itself.
    const perWord = author === taste.viewer ? 0 : 1 / FULL_WEIGHT / Math.max(FEWEST_WORDS, words.length);

    const row = BLANK.slice();
    row[AT.recency] = decay(nowMs - createdMs, RECENCY_HALF_LIFE_MS);
    row[AT.age] = age;
    row[AT.position] = wholeDoublings(position);
    row[AT.engagement] = wholeDoublings(post.engagements);
    row[AT.engagementRate] = engagementRate(post);
    row[AT.momentum] = doublings(momentum);
    row[AT.silence] = recent.length === 0 ? age : Math.min(age, logMinutes(nowMs - (recent[0] as number)));
    row[AT.unread] = actionsSince === 0 ? 1 : 0;
    row[AT.unreadAge] = actionsSince === 0 ? age : 0;
    row[AT.revived] = actionsSince === 0 ? 0 : wholeDoublings(sinceLastActive);
    row[AT.passedOver] = wholeDoublings(actionsSince);
    row[AT.habit] = taste.lateness * (Math.min(age, HABIT_AGE) - USUAL_AGE);
    row[AT.affinity] = doublings(affinityLeft * (taste.affinity.get(author) ?? 0));
    row[AT.hides] = doublings(affinityLeft * (taste.hides.get(author) ?? 0));
    row[AT.company] = familiar / (recent.length / 2 + 1);
    row[AT.crowding] = wholeDoublings((postsBy.get(author) as number) - 1);
    row[AT.type] = taste.typeShares.get(post.type) ?? taste.unknownTypeShare;
    row[AT.media] = post.hasMedia ? taste.mediaShare : 1 - taste.mediaShare;
    row[AT.topic] = topic * perWord * topicsLeft;
    row[AT.interest] = interest * perWord;
    return row;
  });
}

export function named(vector: Vector): Features {
  return Object.fromEntries(FEATURES.map((name, index) => [name, vector[index]])) as Features;
}

function doublings(count: number): number {
  return count === 0 ? 0 : Math.log2(1 + count);
}

function wholeDoublings(count: number): number {
  return count < DOUBLINGS.length ? (DOUBLINGS[count] as number) : doublings(count);
}

/** How many times the usual rate of response is doubled. Without impressions it is 0, whatever the engagement. */
function engagementRate({ engagements, impressions, clicks }: ScoredFacts): number {
  if (impressions === 0) return 0;
  const responses = Math.min(engagements + CLICK_WORTH * clicks, impressions);
  return Math.log2((responses / PRIOR_RATE + PRIOR_IMPRESSIONS) / (impressions + PRIOR_IMPRESSIONS));
}
