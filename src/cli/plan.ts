import type { Command } from "commander";
import Type from "typebox";
import { type Plan, PlanInput, PlanSettings, planRoutes } from "../contract/plan-routes.js";
import { ReadOptions } from "../contract/records.js";
import { Exact } from "../contract/schemas.js";
import { invalid } from "../contract/validate.js";
import { resolveSettings, type SettingOptions, variableOf } from "../core/settings.js";
import { readEdgeList, readHistogram } from "../planning/files.js";
import { DEFAULT_WORKLOAD, plan } from "../planning/plan.js";
import { paretoPopulation } from "../planning/population.js";
import { callRoute } from "./call-route.js";
import { withDeployment } from "./deployment.js";
import { flagsOf, withTableFlags } from "./flags.js";
import { bytesAt } from "./input.js";
import { reportOf } from "./plan-report.js";
import { withSettings } from "./settings.js";

interface Flags extends Record<string, unknown> {
  histogram?: string;
  json?: true;
}

const MOST_ACCOUNTS = 10_000_000_000;
const Model = Exact({ accounts: Type.Optional(Type.Integer({ minimum: 1, maximum: MOST_ACCOUNTS })) });

/** Only the settings that a plan uses: one from a file or a model must not be refused for want of a database. */
function givenSettings(flags: Flags): SettingOptions {
  const given = Object.keys(PlanSettings.properties).map((name) => [
    name,
    flags[name] ?? process.env[variableOf(name)],
  ]);
  return Object.fromEntries(given.filter(([, value]) => value));
}

async function makePlan(edgeList: string | undefined, flags: Flags): Promise<Plan> {
  const input = flagsOf(PlanInput, flags);
  const reading = flagsOf(ReadOptions, flags);
  const { accounts } = flagsOf(Model, flags);
  const { histogram } = flags;
  if ([edgeList, histogram, accounts].filter((source) => source !== undefined).length > 1) {
    throw invalid("Give only one of an edge list, --histogram and --accounts.");
  }
  const given = givenSettings(flags);
  const settings = resolveSettings(given, {});
  if (edgeList !== undefined) return plan(await readEdgeList(edgeList, bytesAt(edgeList), reading), input, settings);
  if (histogram !== undefined)
    return plan(await readHistogram(histogram, bytesAt(histogram), reading), input, settings);
  if (accounts !== undefined) return plan(paretoPopulation(accounts), input, settings);
  // A server that is already running has settings of its own.
  const body = { ...input, ...flagsOf(PlanSettings, given) };
  return withDeployment(flags, (deployment) => callRoute(deployment, planRoutes.plan, body));
}

export function addPlan(program: Command): void {
  const { postsPerDay, readsPerDay, writesPerDay, active, peak, days } = DEFAULT_WORKLOAD;
  const command = withSettings(program.command("plan"))
    .description("choose a pull threshold and size the servers, from the database, a file or a model")
    .argument("[edge-list]", "a file of follows, as for import; - is standard input")
    .option("--histogram <file>", "a table of followers,accounts")
    .option("--accounts <count>", "a Pareto model of this many accounts")
    .option("--thresholds <list>", "the thresholds to compare, such as 1000,10000,100000", (list) => list.split(","))
    .option("--json", "print JSON")
    .optionsGroup("Workload:")
    .option("--posts-per-day <number>", `posts by the average account (default ${postsPerDay})`)
    .option("--reads-per-day <number>", `home pages that it reads (default ${readsPerDay})`)
    .option("--writes-per-day <number>", `its reactions, follows and other writes (default ${writesPerDay})`)
    .option("--active <share>", `the share of accounts that read, and so have a timeline (default ${active})`)
    .option("--peak <multiple>", `the busiest second against the average (default ${peak})`)
    .option("--days <number>", `how long timelines have been growing (default ${days})`);
  withTableFlags(command).action(async (edgeList: string | undefined, flags: Flags) => {
    const result = await makePlan(edgeList, flags);
    if (result.accounts === 0 && !flags.json) {
      throw invalid("The database has no accounts yet. Plan from an edge list, a --histogram or --accounts N.");
    }
    console.log(flags.json ? JSON.stringify(result) : reportOf(result));
  });
}
