/** For tests of the storage layer itself, below the API. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type Logger, pino } from "pino";
import { onTestFinished } from "vitest";

export const silent = pino({ level: "silent" });

export function recordLogs(): { logger: Logger; lines: string[] } {
  const lines: string[] = [];
  return { logger: pino({}, { write: (line) => lines.push(line) }), lines };
}

/** Closes it when the test ends. */
export function closing<Resource extends { close(): Promise<void> }>(resource: Resource): Resource {
  onTestFinished(() => resource.close());
  return resource;
}

/** Stops it when the test ends. */
export function stopping<Resource extends { stop(): Promise<void> }>(resource: Resource): Resource {
  onTestFinished(() => resource.stop());
  return resource;
}

export const makeFolder = (): string => mkdtempSync(join(tmpdir(), "fanline-data-"));
export const removeFolder = (folder: string): void => rmSync(folder, { recursive: true, force: true });

/** Removed when the test ends. */
export function testFolder(): string {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  return folder;
}

export function blockEventLoop(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Runs `source` in a process that ends with the test. There, `load` imports a file of the built package. */
export function spawnModule(source: string): ChildProcessWithoutNullStreams {
  const dist = JSON.stringify(new URL("../../dist/", import.meta.url));
  const module = `const load = (path) => import(${dist} + path);\n${source}`;
  const child = spawn(process.execPath, ["--input-type=module", "--eval", module], {
    env: { ...process.env, FORCE_COLOR: "0" },
  });
  onTestFinished(() => killed(child));
  return child;
}

export async function killed(child: ChildProcessWithoutNullStreams): Promise<void> {
  if (child.kill("SIGKILL")) await once(child, "exit");
}

/** What the process printed, if it ends well. */
export async function exitOf(child: ChildProcessWithoutNullStreams): Promise<string> {
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  if (code !== 0) throw new Error(errors);
  return output;
}

/** Asks for a job, as a write would. */
export function requestJob(database, job: string, data = {}) {
  return database.query("insert into fanline.outbox (job, data) values ($1, $2)", [job, JSON.stringify(data)]);
}
