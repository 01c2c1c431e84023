import type { Command } from "commander";
import {
  LEAST_QUERIES,
  type RankingEvaluation,
  type RankingTraining,
  rankingRoutes,
} from "../contract/ranking-routes.js";
import type { Part, Route } from "../contract/route.js";
import { DEFAULT_TENANT } from "../core/tokens.js";
import { callRoute } from "./call-route.js";
import { withDeployment } from "./deployment.js";
import { withSettings } from "./settings.js";

interface Flags {
  tenant: string;
  json?: boolean;
}

export function addRanking(program: Command): void {
  const ranking = program.command("ranking").description("train and evaluate the ranked feed's model");

  function add<R extends Route>(
    name: string,
    description: string,
    route: R,
    describe: (result: Part<R, "response">) => string,
  ): void {
    withSettings(ranking.command(name))
      .description(description)
      .option("--tenant <tenant>", "whose history to use", DEFAULT_TENANT)
      .option("--json", "print the result as JSON")
      .action(async (flags: Flags) => {
        const result = await withDeployment(flags, (deployment) =>
          callRoute({ ...deployment, tenant: flags.tenant }, route),
        );
        console.log(flags.json ? JSON.stringify(result) : describe(result));
      });
  }

  add(
    "train",
    "train a model, and put it to use if it beats the formula",
    rankingRoutes.trainRanking,
    describeTraining,
  );
  add("evaluate", "measure four orders on held-out time", rankingRoutes.evaluateRanking, describeEvaluation);
}

function describeEvaluation({ queries, ndcg }: RankingEvaluation): string {
  if (queries === 0)
    return "There is nothing to measure: nobody has lately engaged with a new post from an account they follow.";
  const rows = Object.entries(ndcg).map(([order, value]) => `  ${order.padEnd(8)} ${value.toFixed(3)}`);
  return [`nDCG@10 on ${queries.toLocaleString("en")} held-out queries:`, ...rows].join("\n");
}

function describeTraining(training: RankingTraining): string {
  const { version, accepted, queries } = training;
  const flaw =
    queries < LEAST_QUERIES ? `it takes ${LEAST_QUERIES} queries to judge one` : "it does not beat the formula";
  const verdict = accepted ? "beats the formula, and is accepted" : `is not used: ${flaw}`;
  return `${describeEvaluation(training)}\nModel ${version} ${verdict}.`;
}
