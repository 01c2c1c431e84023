/** What the read pipeline knows. Facts never change in place, so a request can hold them while the log moves on. */
import type { JsonBytes } from "./json-bytes.js";
import type { Position } from "./positions.js";

export interface Tenant {
  /** 0 for a tenant that holds nothing yet. */
  number: number;
  name: string;
}

export interface AccountFacts {
  number: number;
  id: string;
  private: boolean;
  open: boolean;
  erased: boolean;
  /** The account as a post's `author`. */
  json: JsonBytes;
}

export interface PostFacts {
  id: Position;
  /** Tells these facts from the last two billion that this process has had, of any post. */
  revision: number;
  author: number;
  /** `to`, without the author. */
  targets: readonly number[];
  type: string;
  hasMedia: boolean;
  deleted: boolean;
  replyTo: Position | null;
  /** For a reply, the thread's first post. */
  thread: Position | null;
  repostOf: Position | null;
  /** The fields that are the same for every viewer, as an object that stops where its author begins. */
  json: JsonBytes;
}

export const NO_TARGETS: readonly number[] = [];

let revision = 0;

export function nextRevision(): number {
  revision = (revision + 1) % 2 ** 31;
  return revision;
}

/** A viewer's place in the graph. Each list is sorted, for `holds`. */
export interface Relations {
  account: number;
  /** When its follows last changed, or its tenant last imported posts. */
  version: Position;
  /** The account itself and those that it follows. */
  sources: readonly number[];
  muted: readonly number[];
  /** Whom it blocks, and who blocks it. */
  blocked: readonly number[];
}

/** What a viewer has done to one post. */
export interface Mark {
  post: Position;
  reactions: readonly string[];
  repost: Position | null;
  hidden: boolean;
  /** The post's `viewer`, kept from when it was first presented. */
  json: JsonBytes | undefined;
}

export const UNMARKED: Mark = { post: 0n, reactions: [], repost: null, hidden: false, json: undefined };

/** A binary search of marks that are in the order of their posts, newest first. A Map is slow to hash a bigint. */
export function markOf(marks: readonly Mark[], post: Position): Mark {
  let low = 0;
  let high = marks.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    const mark = marks[middle] as Mark;
    if (mark.post < post) high = middle;
    else if (mark.post === post) return mark;
    else low = middle + 1;
  }
  return UNMARKED;
}

/** A post with all that is needed to judge and present it. A link is undefined where its facts are missing. */
export interface Entry {
  post: PostFacts;
  author: AccountFacts;
  to: readonly AccountFacts[];
  original?: Entry | undefined;
  thread?: Entry | undefined;
  mark: Mark;
}

/** A binary search. Sorted arrays take a quarter of the memory of Sets, and there is one for every active reader. */
export function holds(sorted: readonly number[], value: number): boolean {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low < sorted.length && sorted[low] === value;
}
