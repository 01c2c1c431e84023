/** Who may see what. These are the only such rules: they are applied on every read, and missing facts hide a post. */
import { type AccountFacts, type Entry, holds, type Relations } from "./facts.js";

/** Undefined for a guest, who sees what is public. */
export type Viewer = Relations | undefined;

export type Unseen = "missing" | "deleted" | "erased" | "blocked" | "private";
export type LeftOut = Unseen | "reply" | "not-followed" | "muted" | "hidden";

export function maySee(viewer: Viewer, entry: Entry | undefined): entry is Entry {
  return whyUnseen(viewer, entry) === undefined;
}

export function whyUnseen(viewer: Viewer, entry: Entry | undefined): Unseen | undefined {
  if (!entry) return "missing";
  const { post, author, to } = entry;
  if (post.deleted) return "deleted";
  if (author.erased) return "erased";
  if (isBlocked(viewer, author.number)) return "blocked";
  if (isClosedTo(viewer, author)) return "private";
  for (const target of to) if (isClosedTo(viewer, target)) return "private";
  if (post.repostOf !== null) return whyUnseen(viewer, entry.original);
  if (post.thread !== null) return whyUnseen(viewer, entry.thread);
  return undefined;
}

/** Why a post is not in the viewer's home feed, before type filters and the collapsing of reposts. */
export function whyNotHome(viewer: Relations, entry: Entry | undefined): LeftOut | undefined {
  if (!maySee(viewer, entry)) return whyUnseen(viewer, entry);
  if (entry.post.replyTo !== null) return "reply";
  if (!listensTo(viewer, entry.author) && !entry.to.some((target) => listensTo(viewer, target))) return "not-followed";
  return whyUnwanted(viewer, entry);
}

/** What the viewer has asked not to be shown, of the posts that they may see. */
export function whyUnwanted(viewer: Relations, entry: Entry): "muted" | "hidden" | undefined {
  if (holds(viewer.muted, entry.author.number)) return "muted";
  if (entry.mark.hidden) return "hidden";
  return entry.original && whyUnwanted(viewer, entry.original);
}

export function isBlocked(viewer: Viewer, account: number): boolean {
  return viewer !== undefined && holds(viewer.blocked, account);
}

/** True when the account is private, and the viewer neither is it nor follows it. */
export function isClosedTo(viewer: Viewer, account: Pick<AccountFacts, "number" | "private" | "erased">): boolean {
  return account.private && !(viewer && !account.erased && holds(viewer.sources, account.number));
}

function listensTo(viewer: Relations, source: AccountFacts): boolean {
  return !source.erased && holds(viewer.sources, source.number) && !holds(viewer.muted, source.number);
}
