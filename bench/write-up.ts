/**
 * Puts saved results into performance.md, between each `<!-- results: NAME -->` and the next `<!-- end -->`, and draws
 * performance.svg. Where several files have a scenario, the last one wins, so a scenario can be run again alone.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { chartOf, type Panel } from "./support/chart.ts";
import { type Column, type Report, type Results, tableText, targetsText } from "./support/report.ts";

const PANELS: { title: string; from: string[]; column: Column }[] = [
  { title: "First pages a second, 100 follows", from: ["bluesky", "warm"], column: "perSecond" },
  { title: "First pages a second, 1,000 follows", from: ["many-follows"], column: "perSecond" },
  { title: "Timeline writes a second, under a backlog", from: ["fan-out"], column: "perSecond" },
  { title: "Bytes a timeline entry (less is better)", from: ["fan-out"], column: "entryBytes" },
];
/** It serves no feed, and would dwarf those that do. */
const UNCHARTED = "Fixed buffer";

const program = new Command("node bench/write-up.ts")
  .argument("<results...>", "files saved by the benchmarks")
  .option("--docs <folder>", "where performance.md is", join(import.meta.dirname, "../docs"))
  .parse();
const runs: Results[] = program.args.map((file) => JSON.parse(readFileSync(file, "utf8")));
const finished = runs
  .flatMap(({ scenarios }) => Object.entries(scenarios))
  .filter(([, run]) => !run.error && !run.skipped);
const reports = new Map<string, Report>(finished);

/** A later run is described by how it differs from the first. */
function describe({ machine, method, scenarios }: Results, index: number): string[] {
  if (index === 0) return [`${machine}; ${method}.`];
  if (machine === runs[0]?.machine && method === runs[0].method) return [];
  const names = Object.keys(scenarios).map((name) => `\`${name}\``);
  return [`For ${names.join(", ")}: ${machine === runs[0]?.machine ? "" : `${machine}; `}${method}.`];
}

function sectionOf(name: string): string {
  if (name === "machine") return runs.flatMap(describe).join(" ");
  if (name === "targets") return targetsText([...reports.values()].flatMap(({ targets }) => targets));
  return reports.get(name)?.tables.map(tableText).join("\n\n") ?? "Not measured.";
}

function panelOf({ title, from, column }: (typeof PANELS)[number]): Panel {
  const rows = new Map(from.flatMap((name) => Object.entries(reports.get(name)?.tables[0]?.rows ?? {})));
  rows.delete(UNCHARTED);
  const bars = Array.from(rows, ([name, figures]): [string, number] => [name, figures[column] ?? 0]);
  return { title, bars: bars.sort(([, a], [, b]) => b - a) };
}

const page = join(program.opts().docs, "performance.md");
const filled = readFileSync(page, "utf8").replace(
  /(<!-- results: (\S+) -->).*?(<!-- end -->)/gs,
  (_, start, name, end) => `${start}\n\n${sectionOf(name)}\n\n${end}`,
);
writeFileSync(page, filled);
writeFileSync(page.replace(/md$/, "svg"), chartOf(PANELS.map(panelOf).filter(({ bars }) => bars.length > 0)));
