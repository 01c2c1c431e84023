/**
 * All that a feature may know. Serving loads these facts from PostgreSQL, and training rebuilds them as they stood at
 * each past moment. Every list is bounded, so a viral post or a busy viewer costs no more than any other.
 */

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** How many of a post's newest engagements are known one by one. */
export const RECENT_ENGAGEMENTS = 8;
/** How many of a viewer's newest actions make their taste. */
export const RECENT_ACTIONS = 200;
/** How much of a text is read. */
export const READ_CHARACTERS = 400;
export const WORD_BUCKETS = 4096;

const KEPT_WORDS = 10;
/** Short words are mostly grammar. Scripts without spaces are taken two characters at a time. */
const WORD = /[\p{sc=Han}\p{sc=Katakana}]{2}|[\p{L}\p{N}\p{M}]{4,}/gu;

export interface Content {
  author: number;
  type: string;
  hasMedia: boolean;
  /** The buckets of its longest words. */
  words: number[];
}

/** A reaction, a direct reply or a repost. */
export interface Engagement {
  account: number;
  atMs: number;
}

export interface Activity {
  /** Newest first. */
  recent: Engagement[];
  /** Each counts an account once. */
  impressions: number;
  clicks: number;
}

export interface ScoredFacts {
  createdMs: number;
  content: Content;
  engagements: number;
  activity: Activity;
}

/** Actions of one millisecond are ordered by this list, so that serving and training keep the same ones. */
export const ACTION_KINDS = ["post", "reaction", "reply", "repost", "click", "visit", "hide"] as const;
export type ActionKind = (typeof ACTION_KINDS)[number];

export interface Action {
  kind: ActionKind;
  atMs: number;
  /** The account that was visited, or the author of the post. */
  target: number;
  /** The post that was written or acted on; a visit has none. */
  post: Pick<ScoredFacts, "createdMs" | "content"> | undefined;
}

export function isEngagement(kind: string): boolean {
  return kind === "reaction" || kind === "reply" || kind === "repost";
}

export function contentOf(author: number, type: string, hasMedia: boolean, text: string): Content {
  const words = [...new Set(text.slice(0, READ_CHARACTERS).toLowerCase().match(WORD))].sort(
    (a, b) => b.length - a.length,
  );
  return { author, type, hasMedia, words: words.slice(0, KEPT_WORDS).map(bucketOf) };
}

/** FNV-1a. */
function bucketOf(word: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < word.length; index++) hash = Math.imul(hash ^ word.charCodeAt(index), 0x01000193);
  return (hash >>> 8) % WORD_BUCKETS;
}
