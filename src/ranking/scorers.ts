/** The scorer's interface, and the two that come with Fanline. Both are sums with one part for each feature. */
import { FEATURES, type FeatureName } from "../contract/ranking-routes.js";
import type { Post } from "../contract/schemas.js";
import { type Features, named, type Vector } from "./features.js";

/** A post that the viewer may see. */
export interface Candidate {
  readonly features: Features;
  /** The same numbers in the same order, and much cheaper to read. */
  readonly vector: Vector;
  /** As the API would give it. It is parsed when first read. */
  readonly post: Post;
}

export interface ScoringContext {
  tenant: string;
  viewer: string;
  /** The caller would like each score's `parts`. */
  explain: boolean;
  /** Aborts when the time budget is spent. */
  signal?: AbortSignal;
}

/** Higher is better. */
export type Score = number | { score: number; parts: Record<string, number> };

export interface Scorer {
  /** Gives a finite score for each candidate, in order. */
  score(candidates: Candidate[], context: ScoringContext): Score[] | Promise<Score[]>;
  /** How long `score` may take before the feed goes on without it. By default 200. */
  budgetMs?: number;
}

/** A scorer that needs nothing but features, and so can be replayed over history. */
export interface AdditiveScorer extends Scorer {
  total(vector: Vector): number;
}

export type Weights = Record<FeatureName, number>;

/** A score reads as the logarithm of the odds of engaging. Features left at 0 are too local to guess without data. */
export const DEFAULT_WEIGHTS: Weights = {
  recency: 1,
  age: -0.15,
  position: 0,
  engagement: 0.2,
  engagementRate: 0.4,
  momentum: 0.3,
  silence: -0.15,
  unread: 0.3,
  unreadAge: 0,
  revived: 0,
  passedOver: -0.3,
  habit: 0,
  affinity: 0.4,
  hides: -1,
  company: 0.2,
  crowding: 0,
  type: 2.5,
  media: 1,
  topic: 2,
  interest: 0,
};

/** A line through the points (`knots[i]`, `heights[i]`). Knots ascend. */
export interface Curve {
  knots: number[];
  heights: number[];
}

/** Where training met no values, beyond a curve's ends or for a feature that never varied, the formula's weight holds. */
export type Model = Partial<Record<FeatureName, Curve>>;

export function formulaScorer(weights: Partial<Weights> = {}): AdditiveScorer {
  return learnedScorer({}, { ...DEFAULT_WEIGHTS, ...weights });
}

export function learnedScorer(model: Model, weights: Weights): AdditiveScorer {
  const curves = FEATURES.map((name) => model[name]);
  const slopes = FEATURES.map((name) => weights[name]);

  function part(index: number, value: number): number {
    const curve = curves[index];
    const slope = slopes[index] as number;
    if (!curve) return slope * value;
    const { knots, heights } = curve;
    const known = Math.min(Math.max(value, knots[0] as number), knots[knots.length - 1] as number);
    return heightAt(heights, placeAmong(knots, known)) + slope * (value - known);
  }

  function total(vector: Vector): number {
    let sum = 0;
    for (let index = 0; index < vector.length; index++) sum += part(index, vector[index] as number);
    return sum;
  }

  function explained(vector: Vector): Score {
    return { score: total(vector), parts: named(vector.map((value, index) => part(index, value))) };
  }

  return {
    total,
    score: (candidates, { explain }) => candidates.map(({ vector }) => (explain ? explained(vector) : total(vector))),
  };
}

/** The index of the knot below `value`, plus how far it is towards the next. */
export function placeAmong(knots: number[], value: number): number {
  let below = knots[0] as number;
  if (value <= below) return 0;
  for (let index = 1; index < knots.length; index++) {
    const above = knots[index] as number;
    if (value < above) return index - 1 + (value - below) / (above - below);
    below = above;
  }
  return knots.length - 1;
}

export function heightAt(heights: ArrayLike<number>, place: number): number {
  const index = Math.floor(place);
  const height = heights[index] as number;
  return place === index ? height : height + (place - index) * ((heights[index + 1] as number) - height);
}
