/**
 * Plays a tenant's history forward, and stops at each event to ask what the viewer could have chosen.
 *
 * No feature can see the future: facts are built only from the steps already played, and every question of a
 * millisecond is asked before any step of that millisecond is played.
 */
import {
  type Action,
  type ActionKind,
  type Content,
  HOUR_MS,
  isEngagement,
  NOBODY,
  RECENT_ACTIONS,
  RECENT_ENGAGEMENTS,
  type ScoredFacts,
  scoredFacts,
} from "./facts.js";
import { featuresOf, type Vector } from "./features.js";
import { tasteOf } from "./taste.js";

export interface PastPost {
  content: Content;
  /** Empty for a reply, which is in no feed. */
  sources: number[];
}

export interface Step {
  kind: ActionKind | "impression" | "follow";
  atMs: number;
  account: number;
  /** An account for a follow or a visit; otherwise an index into the history's posts. */
  subject: number;
  /** A reply or repost that has a `to`. */
  addressed?: boolean;
}

export interface History {
  /** In the order of their ids. Reposts are steps, since engaging with one acts on its original. */
  posts: PastPost[];
  /** Oldest first. */
  steps: Step[];
}

export interface Query {
  /** Newest first. */
  candidates: { vector: Vector; ageMs: number; engagedAccounts: number }[];
  /** The index of the candidate that the viewer engaged with. */
  chosen: number;
}

interface PostState extends ScoredFacts {
  index: number;
  engaged: Set<number> | undefined;
}

const WINDOW_MS = 48 * HOUR_MS;
/** The share of a budget that may be spent ahead of pace, so that a busy start doesn't thin out what would fit. */
const HEAD_START = 0.1;

/** An event is an account's first engagement with someone else's post. */
export function eventsOf({ posts, steps }: History): Step[] {
  const met = new Set<string>();
  return steps.filter(({ kind, account, subject }) => {
    if (!isEngagement(kind) || posts[subject]?.content.author === account) return false;
    const pair = `${account} ${subject}`;
    return !met.has(pair) && met.add(pair);
  });
}

/**
 * Gives a query for each of `events`, which are oldest first, whose post was among the viewer's candidates. If those
 * would have more than about `maxCandidates` between them, it gives a sample that is spread evenly over the events.
 */
export function* replay({ posts, steps }: History, events: Step[], maxCandidates = Infinity): Generator<Query> {
  const states: PostState[] = posts.map(({ content }, index) =>
    Object.assign(scoredFacts(content, 0, { recent: [], impressions: 0, clicks: 0 }), { index, engaged: undefined }),
  );
  const follows = new Map<number, Set<number>>();
  const actions = new Map<number, Action[]>();
  /** The posts of each source that has any in the window, oldest first. */
  const published = new Map<number, PostState[]>();

  function play(step: Step): void {
    const { kind, atMs, account, subject } = step;
    if (kind === "follow") follows.getOrInsertComputed(account, () => new Set()).add(subject);
    else if (kind === "visit") actions.getOrInsert(account, []).push({ kind, atMs, target: subject, post: undefined });
    else if (kind === "impression") (states[subject] as PostState).impressions++;
    else act(step, kind, states[subject] as PostState);
  }

  function act({ account, atMs, addressed }: Step, kind: ActionKind, post: PostState): void {
    actions.getOrInsert(account, []).push({ kind, atMs, target: post.author, post });
    if (kind === "click") post.clicks++;
    if (kind === "post")
      for (const source of (posts[post.index] as PastPost).sources) published.getOrInsert(source, []).push(post);
    if (isEngagement(kind)) {
      post.engagements++;
      post.recent = [atMs, addressed ? NOBODY : account, ...post.recent].slice(0, 2 * RECENT_ENGAGEMENTS);
      if (account !== post.author) post.engaged = (post.engaged ?? new Set()).add(account);
    }
  }

  function candidatesOf(viewer: number, followed: Set<number>, fromMs: number): PostState[] {
    const found = new Set<PostState>();
    for (const source of followed.size < published.size ? followed : published.keys()) {
      const recent = published.get(source);
      if (!recent) continue;
      recent.splice(0, recent.findLastIndex(({ createdMs }) => createdMs < fromMs) + 1);
      if (recent.length === 0) published.delete(source);
      if (!followed.has(source)) continue;
      for (const post of recent) if (post.author !== viewer && !post.engaged?.has(viewer)) found.add(post);
    }
    return [...found].sort((a, b) => b.index - a.index);
  }

  let played = 0;
  let spent = 0;
  for (const [index, { atMs, account, subject }] of events.entries()) {
    if (spent > maxCandidates * (HEAD_START + index / events.length)) continue;
    for (let step = steps[played]; step && step.atMs < atMs; step = steps[++played]) play(step);

    const followed = follows.get(account);
    if (!followed || !posts[subject]?.sources.some((source) => followed.has(source))) continue;
    if ((states[subject] as PostState).createdMs < atMs - WINDOW_MS) continue;
    const found = candidatesOf(account, followed, atMs - WINDOW_MS);
    const chosen = found.indexOf(states[subject] as PostState);
    if (chosen < 0) continue;
    spent += found.length;

    const newest = (actions.get(account) ?? []).slice(-RECENT_ACTIONS).reverse();
    const taste = tasteOf(account, newest, (other) => followed.has(other));
    const candidates = featuresOf(found, taste, atMs).map((vector, place) => {
      const { createdMs, engaged } = found[place] as PostState;
      return { vector, ageMs: atMs - createdMs, engagedAccounts: engaged?.size ?? 0 };
    });
    yield { candidates, chosen };
  }
}
