#!/usr/bin/env node
import { Command } from "commander";
import { Problem } from "../contract/problems.js";
import { SetupError } from "../core/settings.js";
import { VERSION } from "../core/version.js";
import { addCheck } from "./check.js";
import { addDemo } from "./demo.js";
import { addExport } from "./export.js";
import { addImport } from "./import.js";
import { addJobs } from "./jobs.js";
import { addMigrate } from "./migrate.js";
import { addPlan } from "./plan.js";
import { addRanking } from "./ranking.js";
import { addServe } from "./serve.js";
import { addToken } from "./token.js";
import { addWorker } from "./worker.js";

const program = new Command("fanline").description("A self-hosted feed server.").version(VERSION);
for (const add of [
  addServe,
  addDemo,
  addWorker,
  addMigrate,
  addToken,
  addImport,
  addExport,
  addCheck,
  addJobs,
  addPlan,
  addRanking,
])
  add(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SetupError || error instanceof Problem)) throw error;
  console.error(`fanline: ${error.message}`);
  process.exitCode = 1;
}
