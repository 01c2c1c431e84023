/** Each tenant's ranking settings and models. Changes go through the log, which is how they reach every process. */
import type { RankingEvaluation, RankingInput } from "../../contract/ranking-routes.js";
import { type Position, SEQUENCE_BITS } from "../../core/positions.js";
import type { Model, Weights } from "../../ranking/scorers.js";
import { intArray, type Reader, statement } from "../database.js";
import { type Loaded, loadedFrom } from "../loaded.js";
import { HEAD } from "../log.js";
import { FIND_OR_MAKE_TENANT } from "../tenants.js";
import { logChange, write } from "../write.js";

export interface StoredTuning {
  recommendations: boolean;
  learned: boolean;
  weights: Partial<Weights>;
  /** The newest model that beat the formula. */
  accepted: { version: number; trainedMs: number; evaluation: RankingEvaluation; model: Model } | null;
}

const TUNINGS = statement<StoredTuning & { head: Position; tenant: number }>(/* sql */ `
  select ${HEAD} head, asked.tenant, coalesce(recommendations, true) recommendations, coalesce(learned, true) learned,
    coalesce(weights, '{}')::json weights,
    (select json_build_object('version', version, 'trainedMs', created >> ${SEQUENCE_BITS}, 'evaluation', evaluation, 'model', model)
      from fanline.ranking_models where tenant = asked.tenant and accepted order by version desc limit 1) accepted
  from unnest($1::int[]) asked (tenant) left join fanline.ranking_settings using (tenant)`);

export async function loadTunings<Value>(
  reader: Reader,
  tenants: number[],
  finish: (stored: StoredTuning) => Value,
): Promise<Loaded<number, Value>> {
  return loadedFrom(await reader.run(TUNINGS, [intArray(tenants)]), (row) => [row.tenant, finish(row)]);
}

/** A tenant can be tuned before it has any account. */
export const setRanking = write<RankingInput & { tenant: string }>({
  name: "set_ranking",
  fields: "tenant text, recommendations boolean, learned boolean, weights jsonb",
  declare: "of_tenant int;",
  body: /* sql */ `
    ${FIND_OR_MAKE_TENANT}
    insert into fanline.ranking_settings values (of_tenant, true, true, '{}') on conflict do nothing;
    update fanline.ranking_settings
    set recommendations = coalesce(w.recommendations, recommendations), learned = coalesce(w.learned, learned),
      weights = jsonb_strip_nulls(weights || coalesce(w.weights, '{}'))
    where tenant = of_tenant;
    ${logChange("'ranking', of_tenant")}`,
});

/** Gives the model's version, or null if there is no such tenant, or no longer. */
export const storeModel = write<
  { tenant: number; accepted: boolean; evaluation: RankingEvaluation; model: Model },
  number | null
>({
  name: "store_model",
  fields: "tenant int, accepted boolean, evaluation json, model json",
  body: /* sql */ `
    exit write when not exists (select from fanline.tenants where number = w.tenant and name is not null);
    insert into fanline.ranking_models (tenant, version, created, accepted, evaluation, model)
    select w.tenant, coalesce(max(version), 0) + 1, w.at, w.accepted, w.evaluation, w.model
    from fanline.ranking_models where tenant = w.tenant
    returning to_json(version) into result;
    ${logChange("'ranking', w.tenant")}`,
});
