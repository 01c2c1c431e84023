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
/** Stands for the account of a reply or repost that has a `to`. */
export const NOBODY = 0;

const NONE: readonly number[] = [];
const KEPT_WORDS = 10;
/** Short words are mostly grammar. Scripts without spaces are taken two characters at a time. */
const WORD = /[\p{sc=Han}\p{sc=Katakana}]{2}|[\p{L}\p{N}\p{M}]{4,}/gu;

export interface Content {
  createdMs: number;
  author: number;
  type: string;
  hasMedia: boolean;
  /** The buckets of its longest words, one in each character. */
  words: string;
}

export interface Activity {
  /** The time and then the account of each of its newest reactions, direct replies and reposts, newest first. */
  recent: readonly number[];
  /** Each counts an account once. */
  impressions: number;
  clicks: number;
}

/** It is flat because a page reads hundreds of these, and following pointers would be most of the cost. */
export interface ScoredFacts extends Content, Activity {
  engagements: number;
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
  post: Content | undefined;
}

export function isEngagement(kind: string): boolean {
  return kind === "reaction" || kind === "reply" || kind === "repost";
}

export type ContentFields = [author: number, type: string, hasMedia: boolean, text: string];

export function contentOf(createdMs: number, ...[author, type, hasMedia, text]: ContentFields): Content {
  const words = [...new Set(text.slice(0, READ_CHARACTERS).toLowerCase().match(WORD))].sort(
    (a, b) => b.length - a.length,
  );
  return { createdMs, author, type, hasMedia, words: String.fromCharCode(...words.slice(0, KEPT_WORDS).map(bucketOf)) };
}

/** Makes every `ScoredFacts`, so that they share one shape. */
export function scoredFacts(
  content: Content,
  engagements: number,
  { recent, impressions, clicks }: Activity,
): ScoredFacts {
  const { createdMs, author, type, hasMedia, words } = content;
  return {
    createdMs,
    author,
    type,
    hasMedia,
    words,
    engagements,
    recent: recent.length === 0 ? NONE : recent,
    impressions,
    clicks,
  };
}

/** FNV-1a. */
function bucketOf(word: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < word.length; index++) hash = Math.imul(hash ^ word.charCodeAt(index), 0x01000193);
  return (hash >>> 8) % WORD_BUCKETS;
}
