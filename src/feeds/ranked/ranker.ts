/** The ranked feed, its signals and its tuning, as one part for `server.ts` to wire. */
import type { Signal } from "../../contract/schemas.js";
import type { Actor } from "../../core/caller.js";
import type { Page } from "../../core/present.js";
import type { Engine } from "../../engine.js";
import { guarded } from "../../ranking/guarded.js";
import type { Scorer } from "../../ranking/scorers.js";
import { Knowledge } from "./knowledge.js";
import { type RankedQuery, RankedRead } from "./page.js";
import { createSignalBuffer } from "./signals.js";
import { createTrials } from "./trials.js";
import { createTuner, type Tuner } from "./tuner.js";

export interface Ranker extends Tuner {
  page(actor: Actor, query: RankedQuery): Promise<Page>;
  record(actor: Actor, signals: Signal[]): Promise<void>;
  /** Stores the signals that wait, so it comes before the database closes. */
  close(): Promise<void>;
}

const LOG_FAILURE_EVERY_MS = 10_000;

export function createRanker(engine: Engine, options: { scorer?: Scorer | undefined } = {}): Ranker {
  const scorer = options.scorer && guarded(options.scorer);
  const knowledge = new Knowledge(engine);
  const stopListening = engine.log.listen(knowledge);
  const signals = createSignalBuffer(engine, (accounts) => knowledge.forget(accounts));
  const trials = createTrials(engine.database);
  let quietUntilMs = 0;

  function failed(error: unknown): void {
    if (performance.now() < quietUntilMs) return;
    quietUntilMs = performance.now() + LOG_FAILURE_EVERY_MS;
    engine.logger.warn({ err: error }, "Ranking failed, so feeds are chronological");
  }

  const parts = { engine, knowledge, signals, scorer, failed };
  return {
    page: async (actor, query) => new RankedRead(parts, actor, query).page(),
    record: signals.record,
    ...createTuner(engine, knowledge, trials, scorer !== undefined),

    async close() {
      stopListening();
      await Promise.all([signals.close(), trials.close()]);
    },
  };
}
