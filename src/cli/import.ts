import { createReadStream, existsSync, fstatSync, type Stats, statSync } from "node:fs";
import { addAbortSignal } from "node:stream";
import type { Command } from "commander";
import { DATE_ORDERS, RECORD_KINDS } from "../contract/records.js";
import { ImportQuery } from "../contract/transfer-routes.js";
import { checker, invalid } from "../contract/validate.js";
import type { File } from "../transfer/bundle.js";
import { importFiles } from "../transfer/import.js";
import { withDeployment } from "./deployment.js";
import { createReport, type Report } from "./import-report.js";
import { withSettings } from "./settings.js";
import { closeOnSignal } from "./signals.js";
import { importThrough } from "./transfer-client.js";

interface Flags {
  tenant?: string;
  dryRun?: boolean;
  failed?: string;
  json?: boolean;
}

const STANDARD_INPUT = "-";
const checkOptions = checker(ImportQuery, "the command", { fromStrings: true });

function unreadable(path: string, error: unknown): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  return invalid(`Can't read ${path}: ${code === "ENOENT" ? "there is no such file" : message}.`);
}

function statOf(path: string): Stats {
  try {
    return path === STANDARD_INPUT ? fstatSync(process.stdin.fd) : statSync(path);
  } catch (error) {
    throw unreadable(path, error);
  }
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
    try {
      for await (const chunk of addAbortSignal(
        signal,
        path === STANDARD_INPUT ? process.stdin : createReadStream(path),
      )) {
        bytesRead += chunk.length;
        report.showReading(bytesRead, totalBytes);
        yield chunk;
      }
    } catch (error) {
      throw unreadable(path, error);
    }
  }
  return paths.map((path) => ({ name: path === STANDARD_INPUT ? "stdin" : path, bytes: read(path) }));
}

async function runImport(given: string[], flags: Flags): Promise<void> {
  if (given.length === 0 && process.stdin.isTTY) throw invalid("Name a file to import, or - for standard input.");
  const paths = given.length > 0 ? given : [STANDARD_INPUT];
  const options = checkOptions(
    Object.fromEntries(Object.entries(flags).filter(([name]) => name in ImportQuery.properties)),
  );
  const totalBytes = measure(paths, flags.failed);
  const stopping = new AbortController();
  const { signal } = stopping;
  closeOnSignal(async () => stopping.abort());

  const report = createReport(flags);
  try {
    const counts = await withDeployment(flags, (deployment) => {
      const { engine } = deployment;
      const files = filesAt(paths, totalBytes, report, signal);
      const all = { ...options, ...report.listeners, tenant: flags.tenant, signal };
      return engine ? importFiles(engine, files, all) : importThrough(deployment, files, all);
    });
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
  const joined = (value: string, earlier?: string): string => (earlier ? `${earlier},${value}` : value);
  withSettings(program.command("import"))
    .description("import JSON Lines or tables, gzipped or not")
    .argument("[files...]", "the files; - is standard input")
    .option("--tenant <tenant>", "the tenant to import into")
    .option("--dry-run", "report what would happen, and change nothing")
    .option("--update", 'overwrite posts and accounts, and honour "deleted": true')
    .option("--private", "create accounts that are only named as private")
    .option("--failed <file>", "write the failed rows there, as JSON Lines")
    .option("--json", "print {imported, skipped, failed}")
    .optionsGroup("Reading tables:")
    .option("--columns <list>", "the columns of a table with no header, such as follower,followee")
    .option("--map <column=field>", "rename a column, or with column= leave it out; can be repeated", joined)
    .option("--record <kind>", `the kind of record, where the file doesn't say: ${RECORD_KINDS.join(", ")}`)
    .option("--separator <character>", "what separates cells: a character, tab or space")
    .option("--format <format>", "tab-separated, with plain backslashes (tsv) or PostgreSQL's escapes (copy)")
    .option("--date-order <order>", `how to read a date such as 03/04/2024: ${DATE_ORDERS.join(", ")}`)
    .option("--skip <lines>", "leave out this many lines at the top")
    .action(runImport);
}
