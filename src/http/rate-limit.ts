/**
 * Limits a minute for user tokens. Most callers never come near one, so a process lets a hundredth of it through
 * unasked. Beyond that, processes share it by leasing blocks from Redis. Without Redis, or while it is down, each
 * process counts for itself.
 */
import { HeapStore } from "../cache/store.js";
import { Problem } from "../contract/problems.js";
import type { Allowance } from "../contract/route.js";
import type { Settings } from "../core/settings.js";
import { joinableScript, type Redis } from "../redis/redis.js";

/** Throws, or rejects, when the allowance is spent. Returns nothing when it didn't have to ask Redis. */
export type Spend = (allowance: Allowance, spender: string) => Promise<void> | undefined;

interface Window {
  endsAtMs: number;
  /** Requests let through by this process. */
  spent: number;
  /** How many more may pass before Redis is asked. */
  leased: number;
  /** Those of `spent` and `leased` that Redis has not been told of. */
  unreported: number;
  /** Nothing is left to lease. */
  exhausted: boolean;
  leasing: Promise<void> | undefined;
}

const WINDOW_MS = 60_000;
const UNASKED_SHARE = 1 / 100;
const LARGEST_BLOCK_SHARE = 1 / 25;
const WINDOWS_BYTES = 24 * 2 ** 20;
const BYTES_PER_WINDOW = 130;

/** Gives the window's new total, and its milliseconds left. */
const LEASE = joinableScript({
  keys: ["key"],
  args: ["taken", "msLeft"],
  body: /* lua */ `
    local total = redis.call('INCRBY', key, taken)
    redis.call('PEXPIRE', key, msLeft, 'NX')
    return {total, redis.call('PTTL', key)}`,
});

export function createRateLimiter(settings: Settings, redis: Redis | undefined): Spend {
  const { limitReads: reads, limitPosts: posts, limitFollows: follows, limitWrites: writes } = settings;
  const limits: Record<Allowance, number> = { reads, posts, follows, writes };
  const windows = new HeapStore<string, Window>(WINDOWS_BYTES, () => BYTES_PER_WINDOW);

  async function lease(shared: Redis, key: string, window: Window, limit: number): Promise<void> {
    // Blocks grow with use, or a caller who is spread over many processes would find the limit leased out, but unspent.
    const block = Math.min(window.spent + 1, Math.ceil(limit * LARGEST_BLOCK_SHARE));
    const args = [window.unreported + block, Math.max(1, window.endsAtMs - Date.now())].map(String);
    let before = window.spent;
    try {
      const [total, msLeft] = await shared.run<[number, number]>(LEASE, [`fanline:limit:${key}`], args);
      before = Math.max(before, total - block);
      window.unreported = 0;
      window.endsAtMs = Date.now() + msLeft;
    } catch {
      // This process's own count stands in.
    }
    window.leased = Math.max(0, Math.min(block, limit - before));
    window.exhausted = before + block >= limit;
    window.leasing = undefined;
  }

  return function spend(allowance: Allowance, spender: string): Promise<void> | undefined {
    const key = `${allowance}:${spender}`;
    const limit = limits[allowance];
    const nowMs = Date.now();
    let window = windows.get(key);
    if (!window || window.endsAtMs <= nowMs) {
      const leased = redis ? Math.floor(limit * UNASKED_SHARE) : limit;
      const endsAtMs = nowMs + WINDOW_MS;
      window = { endsAtMs, spent: 0, leased, unreported: leased, exhausted: !redis, leasing: undefined };
      windows.set(key, window);
    }
    if (window.leased > 0) {
      window.leased--;
      window.spent++;
      return undefined;
    }
    if (window.exhausted || !redis) {
      const seconds = Math.ceil((window.endsAtMs - nowMs) / 1000);
      throw new Problem("rate_limited", `The limit of ${limit} ${allowance} a minute is spent.`, seconds);
    }
    window.leasing ??= lease(redis, key, window, limit);
    return window.leasing.then(() => spend(allowance, spender));
  };
}
