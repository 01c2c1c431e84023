/** The ranked feed, its signals and its tuning, as one part for `server.ts` to wire. */
import { Problem } from "../../contract/problems.js";
import {
  LEAST_QUERIES,
  type RankingEvaluation,
  type RankingInput,
  type RankingSettings,
  type RankingTraining,
} from "../../contract/ranking-routes.js";
import type { Signal } from "../../contract/schemas.js";
import type { Actor } from "../../core/caller.js";
import type { Tenant } from "../../core/facts.js";
import type { Page } from "../../core/present.js";
import type { Engine } from "../../engine.js";
import { setRanking, storeModel } from "../../postgres/ranking/tuning.js";
import type { Trial } from "../../ranking/evaluation.js";
import { guarded } from "../../ranking/guarded.js";
import type { Scorer } from "../../ranking/scorers.js";
import { findTenant } from "../directory.js";
import { Knowledge, type Tuning } from "./knowledge.js";
import { type RankedQuery, RankedRead } from "./page.js";
import { createSignalBuffer } from "./signals.js";
import { createTrials } from "./trials.js";

export interface Ranker {
  page(actor: Actor, query: RankedQuery): Promise<Page>;
  record(actor: Actor, signals: Signal[]): Promise<void>;
  settings(tenant: Tenant): Promise<RankingSettings>;
  configure(tenant: Tenant, input: RankingInput): Promise<RankingSettings>;
  evaluate(tenant: Tenant): Promise<RankingEvaluation>;
  train(tenant: Tenant): Promise<RankingTraining>;
  /** Stores the signals that wait, so it comes before the database closes. */
  close(): Promise<void>;
}

const LOG_FAILURE_EVERY_MS = 10_000;

export function createRanker(engine: Engine, options: { scorer?: Scorer | undefined } = {}): Ranker {
  const scorer = options.scorer && guarded(options.scorer);
  const knowledge = new Knowledge(engine);
  const stopListening = engine.log.listen(knowledge);
  const signals = createSignalBuffer(engine, (accounts) => knowledge.forget(accounts));
  const trials = createTrials(engine.database);
  let quietUntilMs = 0;

  function failed(error: unknown): void {
    if (performance.now() < quietUntilMs) return;
    quietUntilMs = performance.now() + LOG_FAILURE_EVERY_MS;
    engine.logger.warn({ err: error }, "Ranking failed, so feeds are chronological");
  }

  async function tuningOf(tenant: Tenant): Promise<Tuning> {
    return (await knowledge.tunings.get(tenant.number)) as Tuning;
  }

  async function settings(tenant: Tenant): Promise<RankingSettings> {
    const { recommendations, learned, weights, accepted } = await tuningOf(tenant);
    return {
      recommendations,
      learned,
      weights,
      scorer: scorer ? "custom" : learned && accepted ? "learned" : "formula",
      model: accepted && {
        version: accepted.version,
        trainedAt: new Date(accepted.trainedMs).toISOString(),
        ...accepted.evaluation,
      },
    };
  }

  async function runTrial(tenant: Tenant): Promise<Trial> {
    return trials.run(tenant.number, (await tuningOf(tenant)).weights);
  }

  const parts = { engine, knowledge, signals, scorer, failed };
  return {
    page: async (actor, query) => new RankedRead(parts, actor, query).page(),
    record: signals.record,
    settings,

    async configure({ name }, input) {
      await engine.commit(setRanking, { ...input, tenant: name });
      await engine.log.catchUp();
      return settings(await findTenant(engine, name));
    },

    async evaluate(tenant) {
      const { queries, ndcg } = await runTrial(tenant);
      return { queries, ndcg };
    },

    async train(tenant) {
      const { model, ...evaluation } = await runTrial(tenant);
      const accepted = evaluation.queries >= LEAST_QUERIES && evaluation.ndcg.learned > evaluation.ndcg.formula;
      const version = await engine.commit(storeModel, { tenant: tenant.number, accepted, evaluation, model });
      if (version === null) throw new Problem("not_found", `There is no tenant ${JSON.stringify(tenant.name)}.`);
      return { version, accepted, ...evaluation };
    },

    async close() {
      stopListening();
      await Promise.all([signals.close(), trials.close()]);
    },
  };
}
