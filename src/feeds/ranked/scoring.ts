/** The second stage: features for each candidate, and a scorer's verdict on them. */
import type { Post, Ranking } from "../../contract/schemas.js";
import type { Actor } from "../../core/caller.js";
import type { Entry } from "../../core/facts.js";
import { parse } from "../../core/json-bytes.js";
import { newestFirst, timeMsOf } from "../../core/positions.js";
import { presentPost } from "../../core/present.js";
import type { Placeable } from "../../ranking/diversity.js";
import type { ScoredFacts } from "../../ranking/facts.js";
import { type Features, featuresOf } from "../../ranking/features.js";
import type { Candidate, Score, Scorer } from "../../ranking/scorers.js";
import { type Choice, isSeen } from "./candidates.js";
import type { Outlook } from "./knowledge.js";

export interface Scored extends Choice, Placeable {
  explain: Ranking["explain"];
}

class PostCandidate implements Candidate {
  readonly #choice: Choice;
  #post: Post | undefined;

  constructor(
    readonly features: Features,
    choice: Choice,
  ) {
    this.#choice = choice;
  }

  get post(): Post {
    this.#post ??= parse<Post>(presentPost(this.#choice.entry, { reason: this.#choice.reason }));
    return this.#post;
  }
}

/** Gives the choices newest first. */
export async function scoreChoices(
  scorer: Scorer,
  actor: Actor,
  outlook: Outlook,
  unsorted: Choice[],
  explain: boolean,
): Promise<Scored[]> {
  if (unsorted.length === 0) return [];
  const choices = unsorted.toSorted((a, b) => newestFirst(a.entry.post.id, b.entry.post.id));
  const subjects = await outlook.factsOf(choices.map(({ entry }) => (entry.original ?? entry).post));
  const facts = choices.map(({ entry }, index) => asShown(entry, subjects[index] as ScoredFacts));
  const candidates = featuresOf(facts, outlook.viewer.taste, Date.now()).map(
    (features, index) => new PostCandidate(features, choices[index] as Choice),
  );
  const scores = await scorer.score(candidates, { tenant: actor.tenant.name, viewer: actor.account.id, explain });

  return choices.map(({ entry, reason }, index) => {
    const given = scores[index] as Score;
    const score = typeof given === "number" ? given : given.score;
    return {
      entry,
      reason,
      score,
      explain: explain ? { score, parts: typeof given === "number" ? {} : given.parts } : undefined,
      author: entry.author.number,
      type: entry.post.type,
      seen: isSeen(outlook, entry),
      recommended: reason !== undefined,
    };
  });
}

/** A repost has its own time and author, and its original's content and engagement. */
function asShown({ post }: Entry, subject: ScoredFacts): ScoredFacts {
  if (post.repostOf === null) return subject;
  return { ...subject, createdMs: timeMsOf(post.id), content: { ...subject.content, author: post.author } };
}
