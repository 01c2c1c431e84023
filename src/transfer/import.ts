/**
 * An import reads all of its input into staging tables before it changes anything, so rows may come in any order, and
 * a file that turns out to be truncated changes nothing. It then publishes one kind of record at a time, in chunks.
 * Every chunk stands alone, so a killed import can be run again.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../contract/problems.js";
import {
  type ImportCounts,
  type ImportRules,
  type Notice,
  RECORD_KINDS,
  type ReadOptions,
} from "../contract/records.js";
import { Exact, Id } from "../contract/schemas.js";
import type { Progress } from "../contract/transfer-routes.js";
import { checker } from "../contract/validate.js";
import { DEFAULT_TENANT } from "../core/tokens.js";
import type { Engine } from "../engine.js";
import { analyze, createTenant, findTenant, STEPS } from "../postgres/import/index.js";
import { makePlan, noteFailures, noteSkips, type Plan, readNotices, resolveNames } from "../postgres/import/plans.js";
import { createStaging, type Staging } from "../postgres/import/staging.js";
import type { PlanOptions, Step } from "../postgres/import/step.js";
import { openWorkspace, type Workspace } from "../postgres/import/workspace.js";
import type { File } from "./bundle.js";
import { type Writing, writeChunks } from "./chunks.js";
import { doubtsIn } from "./doubts.js";
import { fileSource } from "./files.js";
import { createRecordReader } from "./records.js";
import { type Row, recordSource, type Source } from "./rows.js";

type Storage = Pick<Engine, "mode" | "database" | "commit">;

export interface ImportOptions extends ImportRules {
  tenant?: string;
  /** Called near the end, in the order of the input. */
  onNotice?(notice: Notice): void | Promise<void>;
  /** Called near the end, once for each reason that rows were skipped for. */
  onSkips?(reason: string, rows: number): void;
  onProgress?(progress: Progress): void;
  signal?: AbortSignal;
}

interface Run extends Storage {
  options: ImportOptions;
  workspace: Workspace;
  planning: PlanOptions;
}

const LANES = 2;
const PLANS_PER_STEP = 12;
const FIRST_REPLAN_PAUSE_MS = 20;
const ANALYZE_FROM_ROWS = 10_000;
/** A staged line number also says which source it is from. */
const LINES_PER_SOURCE = 2 ** 36;
const KEPT_PRIVATE = 'To be safe, a new account is private until a record gives it "private": false.';

const checkTenant = checker(Exact({ tenant: Id }), "the import");

export function importRecords(
  storage: Storage,
  records: Iterable<unknown> | AsyncIterable<unknown>,
  options: ImportOptions = {},
): Promise<ImportCounts> {
  return importSources(storage, [recordSource(records)], options);
}

export function importFiles(
  storage: Storage,
  files: Iterable<File> | AsyncIterable<File>,
  options: ImportOptions & ReadOptions = {},
): Promise<ImportCounts> {
  async function* sources(): AsyncGenerator<Source> {
    for await (const { name, bytes } of files) yield fileSource(name, bytes, options);
  }
  return importSources(storage, sources(), options);
}

async function importSources(
  storage: Storage,
  sources: Iterable<Source> | AsyncIterable<Source>,
  options: ImportOptions,
): Promise<ImportCounts> {
  const { tenant: name } = checkTenant({ tenant: options.tenant ?? DEFAULT_TENANT });
  const workspace = await openWorkspace(storage.database);
  try {
    const { rows, files, references } = await stage(workspace, sources, options);
    const total = RECORD_KINDS.reduce((sum, kind) => sum + rows[kind], rows.notice);
    const creates = !options.dryRun && total + rows.doubt > rows.notice;
    const tenant = creates
      ? await storage.commit(createTenant, { tenant: name })
      : await findTenant(storage.database, name);
    const planning = { tenant: tenant ?? 0, update: options.update ?? false, references, postsMayExist: true };
    const { imported, failed, skips } = await runSteps({ ...storage, options, workspace, planning }, rows);

    if (options.onNotice) {
      for await (const { line, failed, reason, given } of readNotices(workspace)) {
        const place = { file: files[Math.floor(line / LINES_PER_SOURCE)] as string, line: line % LINES_PER_SOURCE };
        await options.onNotice({ ...place, outcome: failed ? "failed" : "skipped", reason, row: given ?? undefined });
      }
    }
    for (const [reason, count] of skips) options.onSkips?.(reason, count);
    await workspace.checkIntact();
    return { imported, skipped: total - imported - failed, failed };
  } finally {
    // A later sweep drops what this can't.
    await workspace.close().catch(() => {});
  }
}

/** A row that is too deeply nested to write out is left out. */
function textOf({ record, text }: Row): string | undefined {
  try {
    return text?.replaceAll("\0", "\\u0000") ?? JSON.stringify(record);
  } catch {
    return undefined;
  }
}

async function stage(
  workspace: Workspace,
  sources: Iterable<Source> | AsyncIterable<Source>,
  { dateOrder, signal }: ImportOptions,
): Promise<{ rows: Staging["rows"]; files: string[]; references: boolean }> {
  const staging = await createStaging(workspace);
  const reader = createRecordReader(workspace.began, dateOrder);
  const files: string[] = [];

  function add(row: Row, line: number): void {
    let fault = row.fault;
    try {
      if (fault === undefined) {
        const [kind, cells] = reader.read(row.record);
        staging.add(kind, line, cells);
        return;
      }
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      fault = error.message;
    }
    const doubts = doubtsIn(row);
    for (const { id, stated } of doubts) staging.add("doubt", line, [id, stated]);
    const reason = doubts.length > 0 ? `${fault} ${KEPT_PRIVATE}` : fault;
    staging.add("notice", line, [true, reason.replace(/\p{Cc}/gu, " "), textOf(row)]);
  }

  for await (const { name, batches } of sources) {
    const firstLine = files.length * LINES_PER_SOURCE;
    files.push(name);
    for await (const batch of batches) {
      signal?.throwIfAborted();
      for (const row of batch) add(row, firstLine + row.line);
      await staging.keepUp();
    }
  }
  await staging.finish();
  return { rows: staging.rows, files, references: reader.hasReferences() };
}

async function runSteps(
  run: Run,
  rows: Staging["rows"],
): Promise<{ imported: number; failed: number; skips: Map<string, number> }> {
  const { workspace } = run;
  const totals = { imported: 0, failed: rows.notice, skips: new Map<string, number>() };
  /** Later plans read these ones' tables, even when they are empty. */
  const needed = new Set([STEPS.accounts, STEPS.names]);
  if (rows.follow > 0) needed.add(STEPS.blocks);
  if (rows.reaction + rows.hide > 0) needed.add(STEPS.posts);

  for (const step of Object.values(STEPS)) {
    if (!needed.has(step) && rows[step.name as keyof typeof rows] === 0) continue;
    run.options.onProgress?.({ step: step.name, done: 0, total: 0 });
    await workspace.checkIntact();
    const plan = await makePlan(workspace, step, run.planning);
    if (step === STEPS.names) {
      await apply(run, step, plan);
      run.planning = await resolveNames(workspace, run.planning);
      continue;
    }
    for (const [reason, count] of await noteSkips(workspace, step, plan)) {
      totals.skips.set(reason, count + (totals.skips.get(reason) ?? 0));
    }
    const { applied, lastPlan } = await apply(run, step, plan);
    totals.imported += applied;
    totals.failed += await noteFailures(workspace, step, lastPlan);
  }
  return totals;
}

async function apply(run: Run, step: Step, firstPlan: Plan): Promise<{ applied: number; lastPlan: Plan }> {
  const { workspace, options } = run;
  if (options.dryRun) return { applied: firstPlan.rows, lastPlan: firstPlan };
  let applied = 0;
  let plan = firstPlan;
  for (let attempt = 0; attempt < PLANS_PER_STEP; attempt++) {
    const outcome = await publish(run, step, plan);
    applied += outcome.applied;
    if (!outcome.stale) {
      if (firstPlan.rows >= ANALYZE_FROM_ROWS) await analyze(run.database, step.name);
      return { applied, lastPlan: plan };
    }
    await sleep(FIRST_REPLAN_PAUSE_MS * 2 ** attempt * (1 + Math.random()), undefined, { signal: options.signal });
    run.planning = await resolveNames(workspace, run.planning);
    plan = await makePlan(workspace, step, run.planning);
  }
  throw new Problem("overloaded", "Something else keeps writing the same rows. Run the import again when it is done.");
}

function publish(run: Run, step: Step, plan: Plan): ReturnType<typeof writeChunks> {
  const { database, mode, options, workspace, planning } = run;
  const table = workspace.nameOf(`${step.name}_plan`);
  const writing: Writing = {
    database,
    step,
    common: { tenant: planning.tenant, plan: table, overwrite: planning.update, private: options.private ?? false },
    // The embedded engine has one session, so a second lane would only make requests wait longer.
    lanes: mode === "embedded" ? 1 : LANES,
    signal: options.signal,
    onProgress: (done) => options.onProgress?.({ step: step.name, done, total: plan.rows }),
  };
  return writeChunks(writing, plan);
}
