import type { Post, Ranking } from "../../contract/schemas.js";
import { type Entry, type PostFacts, UNMARKED } from "../../core/facts.js";
import { parse } from "../../core/json-bytes.js";
import { type Position, timeMsOf } from "../../core/positions.js";
import { presentPost } from "../../core/present.js";
import type { Placeable } from "../../ranking/diversity.js";
import { type ScoredFacts, scoredFacts } from "../../ranking/facts.js";
import { type Features, named, type Vector } from "../../ranking/features.js";
import type { Candidate } from "../../ranking/scorers.js";
import type { Outlook } from "./knowledge.js";
import type { Reason } from "./walk.js";

/** A post that the viewer may see, on its way to a page. */
export interface Item {
  entry: Entry;
  reason?: Reason | undefined;
  explain?: Ranking["explain"];
}

const NO_VECTOR: Vector = [];

/** One candidate through every stage. It copies what they need at once, while the entry is in the processor's cache. */
export class Nominee implements Item, Candidate, Placeable {
  readonly entry: Entry;
  readonly id: Position;
  readonly author: number;
  readonly reason: Reason | undefined;
  readonly recommended: boolean;
  readonly seen: boolean;
  facts: ScoredFacts | undefined;
  type = "";
  vector = NO_VECTOR;
  score = Number.NaN;
  explain: Ranking["explain"];
  #features: Features | undefined;
  #post: Post | undefined;

  constructor(outlook: Outlook, entry: Entry, reason?: Reason) {
    const { post, mark } = entry.original ?? entry;
    const { seen } = outlook.viewer;
    this.entry = entry;
    this.id = entry.post.id;
    this.author = entry.post.author;
    this.reason = reason;
    this.recommended = reason !== undefined;
    this.seen = mark !== UNMARKED || (seen.size > 0 && seen.has(post.id));
    const facts = outlook.cached(post);
    if (facts) this.learn(facts);
  }

  /** The post that it shows: itself, or its original. */
  get subject(): PostFacts {
    return (this.entry.original ?? this.entry).post;
  }

  get features(): Features {
    this.#features ??= named(this.vector);
    return this.#features;
  }

  get post(): Post {
    this.#post ??= parse<Post>(presentPost(this.entry, { reason: this.reason }));
    return this.#post;
  }

  /** For a scorer that sends its candidates to another service. */
  toJSON(): Pick<Candidate, "features" | "post"> {
    return { features: this.features, post: this.post };
  }

  /** Takes the facts of its subject. A repost has its own time and author, and its original's content and engagement. */
  learn(facts: ScoredFacts): void {
    const { original, post } = this.entry;
    this.type = original ? post.type : facts.type;
    this.facts = original
      ? scoredFacts({ ...facts, createdMs: timeMsOf(post.id), author: post.author }, facts.engagements, facts)
      : facts;
  }
}
