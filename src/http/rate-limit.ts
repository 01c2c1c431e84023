/**
 * Limits a minute for user tokens. With Redis, processes share each limit by leasing small blocks of it, so that most
 * requests need no round trip. Without Redis, or while it is down, each process counts for itself.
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
  leased: number;
  /** Nothing is left to lease. */
  exhausted: boolean;
  leasing: Promise<void> | undefined;
}

const WINDOW_MS = 60_000;
const LEASES_PER_LIMIT = 25;
const WINDOWS_BYTES = 48 * 2 ** 20;
const BYTES_PER_WINDOW = 130;

/** Gives how much was leased before, and the milliseconds left. */
const LEASE = joinableScript({
  keys: ["key"],
  args: ["block"],
  body: /* lua */ `
    local total = redis.call('INCRBY', key, block)
    redis.call('PEXPIRE', key, '${WINDOW_MS}', 'NX')
    return {total - block, redis.call('PTTL', key)}`,
});

export function createRateLimiter(settings: Settings, redis: Redis | undefined): Spend {
  const { limitReads: reads, limitPosts: posts, limitFollows: follows, limitWrites: writes } = settings;
  const limits: Record<Allowance, number> = { reads, posts, follows, writes };
  const windows = new HeapStore<string, Window>(WINDOWS_BYTES, () => BYTES_PER_WINDOW);

  async function lease(shared: Redis, key: string, window: Window, limit: number): Promise<void> {
    const block = Math.ceil(limit / LEASES_PER_LIMIT);
    let before = window.spent;
    try {
      const reply = await shared.run<[number, number]>(LEASE, [`fanline:limit:${key}`], [String(block)]);
      before = Math.max(before, reply[0]);
      window.endsAtMs = Date.now() + reply[1];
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
      window = {
        endsAtMs: nowMs + WINDOW_MS,
        spent: 0,
        leased: redis ? 0 : limit,
        exhausted: !redis,
        leasing: undefined,
      };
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
