/** Signals wait in memory for a moment, where repeats merge, and are written in bulk. A crash loses that moment's. */
import { Problem } from "../../contract/problems.js";
import type { Signal } from "../../contract/schemas.js";
import type { Actor } from "../../core/caller.js";
import { parsePosition, positionAt } from "../../core/positions.js";
import { repeat } from "../../core/repeat.js";
import { isBlocked } from "../../core/visibility.js";
import type { Engine } from "../../engine.js";
import { insertSignals, type SignalRow } from "../../postgres/ranking/signals.js";
import { findAccount } from "../directory.js";
import { visiblePosts } from "../posts.js";

export interface SignalBuffer {
  record(actor: Actor, signals: Signal[]): Promise<void>;
  /** Writes what waits for one account, so that its next read takes it into account. */
  settle(account: number): Promise<void>;
  close(): Promise<void>;
}

const FLUSH_MS = 250;
const WAITING_ROWS = 100_000;
/** The size of a write. An account with this many waiting writes them itself, so it can't crowd others out. */
const BATCH_ROWS = 2000;

export function createSignalBuffer(engine: Engine, written: (accounts: number[]) => void): SignalBuffer {
  const waiting = new Map<number, Map<string, SignalRow>>();
  let waitingRows = 0;

  /** Rows stay until they are stored: writing one twice is harmless, and a failure loses nothing. */
  async function write(accounts: number[]): Promise<void> {
    const rows = accounts.flatMap((account) => [...(waiting.get(account)?.values() ?? [])]);
    if (rows.length === 0) return;
    await insertSignals(engine.database, rows);
    for (const row of rows) {
      const own = waiting.get(row.account);
      if (own?.delete(keyOf(row))) waitingRows--;
      if (own?.size === 0) waiting.delete(row.account);
    }
    written(accounts);
  }

  async function flush(): Promise<number> {
    const batch: number[] = [];
    let rows = 0;
    for (const [account, own] of [...waiting]) {
      batch.push(account);
      rows += own.size;
      if (rows < BATCH_ROWS) continue;
      await write(batch.splice(0));
      rows = 0;
    }
    await write(batch);
    return FLUSH_MS;
  }

  const flushing = repeat("Storing signals", engine.logger, flush);

  return {
    async record(actor, signals) {
      const { number } = actor.account;
      const rows = await rowsOf(engine, actor, signals);
      if (rows.length === 0) return;
      if (waitingRows + rows.length > WAITING_ROWS) {
        throw new Problem("overloaded", "Signals are arriving faster than PostgreSQL stores them.");
      }
      const own = waiting.getOrInsert(number, new Map());
      waitingRows -= own.size;
      for (const row of rows) own.getOrInsert(keyOf(row), row);
      waitingRows += own.size;
      if (own.size >= BATCH_ROWS) await write([number]);
    },
    settle: (account) => write([account]),
    async close() {
      await flushing.stop();
      await flush().catch(() => engine.logger.warn({ signals: waitingRows }, "Some signals could not be stored"));
    },
  };
}

function keyOf({ kind, subject }: SignalRow): string {
  return `${kind} ${subject}`;
}

/** A signal about what the viewer may not see is dropped without a word, since an error would tell that it exists. */
async function rowsOf(engine: Engine, actor: Actor, signals: Signal[]): Promise<SignalRow[]> {
  const account = actor.account.number;
  const created = positionAt(Date.now());
  const ofPosts = signals.filter((signal) => signal.kind !== "visit");
  const visits = signals.filter((signal) => signal.kind === "visit");
  const [entries, visited, relations] = await Promise.all([
    visiblePosts(
      engine,
      actor,
      ofPosts.map(({ post }) => parsePosition(post)),
    ),
    Promise.all(visits.map((visit) => findAccount(engine, actor.tenant, visit.account))),
    engine.caches.relations.get(account),
  ]);

  const rows: SignalRow[] = [];
  for (const [index, { kind }] of ofPosts.entries()) {
    const post = entries[index]?.post;
    if (post) rows.push({ account, kind, subject: post.repostOf ?? post.id, created });
  }
  for (const target of visited) {
    if (!target || target.erased || target.number === account || isBlocked(relations, target.number)) continue;
    rows.push({ account, kind: "visit", subject: BigInt(target.number), created });
  }
  return rows;
}
