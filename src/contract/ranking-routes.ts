import Type, { type Static } from "typebox";
import { LIMITS } from "./limits.js";
import type { Route } from "./route.js";
import { Exact, Nullable, Signal, Time } from "./schemas.js";

/** What a post is scored on. */
export const FEATURES = [
  "recency",
  "age",
  "position",
  "engagement",
  "engagementRate",
  "momentum",
  "silence",
  "unread",
  "unreadAge",
  "revived",
  "passedOver",
  "habit",
  "affinity",
  "hides",
  "company",
  "crowding",
  "type",
  "media",
  "topic",
  "interest",
] as const;
export type FeatureName = (typeof FEATURES)[number];

/** With fewer held-out queries than this, beating the formula is as likely luck. */
export const LEAST_QUERIES = 30;

const MAX_WEIGHT = 1000;
const Weight = Type.Number({ minimum: -MAX_WEIGHT, maximum: MAX_WEIGHT });

function forEachFeature<Schema>(schema: Schema): Record<FeatureName, Schema> {
  return Object.fromEntries(FEATURES.map((name) => [name, schema])) as Record<FeatureName, Schema>;
}

export type RankingEvaluation = Static<typeof RankingEvaluation>;
export const RankingEvaluation = Type.Object({
  queries: Type.Integer(),
  ndcg: Type.Object(
    { latest: Type.Number(), hot: Type.Number(), formula: Type.Number(), learned: Type.Number() },
    { description: "Mean nDCG@10 on held-out time; 0 without queries." },
  ),
});

export type RankingTraining = Static<typeof RankingTraining>;
export const RankingTraining = Type.Object({
  version: Type.Integer(),
  accepted: Type.Boolean({ description: "It beat the formula on enough held-out queries, and is put to use." }),
  ...RankingEvaluation.properties,
});

const recommendations = Type.Boolean({ description: "Add public posts from outside the follow graph." });
const learned = Type.Boolean({ description: "Use the newest accepted model, if there is one." });

export type RankingInput = Static<typeof RankingInput>;
export const RankingInput = Exact({
  recommendations: Type.Optional(recommendations),
  learned: Type.Optional(learned),
  weights: Type.Optional(
    Exact(forEachFeature(Type.Optional(Type.Unsafe<number | null>({ ...Weight, type: ["number", "null"] })))),
  ),
});

export type RankingSettings = Static<typeof RankingSettings>;
export const RankingSettings = Type.Object({
  recommendations,
  learned,
  weights: Type.Object(forEachFeature(Weight)),
  scorer: Type.Enum(["formula", "learned", "custom"], { description: "The one in use." }),
  model: Nullable(Type.Object({ version: Type.Integer(), trainedAt: Time, ...RankingEvaluation.properties })),
});

const ranking = { tag: "Ranking", access: "server" } as const;
const settings = { ...ranking, path: "/v1/admin/ranking", response: RankingSettings } as const;

export const rankingRoutes = {
  sendSignals: {
    tag: "Ranking",
    access: "account",
    method: "POST",
    path: "/v1/signals",
    summary: "Report impressions, clicks and visits, for ranking",
    example: { signals: [{ kind: "impression", post: "1886270324932608001" }] },
    body: Exact({ signals: Type.Array(Signal, { maxItems: LIMITS.signals }) }),
  },
  getRanking: { ...settings, method: "GET", summary: "Read the tenant's ranking settings and model" },
  setRanking: {
    ...settings,
    method: "PUT",
    summary: "Change ranking settings; absent ones keep their value, and a null weight goes back to its default",
    body: RankingInput,
  },
  trainRanking: {
    ...ranking,
    method: "POST",
    path: "/v1/admin/ranking/train",
    summary: "Train a model on the tenant's history, and put it to use if it beats the formula",
    response: RankingTraining,
  },
  evaluateRanking: {
    ...ranking,
    method: "POST",
    path: "/v1/admin/ranking/evaluate",
    summary: "Measure four orders on the tenant's history, and change nothing",
    response: RankingEvaluation,
  },
} as const satisfies Record<string, Route>;
