/** What a viewer's newest actions say about them. It does not depend on the present time, so it can be cached. */
import { type Action, type ActionKind, DAY_MS, WORD_BUCKETS } from "./facts.js";

export interface Taste {
  viewer: number;
  /** Newest first. Whatever decays is stored as it stood at the first of these. */
  actionTimesMs: number[];
  affinity: Map<number, number>;
  hides: Map<number, number>;
  /** Those of `affinity` that the viewer follows. Scores can be read, and who else engaged may be a secret. */
  company: Set<number>;
  /** Of the posts that the viewer chose, the share of each type, and the share with media. */
  typeShares: Map<string, number>;
  unknownTypeShare: number;
  mediaShare: number;
  /** How old posts usually are when the viewer chooses them, as a `logMinutes`, less `USUAL_AGE`. */
  lateness: number;
  /** For each bucket of words, out of `FULL_WEIGHT`: how telling it is, and that again with decay. */
  interests: Uint8Array;
  topics: Uint8Array;
}

export const AFFINITY_HALF_LIFE_MS = 60 * DAY_MS;
export const TOPIC_HALF_LIFE_MS = 2 * DAY_MS;
export const FULL_WEIGHT = 255;
/** About four hours, as a `logMinutes`. */
export const USUAL_AGE = 8;

const MAX_AGE = logMinutes(7 * DAY_MS);
const AFFINITY: Partial<Record<ActionKind, number>> = { reaction: 1, reply: 2, repost: 2, click: 0.3, visit: 0.5 };
/** Each action counts this much less towards types and media than the one after it. */
const FADE = 0.98;
/** Shares start from this many imagined choices, evenly split, so that one action doesn't settle them. */
const PRIOR_CHOICES = 2;

export function logMinutes(durationMs: number): number {
  return Math.log2(1 + Math.max(0, durationMs) / 60_000);
}

export function decay(elapsedMs: number, halfLifeMs: number): number {
  return Math.exp((-Math.LN2 * Math.max(0, elapsedMs)) / halfLifeMs);
}

/** `actions` are newest first. */
export function tasteOf(viewer: number, actions: Action[], follows: (account: number) => boolean): Taste {
  const lastMs = actions[0]?.atMs ?? 0;
  const affinity = new Map<number, number>();
  const hides = new Map<number, number>();
  const types = new Map<string, number>();
  let choices = PRIOR_CHOICES;
  let withMedia = PRIOR_CHOICES / 2;
  let lateness = 0;
  let weight = 1;

  for (const { kind, atMs, target, post } of actions) {
    if (target === viewer) continue;
    const left = decay(lastMs - atMs, AFFINITY_HALF_LIFE_MS);
    if (kind === "hide") add(hides, target, left);
    else add(affinity, target, left * (AFFINITY[kind] ?? 0));
    if (kind === "hide" || !post) continue;

    add(types, post.type, weight);
    if (post.hasMedia) withMedia += weight;
    lateness += weight * (Math.min(logMinutes(atMs - post.createdMs), MAX_AGE) - USUAL_AGE);
    choices += weight;
    weight *= FADE;
  }

  return {
    viewer,
    actionTimesMs: actions.map(({ atMs }) => atMs),
    affinity,
    hides,
    company: new Set(affinity.keys().filter(follows)),
    typeShares: new Map(types.entries().map(([type, count]) => [type, (count + PRIOR_CHOICES / 2) / choices])),
    unknownTypeShare: PRIOR_CHOICES / 2 / choices,
    mediaShare: withMedia / choices,
    lateness: lateness / choices,
    ...wordsOf(actions, lastMs),
  };
}

/** A word that turns up in many of the viewer's posts says little about any one, which stands in for a stop list. */
function wordsOf(actions: Action[], lastMs: number): Pick<Taste, "interests" | "topics"> {
  const uses = new Uint16Array(WORD_BUCKETS);
  const interests = new Uint8Array(WORD_BUCKETS);
  const topics = new Uint8Array(WORD_BUCKETS);
  for (const { kind, atMs, post } of actions.toReversed()) {
    if (kind === "hide" || !post) continue;
    const left = decay(lastMs - atMs, TOPIC_HALF_LIFE_MS);
    for (let at = 0; at < post.words.length; at++) {
      const word = post.words.charCodeAt(at);
      const count = (uses[word] as number) + 1;
      uses[word] = count;
      interests[word] = FULL_WEIGHT / Math.sqrt(count);
      topics[word] = (FULL_WEIGHT * left) / Math.sqrt(count);
    }
  }
  return { interests, topics };
}

function add<Key>(sums: Map<Key, number>, key: Key, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount);
}
