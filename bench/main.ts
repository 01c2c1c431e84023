/** Runs scenarios, prints their tables and saves them as JSON. docs/performance.md has the method of each. */
import { writeFileSync } from "node:fs";
import { cpus, tmpdir, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { hasPostgres, hasRedis, startPostgres } from "../test/support/servers.ts";
import { DEFAULT_SCENARIOS, SCENARIOS } from "./scenarios/index.ts";
import { Lab, type Options, POSTGRES_SETTINGS } from "./support/lab.ts";
import { Report, type Results, targetsText } from "./support/report.ts";
import { type Scenario, Skipped } from "./support/scenario.ts";

function positive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("It must be a number above 0.");
  return Number(text);
}

const QUICK = { scale: 0.03, seconds: 0.3, rounds: 1, minutes: 0.1 };
const path = (text: string): string => resolve(text);

const program = new Command("npm run bench --")
  .addArgument(new Argument("[scenarios...]").choices(["all", ...Object.keys(SCENARIOS)]).default(DEFAULT_SCENARIOS))
  .option("--scale <factor>", "multiplies sizes and fixed rates", positive, 1)
  .option("--seconds <seconds>", "the length of a round", positive, 2)
  .option("--rounds <count>", "how many rounds a median is taken of", positive, 3)
  .option("--minutes <minutes>", "the length of the soak", positive, 10)
  .addOption(new Option("--quick", "only show that the scenarios work").implies(QUICK))
  .option("--slashdot <file>", "SNAP's soc-Slashdot0902.txt.gz", path)
  .option("--reed98 <file>", "Network Repository's socfb-Reed98, as an edge list", path)
  .option("--peer-dir <folder>", "where the peer is installed", path, join(import.meta.dirname, "peer"))
  .option("--profile <folder>", "save a CPU profile of each Fanline process there", path)
  .option("--out <file>", "where to save the results", path, join(tmpdir(), `fanline-bench-${Date.now()}.json`))
  .parse();
if (process.platform !== "linux" || !hasPostgres || !hasRedis) {
  program.error("The benchmarks need Linux, with PostgreSQL and Redis installed.");
}

const options = program.opts<Options & { out: string }>();
const chosen: string[] = program.processedArgs[0];
const lab = new Lab(options, await startPostgres({ durable: true, settings: POSTGRES_SETTINGS }));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => lab.cleanUp().finally(() => process.exit(1)));

const results: Results = {
  machine: await describeMachine(),
  method: `scale ${options.scale}, the median of ${options.rounds} rounds of ${options.seconds} s`,
  scenarios: {},
};
console.log(`${results.machine}; ${results.method}\n`);
for (const name of chosen.includes("all") ? Object.keys(SCENARIOS) : chosen) {
  console.log(`## ${name}\n`);
  results.scenarios[name] = await run(SCENARIOS[name] as Scenario);
  writeFileSync(options.out, JSON.stringify(results, null, 2));
}
await lab.postgres.stop();

const reports = Object.entries(results.scenarios);
const failed = reports.filter(([, { error }]) => error).map(([name]) => name);
console.log(`${targetsText(reports.flatMap(([, { targets }]) => targets))}\n\nSaved in ${options.out}`);
if (failed.length > 0) program.error(`Failed: ${failed.join(", ")}`);

async function run(scenario: Scenario): Promise<Report> {
  const report = new Report();
  const startMs = Date.now();
  try {
    await scenario(lab, report);
  } catch (error) {
    if (error instanceof Skipped) report.skipped = error.message;
    else report.error = String(error);
    console.error(report.skipped ? `Skipped. ${report.skipped}` : error);
  }
  await lab.cleanUp();
  report.seconds = Math.round((Date.now() - startMs) / 1000);
  console.log(`(${report.seconds} s)\n`);
  return report;
}

async function describeMachine(): Promise<string> {
  const [postgres] = await lab.postgres.query("select split_part(version(), ' ', 2) version");
  const redis = /redis_version:(\S+)/.exec(await (await lab.redis()).command("INFO", "server"))?.[1];
  await lab.cleanUp();
  const hardware = `${cpus().length} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}, Node ${process.versions.node}, PostgreSQL ${postgres?.version}, Redis ${redis}`;
}
