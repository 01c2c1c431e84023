/** Administers a tenant's ranking: its settings, and the training of its model. */
import { Problem } from "../../contract/problems.js";
import {
  LEAST_QUERIES,
  type RankingEvaluation,
  type RankingInput,
  type RankingSettings,
  type RankingTraining,
} from "../../contract/ranking-routes.js";
import type { Tenant } from "../../core/facts.js";
import type { Engine } from "../../engine.js";
import { setRanking, storeModel } from "../../postgres/ranking/tuning.js";
import type { Trial } from "../../ranking/evaluation.js";
import { findTenant } from "../directory.js";
import type { Knowledge, Tuning } from "./knowledge.js";
import type { Trials } from "./trials.js";

export interface Tuner {
  settings(tenant: Tenant): Promise<RankingSettings>;
  configure(tenant: Tenant, input: RankingInput): Promise<RankingSettings>;
  evaluate(tenant: Tenant): Promise<RankingEvaluation>;
  train(tenant: Tenant): Promise<RankingTraining>;
}

export function createTuner(engine: Engine, knowledge: Knowledge, trials: Trials, hasCustomScorer: boolean): Tuner {
  async function tuningOf(tenant: Tenant): Promise<Tuning> {
    return (await knowledge.tunings.get(tenant.number)) as Tuning;
  }

  async function settings(tenant: Tenant): Promise<RankingSettings> {
    const { recommendations, learned, weights, accepted } = await tuningOf(tenant);
    return {
      recommendations,
      learned,
      weights,
      scorer: hasCustomScorer ? "custom" : learned && accepted ? "learned" : "formula",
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

  return {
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
  };
}
