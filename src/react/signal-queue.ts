import type { Client, Signal } from "../client/index.js";

const FLUSH_MS = 5000;
/** Keeps a request well under the 64 KiB that may outlive its page. */
const MAX_SIGNALS = 50;

export interface SignalQueue {
  add(signal: Signal): void;
}

/** Sends signals in batches, and at once when the page is hidden. They only tune ranking, so a lost batch is let go. */
export function createSignalQueue(client: Client): SignalQueue {
  const waiting = new Map<string, Signal>();
  let timer: ReturnType<typeof setTimeout> | undefined;

  function flush(): void {
    clearTimeout(timer);
    globalThis.document?.removeEventListener("visibilitychange", flush);
    client.feed.signal([...waiting.values()], { keepalive: true }).catch(() => {});
    waiting.clear();
  }

  return {
    add(signal) {
      if (waiting.size === 0) {
        timer = setTimeout(flush, FLUSH_MS);
        globalThis.document?.addEventListener("visibilitychange", flush);
      }
      waiting.set(JSON.stringify(signal), signal);
      if (waiting.size >= MAX_SIGNALS) flush();
    },
  };
}
