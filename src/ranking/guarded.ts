import { createContext, Script } from "node:vm";
import { SetupError } from "../core/settings.js";
import type { Score, Scorer } from "./scorers.js";

const DEFAULT_BUDGET_MS = 200;
const MAX_BUDGET_MS = 60_000;
/** After this many overruns in a row the scorer is rested, so that reads stop paying for it. */
const OVERRUNS_BEFORE_REST = 3;
const REST_MS = 2000;

/** Makes a library user's scorer reject, within its budget, unless it gives a finite score for each candidate. */
export function guarded(scorer: Scorer): Scorer {
  const { budgetMs = DEFAULT_BUDGET_MS } = scorer;
  if (typeof scorer.score !== "function") throw new SetupError("A scorer must be an object with a `score` method.");
  if (!Number.isInteger(budgetMs) || budgetMs < 1 || budgetMs > MAX_BUDGET_MS) {
    throw new SetupError(`A scorer's budgetMs must be a whole number from 1 to ${MAX_BUDGET_MS}.`);
  }
  // A timer can't interrupt a loop that never yields, and a script's timeout can.
  const call = new Script("run()");
  const sandbox = createContext();
  let overruns = 0;
  let restsUntilMs = 0;

  return {
    async score(candidates, context) {
      const startedMs = performance.now();
      if (startedMs < restsUntilMs) throw new Error("The scorer is resting after overrunning its budget.");
      const spent = new AbortController();
      const timer = setTimeout(() => spent.abort(), budgetMs);
      const overrun = new Error(`The scorer overran its budget of ${budgetMs} ms.`);
      try {
        const { length } = candidates;
        sandbox.run = () => scorer.score(candidates, { ...context, signal: spent.signal });
        const scores: unknown = await Promise.race([
          call.runInContext(sandbox, { timeout: budgetMs }),
          new Promise((_, reject) => spent.signal.addEventListener("abort", () => reject(overrun))),
        ]);
        if (performance.now() - startedMs > budgetMs) throw overrun;
        overruns = 0;
        if (Array.isArray(scores) && scores.length === length && Array.from(scores).every(isScore)) return scores;
        throw new Error("The scorer must give an array with a finite score for each candidate.");
      } catch (error) {
        const late = error === overrun || (error as NodeJS.ErrnoException)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
        if (late && ++overruns >= OVERRUNS_BEFORE_REST) restsUntilMs = performance.now() + REST_MS;
        throw late ? overrun : error;
      } finally {
        clearTimeout(timer);
      }
    },
  };
}

function isScore(given: Score | undefined): boolean {
  if (typeof given === "number") return Number.isFinite(given);
  return Number.isFinite(given?.score) && !!given?.parts && Object.values(given.parts).every(Number.isFinite);
}
