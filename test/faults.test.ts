import { describe, expect, test } from "vitest";
import { POSTGRES_FAULTS } from "./faults/postgres-faults.ts";
import { CLUSTER_FAULTS } from "./faults/redis-faults.ts";
import { startRig } from "./faults/rig.ts";
import { FAULTS, runRound } from "./faults/round.ts";
import { hasPgBouncer, hasPostgres, hasRedis } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

const ROUND_MS = 600_000;

/** Each fault once. `npm run test:faults` is the long run. */
describe.for([
  { layout: "replica", available: hasPostgres && hasRedis, faults: FAULTS.replica },
  {
    layout: "cluster",
    available: hasPgBouncer && hasRedis,
    faults: { ...CLUSTER_FAULTS, "kill PostgreSQL": POSTGRES_FAULTS["kill PostgreSQL"] },
  },
])("exact, stable, no-skip, durable and once, under faults: $layout", ({ layout, available, faults }) => {
  test.skipIf(!available)("nothing is lost, leaked, skipped or repeated", { timeout: ROUND_MS }, async () => {
    const { errors, demanded } = await runRound(stopping(await startRig(layout)), { seed: 1, faults, operations: 25 });
    expect(errors).toEqual([]);
    for (const count of Object.values(demanded)) expect(count).toBeGreaterThan(0);
  });
});
