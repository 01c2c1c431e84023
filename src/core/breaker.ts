/**
 * Keeps calls from hanging on a server that is dead or frozen.
 *
 * A slow server is not a dead one, so slowness never opens the breaker. When calls wait and nothing has been heard for
 * a while, it sends a probe; it opens only if that fails or goes unanswered too. Time is counted in ticks of one timer:
 * a blocked event loop, which couldn't have heard a reply, counts as a single tick, and a call needs no timer of its own.
 */
import type { Logger } from "pino";
import { Problem } from "../contract/problems.js";

export interface Call {
  /** The caller has been told that it failed, so work that has not begun must not begin. */
  abandoned: boolean;
  /** Set by the work, to free what it holds if it is abandoned. */
  cancel: (() => void) | undefined;
}

export interface Breaker {
  readonly isOpen: boolean;
  /** Rejects with the Problem `unavailable` if the breaker is open, opens meanwhile, or the deadline passes. */
  guard<Result>(work: (call: Call) => Promise<Result>, deadlineMs?: number): Promise<Result>;
  /** Reports a call that failed through no fault of its own, and gives the error for its caller. */
  lost(cause: unknown): Problem;
  stop(): void;
}

interface BreakerOptions {
  /** What callers are told is out of reach. */
  name: string;
  logger: Logger;
  /** How long the server may be silent while calls wait. */
  patienceMs: number;
  /** Resolves if the server is there. Must settle once `disconnect` has been called. */
  probe(): Promise<unknown>;
  /** Drops every connection. */
  disconnect(): void;
}

interface Waiting extends Call {
  lastTick: number;
  reject(error: unknown): void;
}

const TICK_MS = 50;
const RETRY_MS = 100;
/** An open breaker's probe has to connect first, which can take several round trips. */
const RECONNECT_MS = 3000;

/** An error's own words. Node reports a failure on each of a host's addresses as one error that has none. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function createBreaker({ name, logger, patienceMs, probe, disconnect }: BreakerOptions): Breaker {
  const waiting = new Set<Waiting>();
  const outOfReach = (): Problem => new Problem("unavailable", `${name} is out of reach.`);
  let ticks = 0;
  let silentMs = 0;
  let isOpen = false;
  let probing = false;
  let stopped = false;
  let loggedCause = "";
  let lastLoss = "";

  function abandon(call: Waiting, problem: Problem): void {
    waiting.delete(call);
    call.abandoned = true;
    call.reject(problem);
    call.cancel?.();
  }

  function open(cause: string): void {
    if (cause !== loggedCause && !stopped) logger.error(`${name} is out of reach: ${cause}`);
    loggedCause = cause;
    isOpen = true;
    silentMs = 0;
    for (const call of waiting) abandon(call, outOfReach());
    disconnect();
  }

  async function sendProbe(): Promise<void> {
    if (probing || stopped) return;
    probing = true;
    try {
      await probe();
      if (isOpen && !stopped) logger.info(`${name} is back.`);
      isOpen = stopped;
      silentMs = 0;
      loggedCause = "";
    } catch (error) {
      // A probe that `open` has just cut off says nothing new.
      if (!isOpen || silentMs > 0) open(causeOf(error));
    } finally {
      probing = false;
    }
  }

  function tick(): void {
    ticks++;
    for (const call of waiting) {
      if (ticks > call.lastTick) abandon(call, new Problem("unavailable", `${name} took too long to answer.`));
    }
    silentMs = isOpen || waiting.size > 0 ? silentMs + TICK_MS : 0;
    if (silentMs >= (isOpen ? RECONNECT_MS : patienceMs)) open("it does not answer");
    else if (silentMs >= (isOpen ? RETRY_MS : patienceMs / 4)) void sendProbe();
  }

  const timer = setInterval(tick, TICK_MS).unref();

  return {
    get isOpen(): boolean {
      return isOpen;
    },
    guard(work, deadlineMs = Number.POSITIVE_INFINITY) {
      if (isOpen) return Promise.reject(outOfReach());
      return new Promise((resolve, reject) => {
        const call: Waiting = { abandoned: false, cancel: undefined, lastTick: ticks + deadlineMs / TICK_MS, reject };
        waiting.add(call);
        work(call).then(
          (result) => {
            if (waiting.delete(call)) silentMs = 0;
            resolve(result);
          },
          (error) => {
            waiting.delete(call);
            reject(error);
          },
        );
      });
    },
    lost(cause) {
      if (!isOpen) {
        // Some failures, such as a full disk or too many connections, never open the breaker.
        if (causeOf(cause) !== lastLoss) logger.warn(`A call to ${name} failed: ${causeOf(cause)}`);
        lastLoss = causeOf(cause);
        void sendProbe();
      }
      return outOfReach();
    },
    stop() {
      stopped = true;
      clearInterval(timer);
      open("stopped");
    },
  };
}
