/** The scorer's interface, and the two that come with Fanline. Both are sums with one part for each feature. */
import { FEATURES, type FeatureName } from "../contract/ranking-routes.js";
import type { Features } from "./features.js";

export interface Candidate {
  features: Features;
}

/** One number for each candidate, in order; higher is better. With `parts`, `explain=true` shows them. */
export type Score = number | { score: number; parts: Record<string, number> };

export interface Scorer<Item = Candidate, Context = { explain: boolean }> {
  score(candidates: Item[], context: Context): Score[] | Promise<Score[]>;
}

/** A scorer that needs nothing but features, and so can be replayed over history. */
export interface AdditiveScorer extends Scorer {
  total(features: Features): number;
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

/** A line through the points (`knots[i]`, `heights[i]`), level beyond its ends. Knots ascend. */
export interface Curve {
  knots: number[];
  heights: number[];
}

/** A feature that never varied in training has no curve, and keeps its weight in the formula. */
export type Model = Partial<Record<FeatureName, Curve>>;

export function formulaScorer(weights: Weights): AdditiveScorer {
  return learnedScorer({}, weights);
}

export function learnedScorer(model: Model, weights: Weights): AdditiveScorer {
  const curves = FEATURES.map((name) => model[name]);
  const slopes = FEATURES.map((name) => weights[name]);

  function part(index: number, value: number): number {
    const curve = curves[index];
    return curve ? heightAt(curve.heights, placeAmong(curve.knots, value)) : value * (slopes[index] as number);
  }

  function total(features: Features): number {
    let sum = 0;
    let index = 0;
    for (const name in features) sum += part(index++, features[name as FeatureName]);
    return sum;
  }

  function explained(features: Features): Score {
    const parts = Object.fromEntries(FEATURES.map((name, index) => [name, part(index, features[name])]));
    return { score: total(features), parts };
  }

  return {
    total,
    score: (candidates, { explain }) => candidates.map(({ features }) => (explain ? explained : total)(features)),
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
