/** Writes a plan in chunks that are sized to hold the log's lock only briefly. */
import { Problem } from "../contract/problems.js";
import type { Database } from "../postgres/database.js";
import type { Places, Plan } from "../postgres/import/plans.js";
import type { Chunk, Step } from "../postgres/import/step.js";
import { commitGroup } from "../postgres/write.js";

export interface Writing {
  database: Database;
  step: Step;
  /** What every chunk has alike. */
  common: Omit<Chunk, keyof Places>;
  /** How many chunks of independent rows may be written at once. */
  lanes: number;
  signal: AbortSignal | undefined;
  onProgress(rows: number): void;
}

const CHUNK_MS = 75;
const LEAST_CHUNK_COST = 200;
const MOST_CHUNK_COST = 12_500;

/** Stops at the first chunk that finds the plan `stale`. */
export async function writeChunks(writing: Writing, plan: Plan): Promise<{ applied: number; stale: boolean }> {
  const { database, step, common, lanes, signal, onProgress } = writing;
  const failures: unknown[] = [];
  let applied = 0;
  let stale = false;
  let cost = LEAST_CHUNK_COST;
  let place = plan.after;

  async function writeUpTo(end: number): Promise<void> {
    while (place < end && !stale && failures.length === 0) {
      signal?.throwIfAborted();
      const after = place;
      place = Math.min(after + cost, end);
      const [result] = await commitGroup(database, step.write, [JSON.stringify({ ...common, after, upto: place })]);
      if (!result) throw new Problem("not_found", "The tenant was erased during the import.");
      applied += result.applied;
      stale ||= result.stale;
      const growth = Math.min(2, CHUNK_MS / result.lockedMs);
      cost = Math.round(Math.max(LEAST_CHUNK_COST, Math.min(MOST_CHUNK_COST, cost * growth)));
      onProgress(Math.round((plan.rows * (place - plan.after)) / (plan.upto - plan.after)));
    }
  }

  if (plan.independent) {
    const { after, upto } = plan.independent;
    await writeUpTo(after);
    // No lane may outlive the plan's table, so a failure waits for the others.
    await Promise.all(Array.from({ length: lanes }, () => writeUpTo(upto).catch((error) => failures.push(error))));
    if (failures.length > 0) throw failures[0];
  }
  await writeUpTo(plan.upto);
  return { applied, stale };
}
