import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { Problem } from "../../contract/problems.js";
import type { Reader } from "../../postgres/database.js";
import { loadHistory } from "../../postgres/ranking/history.js";
import type { Trial } from "../../ranking/evaluation.js";
import type { Weights } from "../../ranking/scorers.js";

export interface Trials {
  run(tenant: number, weights: Weights): Promise<Trial>;
  close(): Promise<void>;
}

const WAITING_TRIALS = 8;
const RETRY_SECONDS = 30;
const THREAD = new URL("../../ranking/trial-thread.js", import.meta.url);

/** Runs one trial at a time, since each takes a core and holds a tenant's history in memory. */
export function createTrials(database: Reader): Trials {
  const closing = new AbortController();
  let last: Promise<unknown> = Promise.resolve();
  let waiting = 0;

  async function runNow(tenant: number, weights: Weights): Promise<Trial> {
    const { signal } = closing;
    const pages = await loadHistory(database, tenant, signal);
    // Flags such as --input-type are about the host's entry point, and would stop the thread from starting.
    const thread = new Worker(THREAD, { workerData: { pages, weights }, execArgv: [] });
    try {
      const [trial] = await once(thread, "message", { signal });
      return trial;
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      await thread.terminate();
    }
  }

  return {
    async run(tenant, weights) {
      if (waiting === WAITING_TRIALS)
        throw new Problem("overloaded", "Too many models are waiting to be trained.", RETRY_SECONDS);
      waiting++;
      const trial = last.then(() => runNow(tenant, weights)).finally(() => waiting--);
      last = trial.catch(() => {});
      return trial;
    },
    async close() {
      closing.abort(new Problem("unavailable", "The server is stopping."));
      await last;
    },
  };
}
