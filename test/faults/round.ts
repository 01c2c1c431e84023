/** One round: a new tenant's clients work on while each fault strikes in turn, and then their history is judged. */
import assert from "node:assert/strict";
import { Random } from "../model/random.ts";
import { eventually } from "../support/servers.ts";
import { check } from "./checker.ts";
import { POSTGRES_FAULTS, REPLICA_FAULTS } from "./postgres-faults.ts";
import { PROCESS_FAULTS } from "./process-faults.ts";
import { CLUSTER_FAULTS, REDIS_FAULTS } from "./redis-faults.ts";
import type { Rig } from "./rig.ts";
import { createStage, type Fault } from "./stage.ts";
import { Workload } from "./workload.ts";

export const FAULTS = {
  replica: { ...PROCESS_FAULTS, ...REDIS_FAULTS, ...POSTGRES_FAULTS, ...REPLICA_FAULTS },
  cluster: { ...PROCESS_FAULTS, ...CLUSTER_FAULTS, ...POSTGRES_FAULTS },
};

export interface RoundOptions {
  /** Fixes the order of the faults and the clients' choices, though not how they interleave. */
  seed: number;
  faults: Record<string, Fault>;
  /** The least number of writes, and of pages, at each step of a fault. */
  operations: number;
}

export async function runRound(rig: Rig, { seed, faults, operations }: RoundOptions) {
  const random = new Random(seed);
  const workload = new Workload(rig.servers, `round-${seed}`, new Random(seed + 1));
  const stage = createStage(rig, workload, random, operations);
  const struck: Record<string, Workload["counts"] & { seconds: number }> = {};

  await workload.start();
  try {
    await stage.recovery();
    for (const left = Object.keys(faults); left.length > 0;) {
      const [name] = left.splice(random.below(left.length), 1);
      const before = { ...workload.counts };
      const startMs = Date.now();
      await faults[name](stage)
        .then(stage.recovery)
        .catch((cause) => assert.fail(new Error(`"${name}" failed: ${cause.message} ${rig.crashes()}`, { cause })));
      struck[name] = { ...workload.counts, seconds: Math.round((Date.now() - startMs) / 100) / 10 };
      for (const [kind, count] of Object.entries(before)) struck[name][kind] -= count;
    }
  } catch (error) {
    // Requests to a process that was left frozen end only with the rig.
    void workload.stop();
    throw error;
  }
  await workload.stop();
  await eventually(async () => assert(await workload.audit(), "Some feeds can't be read to their end."));

  const { history, surprises } = workload;
  const { violations, demanded } = check(history);
  const wrong = violations.map(
    ({ kind, key, walk }) =>
      `${kind}: ${key} in the ${walk.feed} feed of ${walk.account}, read at ${walk.pages[0].began}`,
  );
  return { errors: [...rig.crashes(), ...surprises, ...wrong], demanded, struck, history };
}
