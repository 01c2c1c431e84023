/** What clients did and saw. Times are ticks of one counter, so they give only the order of events. */

export const NEVER = Number.POSITIVE_INFINITY;

export interface Span {
  began: number;
  ended: number;
}

/** One thing that is true or false, and is false at first. */
export type Fact =
  `posted ${string}` | `deleted ${string}` | `${string} follows ${string}` | `${string} blocks ${string}`;

/** A request with all its retries. */
export interface Write {
  sets: Partial<Record<Fact, boolean>>;
  began: number;
  acknowledged: number;
  /** From then on it can't take effect. An attempt that got a 503 or no answer may still do so at any time. */
  settled: number;
}

export interface Post {
  key: string;
  author: string;
  sources: string[];
  /** As acknowledged. */
  id?: bigint;
}

export interface Page extends Span {
  items: { id: bigint; key: string }[];
}

export interface Walk {
  /** The viewer of a home feed, or the source of a profile feed. */
  account: string;
  feed: "home" | "profile";
  since: bigint;
  head: bigint;
  pages: Page[];
  reachedEnd: boolean;
}

export interface Restore extends Span {
  backup: Span;
}

export interface History {
  posts: Post[];
  writes: Write[];
  walks: Walk[];
  restores: Restore[];
}
