import { existsSync, statSync } from "node:fs";
import type { Command } from "commander";
import { DATE_ORDERS, type ImportCounts, RECORD_KINDS } from "../contract/records.js";
import { ImportQuery } from "../contract/transfer-routes.js";
import { invalid } from "../contract/validate.js";
import type { File } from "../transfer/bundle.js";
import { importFiles } from "../transfer/import.js";
import { type Deployment, withDeployment } from "./deployment.js";
import { flagsOf, withTableFlags } from "./flags.js";
import { createReport, type Report } from "./import-report.js";
import { bytesAt, STANDARD_INPUT, statOf } from "./input.js";
import { withSettings } from "./settings.js";
import { closeOnSignal } from "./signals.js";
import { importThrough } from "./transfer-client.js";

interface Flags {
  tenant?: string;
  dryRun?: boolean;
  failed?: string;
  json?: boolean;
}

/** Refuses what can't work before anything is started, and gives the size of the input, or 0 for a pipe. */
function measure(paths: string[], failed: string | undefined): number {
  const inputs = paths.map(statOf);
  const output = failed !== undefined && existsSync(failed) ? statSync(failed) : undefined;
  if (output?.isFile() && inputs.some(({ dev, ino }) => dev === output.dev && ino === output.ino)) {
    throw invalid(`--failed would overwrite ${failed}, which is being imported. Name another file.`);
  }
  return inputs.every((input) => input.isFile()) ? inputs.reduce((sum, { size }) => sum + size, 0) : 0;
}

function filesAt(paths: string[], totalBytes: number, report: Report, signal: AbortSignal): File[] {
  let bytesRead = 0;
  async function* read(path: string): AsyncGenerator<Buffer> {
    for await (const chunk of bytesAt(path, signal)) {
      bytesRead += chunk.length;
      report.showReading(bytesRead, totalBytes);
      yield chunk;
    }
  }
  return paths.map((path) => ({ name: path === STANDARD_INPUT ? "stdin" : path, bytes: read(path) }));
}

async function runImport(given: string[], flags: Flags): Promise<void> {
  if (given.length === 0 && process.stdin.isTTY) throw invalid("Name a file to import, or - for standard input.");
  const paths = given.length > 0 ? given : [STANDARD_INPUT];
  const options = flagsOf(ImportQuery, flags);
  const totalBytes = measure(paths, flags.failed);
  const stopping = new AbortController();
  const { signal } = stopping;

  const report = createReport(flags);
  function importInto(deployment: Deployment): Promise<ImportCounts> {
    // Until now a signal ends the process, which may be waiting for the data folder.
    closeOnSignal(async () => stopping.abort());
    const { engine } = deployment;
    const files = filesAt(paths, totalBytes, report, signal);
    const all = { ...options, ...report.listeners, tenant: flags.tenant, signal };
    return engine ? importFiles(engine, files, all) : importThrough(deployment, files, all);
  }

  try {
    const counts = await withDeployment(flags, importInto, flags.dryRun ? "create" : "upgrade");
    report.showCounts(counts);
    if (counts.failed > 0) process.exitCode = 1;
  } catch (error) {
    throw signal.aborted ? invalid("The import was stopped. Run it again to finish it.") : error;
  } finally {
    report.close();
    // Standard input may still be open, and would keep the process alive.
    stopping.abort();
  }
}

export function addImport(program: Command): void {
  const command = withSettings(program.command("import"))
    .description("import JSON Lines or tables, gzipped or not")
    .argument("[files...]", "the files; - is standard input")
    .option("--tenant <tenant>", "the tenant to import into")
    .option("--dry-run", "report what would happen, and change nothing")
    .option("--update", 'overwrite posts and accounts, and honour "deleted": true')
    .option("--private", "create accounts that are only named as private")
    .option("--failed <file>", "write the failed rows there, as JSON Lines")
    .option("--json", "print {imported, skipped, failed}");
  withTableFlags(command)
    .option("--record <kind>", `the kind of record, where the file doesn't say: ${RECORD_KINDS.join(", ")}`)
    .option("--date-order <order>", `how to read a date such as 03/04/2024: ${DATE_ORDERS.join(", ")}`)
    .action(runImport);
}
