/** What a fault has to work with. It waits for things to happen, never for a time, so a slow machine is only slow. */
import assert from "node:assert/strict";
import type { Random } from "../model/random.ts";
import { scrape } from "../support/metrics.ts";
import { eventually } from "../support/servers.ts";
import type { Rig } from "./rig.ts";
import type { Workload } from "./workload.ts";

/** Strikes, shows that it did, and mends. */
export type Fault = (stage: Stage) => Promise<void>;
export type Stage = ReturnType<typeof createStage>;

export function createStage(rig: Rig, workload: Workload, random: Random, operations: number) {
  async function grows(what: string, by: number, read: () => number | Promise<number>) {
    const before = await eventually(async () => {
      const value = await read();
      assert(Number.isFinite(value), `${what} can't be read.`);
      return value;
    });
    await eventually(async () => assert((await read()) >= before + by, `Too few ${what}.`));
  }

  /** Waits until clients have seen some more of each of these. */
  async function witness(...kinds: (keyof Workload["counts"])[]) {
    const enough = (kind: string) => (kind === "writes" || kind === "pages" ? operations : 5);
    await Promise.all(kinds.map((kind) => grows(kind, enough(kind), () => workload.counts[kind])));
  }

  const deliveries = () =>
    grows("deliveries", 1, async () => (await scrape(rig.servers[1].api)).fanline_deliveries_total);

  return {
    ...rig,
    workload,
    random,
    witness,
    deliveries,
    traffic: () => witness("writes", "pages"),

    /** Waits until all of Fanline is in use again. Reads that only ever fell back to SQL would prove little. */
    async recovery() {
      for (const { api } of rig.servers) {
        await eventually(async () => assert.equal((await api.get("/v1/admin/status")).redis, "up"));
        await grows("reads from timelines", 3, async () => {
          const metrics = await scrape(api);
          return metrics.fanline_home_reads_total - metrics['fanline_home_reads_using_total{path="sql"}'];
        });
      }
      await Promise.all([deliveries(), witness("writes", "pages")]);
    },
  };
}
