/**
 * Tells of new posts. The stream and the polls that stand in for it share one position, `since`, which moves only past
 * what has been reported. So nothing is missed between them.
 */
import { expectType, FanlineError } from "./errors.js";
import { partsOf } from "./streams.js";
import type { Transport } from "./transport.js";
import type { FeedPage } from "./types.js";
import { backoffMs, deadline, sleep } from "./waiting.js";

/** A proxy that buffers lets a stream open and then says nothing. */
const FIRST_BYTES_MS = 5000;
/** Longer than two of the server's heartbeats. */
const SILENCE_MS = 65_000;
const DEFAULT_POLL_MS = 15_000;
/** Even after a stream that worked, wait about a second: a restarting server loses all its streams at once. */
const BACKOFF_HEAD_START = 2;
/** The position before every post. */
const BEGINNING = "0";

export type SubscriptionStatus = "connecting" | "live" | "polling" | "offline" | "closed";

export interface SubscribeOptions {
  /** The `head` of the page on show. Without it, posts from now on are new; or all, if Fanline can't be asked now. */
  since?: string;
  /** The home feed has at least one new post. Read it with `feed.get({since})`, or count with `feed.countNew`. */
  onNew(): void;
  onStatus?(status: SubscriptionStatus): void;
  /**
   * The server refused for good, for instance a token that can't be renewed, and the subscription has closed. Or, with
   * the code `token_error`, the token function failed, and the subscription keeps trying.
   */
  onError?(error: FanlineError): void;
  /** The longest pause between polls while no stream can be had. 15 seconds by default. */
  pollMs?: number;
  signal?: AbortSignal;
}

/** Only Fanline's own refusals are final: what a gateway says in its place may pass, whatever its status. */
function isFinal({ code, status, transient }: FanlineError): boolean {
  return !transient && status < 500 && code !== "unexpected_response";
}

/** Gives a function that closes the subscription. */
export function subscribe({ open, send }: Transport, options: SubscribeOptions): () => void {
  const { onNew, onStatus, onError, pollMs = DEFAULT_POLL_MS } = options;
  const controller = new AbortController();
  const { signal } = controller;
  let { since } = options;
  let status: SubscriptionStatus | undefined;

  function report(next: SubscriptionStatus): void {
    if (status === next || status === "closed") return;
    status = next;
    onStatus?.(next);
  }

  function close(): void {
    options.signal?.removeEventListener("abort", close);
    controller.abort();
    report("closed");
  }

  /** In a task of its own, so that an error in the caller's code is not taken for a broken stream. */
  function announce(): void {
    queueMicrotask(() => signal.aborted || onNew());
  }

  /** Resolves when the stream ends, however it ends, with whether it had worked. */
  async function listen(): Promise<boolean> {
    const silence = deadline(FIRST_BYTES_MS, signal);
    let worked = false;
    try {
      const response = await open("GET /v1/feed/events", { query: { since }, signal: silence.signal });
      expectType(response, "event-stream");
      for await (const event of partsOf(response, "\n\n")) {
        worked = true;
        silence.extend(SILENCE_MS);
        report("live");
        if (/^event: ?new$/m.test(event)) announce();
        since = /^id: ?(\d+)$/m.exec(event)?.[1] ?? since;
      }
    } catch {
      // The poll that follows finds out whether the fault is the stream's alone.
    } finally {
      silence.end();
    }
    return worked;
  }

  function readNewest(): Promise<FeedPage> {
    return send("GET /v1/feed", { query: { since, limit: 1 }, signal, retries: 0 });
  }

  /** Resolves with how long the server asked to be left alone. */
  async function poll(): Promise<number> {
    try {
      const page = await readNewest();
      if (page.items.length > 0 || page.nextCursor) announce();
      since = page.head;
      report("polling");
    } catch (error) {
      const failure = error instanceof FanlineError ? error : undefined;
      if (failure && isFinal(failure)) close();
      report("offline");
      if (failure && (isFinal(failure) || failure.code === "token_error")) onError?.(failure);
      return (failure?.retryAfterSeconds ?? 0) * 1000;
    }
    return 0;
  }

  async function run(): Promise<void> {
    // A later answer can't tell where the feed stood now, and announcing too much is better than missing a post.
    since ??= await readNewest().then(
      ({ head }) => head,
      () => BEGINNING,
    );
    for (let failures = 0; !signal.aborted;) {
      const worked = await listen();
      failures = worked ? 0 : failures + 1;
      if (worked) report("connecting");
      const askedMs = worked || signal.aborted ? 0 : await poll();
      await sleep(askedMs + backoffMs(BACKOFF_HEAD_START + failures, pollMs), signal);
    }
  }

  options.signal?.addEventListener("abort", close);
  if (options.signal?.aborted) close();
  report("connecting");
  void run();
  return close;
}
