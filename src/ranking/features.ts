/** The features of a viewer's candidates. Serving, training and evaluation all call this one function. */
import type { FeatureName } from "../contract/ranking-routes.js";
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

/** The fields are in the order of `FEATURES`, which lets scorers read them as a row of numbers. */
export type Features = Record<FeatureName, number>;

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
export function featuresOf(posts: ScoredFacts[], taste: Taste, nowMs: number): Features[] {
  const lastActiveMs = taste.actionTimesMs[0] ?? 0;
  const affinityLeft = decay(nowMs - lastActiveMs, AFFINITY_HALF_LIFE_MS);
  const topicsLeft = decay(nowMs - lastActiveMs, TOPIC_HALF_LIFE_MS);
  const postsBy = new Map<number, number>();
  for (const { content } of posts) postsBy.set(content.author, (postsBy.get(content.author) ?? 0) + 1);
  let actionsSince = 0;

  return posts.map((post, position) => {
    const { createdMs, content, activity } = post;
    const age = logMinutes(nowMs - createdMs);
    while ((taste.actionTimesMs[actionsSince] ?? 0) > createdMs) actionsSince++;

    let momentum = 0;
    let sinceLastActive = 0;
    let familiar = 0;
    for (const { account, atMs } of activity.recent) {
      momentum += decay(nowMs - atMs, MOMENTUM_HALF_LIFE_MS);
      if (atMs > lastActiveMs) sinceLastActive++;
      if (taste.affinity.has(account)) familiar++;
    }

    let topic = 0;
    let interest = 0;
    for (const word of content.words) {
      topic += taste.topics[word] as number;
      interest += taste.interests[word] as number;
    }
    // The viewer's own post would match itself.
    const perWord =
      content.author === taste.viewer ? 0 : 1 / FULL_WEIGHT / Math.max(FEWEST_WORDS, content.words.length);

    return {
      recency: decay(nowMs - createdMs, RECENCY_HALF_LIFE_MS),
      age,
      position: doublings(position),
      engagement: doublings(post.engagements),
      engagementRate: engagementRate(post),
      momentum: doublings(momentum),
      silence: activity.recent[0] ? Math.min(age, logMinutes(nowMs - activity.recent[0].atMs)) : age,
      unread: actionsSince === 0 ? 1 : 0,
      unreadAge: actionsSince === 0 ? age : 0,
      revived: actionsSince === 0 ? 0 : doublings(sinceLastActive),
      passedOver: doublings(actionsSince),
      habit: taste.lateness * (Math.min(age, HABIT_AGE) - USUAL_AGE),
      affinity: doublings(affinityLeft * (taste.affinity.get(content.author) ?? 0)),
      hides: doublings(affinityLeft * (taste.hides.get(content.author) ?? 0)),
      company: familiar / (activity.recent.length + 1),
      crowding: doublings((postsBy.get(content.author) as number) - 1),
      type: taste.typeShares.get(content.type) ?? taste.unknownTypeShare,
      media: content.hasMedia ? taste.mediaShare : 1 - taste.mediaShare,
      topic: topic * perWord * topicsLeft,
      interest: interest * perWord,
    };
  });
}

function doublings(count: number): number {
  return count === 0 ? 0 : Math.log2(1 + count);
}

/** How many times the usual rate of response is doubled. Without impressions it is 0, whatever the engagement. */
function engagementRate({ engagements, activity: { impressions, clicks } }: ScoredFacts): number {
  if (impressions === 0) return 0;
  const responses = Math.min(engagements + CLICK_WORTH * clicks, impressions);
  return Math.log2((responses / PRIOR_RATE + PRIOR_IMPRESSIONS) / (impressions + PRIOR_IMPRESSIONS));
}
