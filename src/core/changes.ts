/**
 * What the log says. A change names what changed and never carries content, so the log can't leak.
 * Tenants and accounts are their numbers, and post ids are strings. During an upgrade two releases share the log, and
 * the older ignores a kind that it doesn't know.
 */
export type Change =
  /** A live post reached one of its sources. Replies, which are in no feed, have none. In id order. */
  | [kind: "published", tenant: number, post: string, source: number, followers: number, pulled: boolean]
  /** These posts were edited or deleted, or their counts were rewritten. */
  | [kind: "posts", tenant: number, posts: string[]]
  /** One of a post's counts has this new value. */
  | [kind: "count", tenant: number, post: string, counter: string, value: number]
  /** These accounts were updated or erased. */
  | [kind: "accounts", accounts: number[]]
  /** These accounts' follows or mutes changed, or a block by them or of them. */
  | [kind: "relations", accounts: number[]]
  /** These accounts gave a post this reaction, or took it back. */
  | [kind: "reacted", accounts: number[], post: string, reaction: string, given: boolean]
  /** These accounts' reposts or hidden posts changed, or their reactions were rewritten. */
  | [kind: "marks", accounts: number[]]
  /** Posts were put into this tenant's past, inside ranges that its timelines claim to be complete for. */
  | [kind: "imported", tenant: number]
  /** This tenant's ranking settings or model changed. */
  | [kind: "ranking", tenant: number]
  /** This tenant was erased. */
  | [kind: "tenant", name: string];

/** The counters of a post that are not reactions. No reaction's kind contains a colon. */
export const REPLIES = ":replies";
export const REPOSTS = ":reposts";
