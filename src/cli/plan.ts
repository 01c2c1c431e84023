import { createReadStream } from "node:fs";
import type { Command } from "commander";
import Type from "typebox";
import { type Plan, PlanInput, planRoutes } from "../contract/plan-routes.js";
import { ReadOptions } from "../contract/records.js";
import { Exact } from "../contract/schemas.js";
import { checker, invalid } from "../contract/validate.js";
import { resolveSettings, type Settings, variableOf } from "../core/settings.js";
import { readEdgeList, readHistogram } from "../planning/files.js";
import { DEFAULT_WORKLOAD, plan } from "../planning/plan.js";
import { paretoPopulation } from "../planning/population.js";
import { callRoute } from "./call-route.js";
import { withDeployment } from "./deployment.js";
import { reportOf } from "./plan-report.js";
import { withSettings } from "./settings.js";

interface Flags extends Record<string, unknown> {
  histogram?: string;
  json?: true;
}

const MOST_ACCOUNTS = 10_000_000_000;
const Model = Exact({ accounts: Type.Optional(Type.Integer({ minimum: 1, maximum: MOST_ACCOUNTS })) });

/** The flags that a schema names, checked by it. */
function flagsOf<Schema extends Type.TObject>(schema: Schema, flags: Flags): Type.Static<Schema> {
  const named = Object.entries(flags).filter(([name]) => name in schema.properties);
  return checker(schema, "the command", { fromStrings: true })(Object.fromEntries(named));
}

/** A plan from a file or a model opens no database, so it must not be refused for want of one. */
function planSettings(flags: Flags): Settings {
  const given = ["pullThreshold", "timelineLength"].map((name) => [name, flags[name] ?? process.env[variableOf(name)]]);
  return resolveSettings(Object.fromEntries(given), {});
}

async function* bytesAt(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === "-" ? process.stdin : createReadStream(path);
  } catch (error) {
    throw invalid(`Can't read it: ${(error as Error).message}.`);
  }
}

async function makePlan(edgeList: string | undefined, flags: Flags): Promise<Plan> {
  const input = flagsOf(PlanInput, flags);
  const reading = flagsOf(ReadOptions, flags);
  const { accounts } = flagsOf(Model, flags);
  const { histogram } = flags;
  if ([edgeList, histogram, accounts].filter((source) => source !== undefined).length > 1) {
    throw invalid("Give only one of an edge list, --histogram and --accounts.");
  }
  const settings = planSettings(flags);
  if (edgeList !== undefined) return plan(await readEdgeList(edgeList, bytesAt(edgeList), reading), input, settings);
  if (histogram !== undefined)
    return plan(await readHistogram(histogram, bytesAt(histogram), reading), input, settings);
  if (accounts !== undefined) return plan(paretoPopulation(accounts), input, settings);
  return withDeployment(flags, (deployment) => callRoute(deployment, planRoutes.plan, input));
}

export function addPlan(program: Command): void {
  const { postsPerDay, readsPerDay, writesPerDay, active, peak, days } = DEFAULT_WORKLOAD;
  withSettings(program.command("plan"))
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
    .option("--days <number>", `how long timelines have been growing (default ${days})`)
    .optionsGroup("Reading tables:")
    .option("--columns <list>", "the columns of a table with no header, such as follower,followee")
    .option("--map <list>", "rename columns, as in src=follower,dst=followee", (pair, before?: string) =>
      before ? `${before},${pair}` : pair,
    )
    .option("--separator <character>", "what separates cells: a character, tab or space")
    .option("--format <format>", "tab-separated, with plain backslashes (tsv) or PostgreSQL's escapes (copy)")
    .option("--skip <lines>", "leave out this many lines at the top")
    .action(async (edgeList: string | undefined, flags: Flags) => {
      const result = await makePlan(edgeList, flags);
      if (result.accounts === 0 && !flags.json) {
        throw invalid("The database has no accounts yet. Plan from an edge list, a --histogram or --accounts N.");
      }
      console.log(flags.json ? JSON.stringify(result) : reportOf(result));
    });
}
