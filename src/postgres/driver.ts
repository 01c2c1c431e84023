/** A `Database` over pools of sessions. A server and the embedded engine differ only in what they pass in. */
import pg from "pg";
import { Problem } from "../contract/problems.js";
import type { Breaker, Call } from "../core/breaker.js";
import type { Database, Transaction } from "./database.js";
import type { Session, SessionPool } from "./sessions.js";

/** Where one kind of work gets its sessions, and how they must be set up. */
export interface Lane {
  pool: SessionPool;
  settings: string;
  /** Covers the wait for a session too. */
  deadlineMs?: number;
}

export interface Driver {
  requests: Lane;
  background: Lane;
  /** A snapshot lasts as long as an export's reader likes, so it must not hold a session that other work needs. */
  snapshots: Lane;
  breaker: Breaker;
  /** Frees a session whose statement has passed its deadline. */
  interrupt(session: Session): void;
  close(): Promise<void>;
}

/** Plans are cached from when the tables were small, so they must be the ones that stay right as tables grow. */
export const INDEX_PLANS = `set jit = off; set enable_seqscan = off; set enable_bitmapscan = off;
  set plan_cache_mode = force_generic_plan;`;
export const DEFAULT_PLANS = "set jit = off; reset enable_seqscan; reset enable_bitmapscan; reset plan_cache_mode;";

/** SQLSTATEs after which only a new session can help: a broken one, a shutdown, a primary that is now a standby. */
const SESSION_LOST = /^(08|57P|25P03|25006)/;
/** SQLSTATEs of a server that can't serve just now: it is out of some resource, took too long, or has a bad disk. */
const CANNOT_SERVE = /^(53|57014|58030)/;

export function createDatabase({ requests, background, snapshots, breaker, interrupt, close }: Driver): Database {
  const { guard, lost } = breaker;
  let closed = false;

  function translate(error: unknown, session: Session): unknown {
    if (!(error instanceof pg.DatabaseError)) return session.lost ? lost(error) : error;
    if (SESSION_LOST.test(error.code ?? "")) session.lost = true;
    else if (!CANNOT_SERVE.test(error.code ?? "")) return error;
    lost(error);
    return new Problem("unavailable", `PostgreSQL can't serve the request: ${error.message}.`);
  }

  async function acquire({ pool, settings }: Lane, call: Call): Promise<Session> {
    if (closed) throw new Problem("unavailable", "Fanline is shutting down.");
    let session: Session | undefined;
    try {
      session = await pool.acquire();
      if (session.settings !== settings && !session.behindPooler) {
        await session.query(settings);
        session.settings = settings;
      }
    } catch (error) {
      session?.release(true);
      throw lost(error);
    }
    if (call.abandoned) {
      session.release();
      throw new Error("The call was abandoned while it waited for a session.");
    }
    return session;
  }

  function send<Row>(lane: Lane, text: string, values: unknown[] | undefined, name?: string): Promise<Row[]> {
    return guard(async (call) => {
      const session = await acquire(lane, call);
      call.cancel = () => interrupt(session);
      try {
        const result = await session.send(session.behindPooler ? undefined : name, text, values);
        // Several statements give a result each.
        return Array.isArray(result) ? result.flatMap(({ rows }) => rows) : result.rows;
      } catch (error) {
        throw translate(error, session);
      } finally {
        call.cancel = undefined;
        session.release(session.lost);
      }
    }, lane.deadlineMs);
  }

  async function transaction<Result>(
    work: (sql: Transaction) => Promise<Result>,
    { snapshot = false }: { snapshot?: boolean } = {},
  ): Promise<Result> {
    const session = await guard((call) => acquire(snapshot ? snapshots : background, call));
    let ended = false;

    function step<Value>(action: () => Promise<Value>): Promise<Value> {
      // By then the session is someone else's.
      if (ended) return Promise.reject(new Error("This transaction has ended."));
      return guard(action).catch((error) => Promise.reject(translate(error, session)));
    }

    try {
      await step(() =>
        session.query(`begin isolation level ${snapshot ? "repeatable read read only" : "read committed"}`),
      );
      const result = await work({
        query: async (text, values) => (await step(() => session.query(text, values))).rows,
        script: async (text) => void (await step(() => session.query(text))),
        copy: async (target, rows) => void (await step(() => session.copy(target, rows))),
      });
      const { command } = await step(() => session.query("commit"));
      if (command !== "COMMIT") throw new Error("The transaction was rolled back, because a statement in it failed.");
      return result;
    } catch (error) {
      await step(() => session.query("rollback")).catch(() => {
        session.lost = true;
      });
      throw error;
    } finally {
      ended = true;
      session.release(session.lost);
    }
  }

  return {
    run: ({ name, text }, values) => send(requests, text, values, name),
    query: (text, values) => send(background, text, values),
    transaction,
    close() {
      closed = true;
      return close();
    },
  };
}
