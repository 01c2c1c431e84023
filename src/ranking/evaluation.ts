/** Trains on the first four fifths of a history, and measures four orders on the last fifth. */
import type { RankingEvaluation } from "../contract/ranking-routes.js";
import { HOUR_MS } from "./facts.js";
import { eventsOf, type History, type Query, replay } from "./replay.js";
import { formulaScorer, learnedScorer, type Model, type Weights } from "./scorers.js";
import { train } from "./training.js";

export interface Trial extends RankingEvaluation {
  model: Model;
}

type Order = (candidate: Query["candidates"][number]) => number;

const TRAINING_SHARE = 0.8;
/** Training takes only the newest events before the cut. */
const MAX_TRAINING_EVENTS = 250_000;
/** These bound the time of a trial, and the memory of its training. */
const TRAINING_CANDIDATES = 3_000_000;
const MEASURED_CANDIDATES = 25_000_000;
const TOP = 10;

export function runTrial(history: History, weights: Weights): Trial {
  const events = eventsOf(history);
  const cutMs = events[Math.floor(TRAINING_SHARE * events.length)]?.atMs ?? 0;
  const earlier = events.filter(({ atMs }) => atMs < cutMs);
  const model = train(replay(history, earlier.slice(-MAX_TRAINING_EVENTS), TRAINING_CANDIDATES), weights);

  const formula = formulaScorer(weights);
  const learned = learnedScorer(model, weights);
  const ndcg = { latest: 0, hot: 0, formula: 0, learned: 0 };
  const orders = Object.entries<Order>({
    latest: ({ ageMs }) => -ageMs,
    hot: ({ ageMs, engagedAccounts }) => (1 + engagedAccounts) / (ageMs / HOUR_MS + 2) ** 1.5,
    formula: ({ vector }) => formula.total(vector),
    learned: ({ vector }) => learned.total(vector),
  }) as [keyof typeof ndcg, Order][];

  let queries = 0;
  for (const query of replay(history, events.slice(earlier.length), MEASURED_CANDIDATES)) {
    queries++;
    for (const [name, order] of orders) ndcg[name] += (gainOf(query, order) - ndcg[name]) / queries;
  }
  return { queries, ndcg, model };
}

/** nDCG with one relevant post. Ties go to the newer. */
function gainOf({ candidates, chosen }: Query, order: Order): number {
  const scores = candidates.map(order);
  const own = scores[chosen] as number;
  const ahead = scores.filter((score, index) => score > own || (score === own && index < chosen)).length;
  return ahead < TOP ? 1 / Math.log2(ahead + 2) : 0;
}
