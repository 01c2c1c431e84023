/** The long run: rounds of every fault, on each layout in turn. */
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { startRig } from "./rig.ts";
import { FAULTS, runRound } from "./round.ts";

function whole(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

const command = new Command("npm run test:faults --")
  .option("--rounds <number>", "rounds on each layout", whole, 5)
  .option("--seed <number>", "of the first round", whole, Date.now() % 1_000_000)
  .option("--operations <number>", "writes and pages at each step of a fault", whole, 150)
  .option("--only <text>", "only the faults whose names contain this", "")
  .addOption(new Option("--layout <names...>").choices(Object.keys(FAULTS)).default(Object.keys(FAULTS)))
  .parse();
const { rounds, seed: firstSeed, operations, only, layout: layouts } = command.opts();

const plans = layouts
  .map((layout) => [layout, Object.entries(FAULTS[layout]).filter(([name]) => name.includes(only))])
  .filter(([, faults]) => faults.length > 0);
if (plans.length === 0) command.error(`No fault has "${only}" in its name.`);

for (const [layout, faults] of plans) {
  const rig = await startRig(layout);
  try {
    for (let seed = firstSeed; seed < firstSeed + rounds; seed++) {
      console.log(`Layout ${layout}, seed ${seed}`);
      const { errors, demanded, struck, history } = await runRound(rig, {
        seed,
        faults: Object.fromEntries(faults),
        operations,
      });
      console.table(struck);
      console.log(
        `Reads had to show ${demanded.shown} posts, and to leave out ${demanded.deleted} deleted and ${demanded.blocked} blocked ones.`,
        `Errors: ${errors.length}\n`,
      );
      if (errors.length === 0) continue;
      const path = join(mkdtempSync(join(tmpdir(), "fanline-faults-")), "history.json");
      writeFileSync(
        path,
        JSON.stringify(history, (_, value) => (typeof value === "bigint" ? String(value) : value)),
      );
      console.error(`${errors.slice(0, 20).join("\n")}\nThe history is in ${path}`);
      process.exitCode = 1;
    }
  } finally {
    await rig.stop();
  }
}
