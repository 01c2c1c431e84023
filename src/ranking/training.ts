/**
 * Fits one curve for each feature, so that the softmax of their sums predicts which candidate was chosen. The problem
 * is convex, and AdaGrad with averaging settles it in a few passes. The same queries always give the same model.
 */
import { FEATURES } from "../contract/ranking-routes.js";
import { seededRandom } from "./random.js";
import type { Query } from "./replay.js";
import { heightAt, type Model, placeAmong, type Weights } from "./scorers.js";

/** A row of features for each candidate, the chosen one first. */
type Example = Float32Array;

const WIDTH = FEATURES.length;
/** Knots stand at a feature's least value, and at these quantiles of the rest. */
const QUANTILES = [0.02, 0.2, 0.5, 0.8, 0.97, 1];
const KNOTS = QUANTILES.length + 1;
const KNOT_SAMPLE_EXAMPLES = 4000;
/** A query with more rivals than this is trained on a random sample of them. */
const MAX_RIVALS = 63;
const PASSES = 6;
const STEP = 0.2;
/** Keeps the first steps small, so that a height with little evidence stays near the formula's. */
const INITIAL_SQUARES = 4;

/** Starts from the formula, and moves away from it as far as the queries give reason to. */
export function train(queries: Iterable<Query>, weights: Weights): Model {
  const random = seededRandom(1);
  const examples: Example[] = [];
  for (const query of queries) if (query.candidates.length > 1) examples.push(exampleOf(query, random));
  shuffle(examples, random);

  const knots = FEATURES.map((_, feature) => knotsOf(examples.slice(0, KNOT_SAMPLE_EXAMPLES), feature));
  const start = new Float64Array(WIDTH * KNOTS);
  for (const [feature, name] of FEATURES.entries()) {
    const own = knots[feature] as number[];
    start.set(
      own.map((knot) => knot * weights[name]),
      feature * KNOTS,
    );
    // From here on, an example holds places among all the heights.
    for (const rows of examples) {
      for (let cell = feature; cell < rows.length; cell += WIDTH) {
        rows[cell] = feature * KNOTS + placeAmong(own, rows[cell] as number);
      }
    }
  }

  const heights = descend(examples, start);
  const model: Model = {};
  for (const [feature, name] of FEATURES.entries()) {
    const own = knots[feature] as number[];
    if (own.length > 1) model[name] = { knots: own, heights: own.map((_, at) => heights[feature * KNOTS + at] ?? 0) };
  }
  return model;
}

function exampleOf({ candidates, chosen }: Query, random: () => number): Example {
  const rivals = candidates.toSpliced(chosen, 1);
  if (rivals.length > MAX_RIVALS) shuffle(rivals, random);
  const kept = [...candidates.slice(chosen, chosen + 1), ...rivals.slice(0, MAX_RIVALS)];
  const rows = new Float32Array(kept.length * WIDTH);
  for (const [row, { vector }] of kept.entries()) rows.set(vector, row * WIDTH);
  return rows;
}

function shuffle(items: unknown[], random: () => number): void {
  for (let last = items.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    [items[last], items[other]] = [items[other], items[last]];
  }
}

function knotsOf(examples: Example[], feature: number): number[] {
  const column: number[] = [];
  for (const rows of examples) for (let cell = feature; cell < rows.length; cell += WIDTH) column.push(rows[cell] ?? 0);
  const values = Float32Array.from(column).sort();
  const least = values[0] ?? 0;
  const rest = values.filter((value) => value > least);
  return [...new Set([least, ...QUANTILES.map((share) => rest[Math.floor(share * (rest.length - 1))] ?? least)])];
}

function descend(examples: Example[], heights: Float64Array): Float64Array {
  const gradient = new Float64Array(heights.length);
  const squares = new Float64Array(heights.length).fill(INITIAL_SQUARES);
  const mean = heights.slice();
  let averaged = 0;
  for (let pass = 0; pass < PASSES; pass++) {
    for (const example of examples) {
      findGradient(example, heights, gradient);
      const share = pass < PASSES / 2 ? 0 : 1 / ++averaged;
      for (let at = 0; at < heights.length; at++) {
        const slope = gradient[at] as number;
        const square = (squares[at] as number) + slope * slope;
        const height = (heights[at] as number) - (STEP * slope) / Math.sqrt(square);
        squares[at] = square;
        heights[at] = height;
        mean[at] = (1 - share) * (mean[at] as number) + share * height;
      }
    }
  }
  return mean;
}

/** Of the negative log of the chance that the softmax gives to the first row. */
function findGradient(places: Example, heights: Float64Array, gradient: Float64Array): void {
  const scores: number[] = [];
  for (let start = 0; start < places.length; start += WIDTH) {
    let score = 0;
    for (let cell = start; cell < start + WIDTH; cell++) score += heightAt(heights, places[cell] as number);
    scores.push(score);
  }
  const best = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - best));
  const allOdds = odds.reduce((sum, one) => sum + one);

  gradient.fill(0);
  for (const [row, own] of odds.entries()) {
    const error = own / allOdds - (row === 0 ? 1 : 0);
    for (let cell = row * WIDTH; cell < (row + 1) * WIDTH; cell++) {
      const place = places[cell] as number;
      const below = Math.floor(place);
      gradient[below] = (gradient[below] as number) + error * (1 - place + below);
      if (place > below) gradient[below + 1] = (gradient[below + 1] as number) + error * (place - below);
    }
  }
}
