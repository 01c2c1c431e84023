import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";

export interface Running {
  /** Resolves once the step in progress has ended. */
  stop(): Promise<void>;
}

const RETRY_MS = 500;

/** Runs `step` until stopped, pausing for as many milliseconds as it returns. A spell of failures is logged once. */
export function repeat(name: string, logger: Logger, step: () => Promise<number>): Running {
  const stopping = new AbortController();
  const done = (async (): Promise<void> => {
    let failing = false;
    while (!stopping.signal.aborted) {
      let pauseMs = RETRY_MS;
      try {
        pauseMs = await step();
        if (failing) logger.info(`${name} works again`);
        failing = false;
      } catch (error) {
        if (!failing) logger.warn({ cause: (error as Error).message }, `${name} failed, and will be retried`);
        failing = true;
      }
      await sleep(pauseMs, undefined, { signal: stopping.signal }).catch(() => {});
    }
  })();
  return {
    stop() {
      stopping.abort();
      return done;
    },
  };
}
