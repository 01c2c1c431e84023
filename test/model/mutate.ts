/** Runs a suite against a scratch copy of the built package, with or without one rule. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../support/project.ts";
import type { Mutation, Suite } from "./mutations.ts";

/** There is no global set-up, since the run uses the PostgreSQL of its parent. */
const CONFIG = `export default { test: {
  server: { deps: { external: [/fanline-mutant-[^/]+\\/dist\\//] } }, testTimeout: 120000, hookTimeout: 120000,
} };`;

/** The mutated file's text. */
export function mutated({ rule, file, from, to }: Mutation) {
  const parts = readFileSync(join(ROOT, "dist", file), "utf8").split(from);
  if (parts.length !== 2) throw new Error(`"${rule}": ${file} has \`${from}\` ${parts.length - 1} times, not once.`);
  return parts.join(to);
}

/** Gives the title of the first test that fails, or undefined if all pass. */
export async function firstFailure(suite: Suite, mode: string, mutation?: Mutation) {
  const scratch = mkdtempSync(join(tmpdir(), "fanline-mutant-"));
  try {
    for (const path of ["dist", "package.json", "test/model", "test/support", `test/${suite}.test.ts`]) {
      cpSync(join(ROOT, path), join(scratch, path), { recursive: true });
    }
    symlinkSync(join(ROOT, "node_modules"), join(scratch, "node_modules"));
    writeFileSync(join(scratch, "vitest.config.js"), CONFIG);
    if (mutation) writeFileSync(join(scratch, "dist", mutation.file), mutated(mutation));

    const flags = ["--bail=1", "--no-cache", "--configLoader=native", "--reporter=json", "--outputFile=report.json"];
    const args = ["node_modules/vitest/vitest.mjs", "run", ...flags, "-t", `, ${mode.replace("+", "\\+")} `];
    await once(spawn(process.execPath, args, { cwd: scratch, stdio: "ignore" }), "exit");

    const [{ assertionResults, message }] = JSON.parse(readFileSync(join(scratch, "report.json"), "utf8")).testResults;
    const ran = assertionResults.filter(({ status }) => status === "passed" || status === "failed");
    // A mutant that can't even start says nothing about the tests.
    if (ran.length === 0) throw new Error(`No test of ${suite} ran in the mode ${mode}. ${message}`);
    return ran.find(({ status }) => status === "failed")?.title;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
