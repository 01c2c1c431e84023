const FIRST_BACKOFF_MS = 250;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Doubles with each failure, with jitter, so that clients cut off together don't return together. */
export function backoffMs(failures: number, mostMs: number): number {
  return Math.min(FIRST_BACKOFF_MS * 2 ** failures, mostMs) * (0.5 + Math.random() / 2);
}

export interface Deadline {
  signal: AbortSignal;
  /** Moves the deadline to this long from now. */
  extend(ms: number): void;
  /** Aborts whatever still uses the signal, and frees the timer. */
  end(): void;
}

/** A signal that aborts when its time is up, or with its parent. */
export function deadline(ms: number, parent?: AbortSignal): Deadline {
  const controller = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const end = (): void => {
    clearTimeout(timer);
    parent?.removeEventListener("abort", end);
    controller.abort();
  };
  const extend = (nextMs: number): void => {
    clearTimeout(timer);
    timer = setTimeout(end, Math.min(nextMs, LONGEST_TIMER_MS));
  };
  extend(ms);
  parent?.addEventListener("abort", end);
  if (parent?.aborted) end();
  return { signal: controller.signal, extend, end };
}

/** Without a signal, it never resolves. */
export function whenAborted(signal?: AbortSignal): Promise<undefined> {
  return new Promise((resolve) => {
    if (signal?.aborted) resolve(undefined);
    else signal?.addEventListener("abort", () => resolve(undefined));
  });
}

/** Ends early, without an error, when the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return whenAborted(deadline(ms, signal).signal);
}
