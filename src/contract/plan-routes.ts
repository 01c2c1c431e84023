import Type, { type Static } from "typebox";
import type { Route } from "./route.js";
import { Exact, Nullable } from "./schemas.js";

const MOST_THRESHOLDS = 40;
const MOST_PER_DAY = 100_000;
const MOST_INTEGER = 2 ** 31 - 1;

function figure(description: string): Type.TNumber {
  return Type.Number({ description });
}

export type Workload = Static<typeof Workload>;
export const Workload = Type.Object({
  postsPerDay: Type.Number({ minimum: 0, maximum: MOST_PER_DAY, description: "By the average account." }),
  readsPerDay: Type.Number({ minimum: 0, maximum: MOST_PER_DAY, description: "Home pages, by the average account." }),
  writesPerDay: Type.Number({ minimum: 0, maximum: MOST_PER_DAY, description: "Its reactions, follows and the like." }),
  active: Type.Number({ exclusiveMinimum: 0, maximum: 1, description: "The share of accounts that have a timeline." }),
  peak: Type.Number({ minimum: 1, maximum: 1000, description: "The busiest second, as a multiple of the average." }),
  days: Type.Number({ minimum: 0, maximum: 36_500, description: "How long timelines have been growing." }),
});

export type PlanInput = Static<typeof PlanInput>;
export const PlanInput = Exact({
  thresholds: Type.Optional(
    Type.Array(Type.Integer({ minimum: 0, maximum: MOST_INTEGER }), { minItems: 1, maxItems: MOST_THRESHOLDS }),
  ),
  ...Type.Partial(Workload).properties,
});

export const PlanSettings = Exact({
  pullThreshold: Type.Optional(
    Type.Integer({ minimum: 0, maximum: MOST_INTEGER, description: "In place of the setting." }),
  ),
  timelineLength: Type.Optional(
    Type.Integer({ minimum: 4, maximum: MOST_INTEGER, description: "In place of the setting." }),
  ),
});

export type ThresholdPlan = Static<typeof ThresholdPlan>;
export const ThresholdPlan = Type.Object({
  threshold: Type.Integer(),
  pulledAccounts: Type.Integer(),
  pushWritesPerDay: figure("One for each follower of each pushed post."),
  timelineWritesPerDay: figure("What Fanline writes: only to timelines that exist, the source's own among them."),
  peakWritesPerSecond: Type.Number(),
  largestBurst: Type.Integer({ description: "The followers of the largest account that is pushed." }),
  burstSeconds: figure("How long one worker takes over one of that account's posts."),
  pulledListsPerRead: figure("The pulled accounts that the average reader follows."),
  pulledListsPerReader: Nullable(
    Type.Object(
      { median: Type.Integer(), p99: Type.Integer(), max: Type.Integer() },
      { description: "Counted reader by reader. Null without the graph." },
    ),
  ),
  redisBytes: figure("After `days`."),
  redisShards: Type.Integer(),
  peakCores: figure("Of API processes, workers and Redis together."),
});

export type Plan = Static<typeof Plan>;
export const Plan = Type.Object({
  accounts: Type.Integer(),
  follows: Type.Integer(),
  workload: Workload,
  pushWritesPerDay: figure("If every account were pushed."),
  pullReadsPerDay: figure("Lists read, if every account were pulled."),
  thresholds: Type.Array(ThresholdPlan),
  current: Type.Integer({ description: "The threshold that is set." }),
  recommended: Type.Object({ threshold: Type.Integer(), reason: Type.String() }),
  fullRedisBytes: figure("With every timeline at its cap."),
  primary: Type.Object({
    peakWritesPerSecond: Type.Number(),
    limitWritesPerSecond: Type.Number(),
    limitAccounts: Nullable(figure("Where one PostgreSQL primary runs out. Null if nothing is written.")),
  }),
  distribution: Type.Array(Type.Object({ from: Type.Integer(), to: Type.Integer(), accounts: Type.Integer() }), {
    description: "Accounts by followers, in bands that include both ends.",
  }),
});

export const planRoutes = {
  plan: {
    tag: "Administration",
    access: "server",
    method: "POST",
    path: "/v1/admin/plan",
    summary: "Work out what each pull threshold would cost, on the follows of every tenant",
    body: Exact({ ...PlanInput.properties, ...PlanSettings.properties }),
    response: Plan,
  },
} as const satisfies Record<string, Route>;
