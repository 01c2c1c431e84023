/**
 * PostgreSQL inside the process: PGlite, in a thread. It has one session, so it is a pool of one, and the pool's queue
 * is the mutex that keeps every other statement out of a transaction.
 */
import { join, resolve } from "node:path";
import type { Logger } from "pino";
import { causeOf, createBreaker } from "../../core/breaker.js";
import { SetupError } from "../../core/settings.js";
import type { Database } from "../database.js";
import { createDatabase, DEFAULT_PLANS, INDEX_PLANS } from "../driver.js";
import { createPool } from "../sessions.js";
import { CLUSTER, lockFolder } from "./data-folder.js";
import { ThreadSocket } from "./thread-socket.js";
import { keepUp } from "./upkeep.js";

const UPKEEP_MS = 2000;
/** A request may have to wait for a whole step of an import. */
const REQUEST_DEADLINE_MS = 30_000;

/** Fails with a SetupError while another process has the folder open. */
export async function openEmbedded(dataDir: string, logger: Logger): Promise<Database> {
  const folder = resolve(dataDir);
  const unlock = await lockFolder(folder);
  let exited = Promise.resolve();
  let started = false;

  const pool = createPool({
    // All named, so that no PG* variable meant for another database applies.
    ...{ host: "embedded", user: "postgres", database: "postgres", password: "unused", ssl: false },
    max: 1,
    idleTimeoutMillis: 0,
    stream() {
      const socket = new ThreadSocket(join(folder, CLUSTER), exited);
      exited = socket.exited;
      return socket.on("error", (error) => {
        if (started) logger.error(`The embedded database stopped, and will start again: ${error.message}`);
      });
    },
  });

  async function shutDown(): Promise<void> {
    await pool.end();
    await exited;
    await unlock();
  }

  try {
    (await pool.acquire()).release();
    started = true;
  } catch (error) {
    await shutDown();
    throw new SetupError(`Can't open the data folder ${folder}: ${causeOf(error)}.`);
  }

  // A thread is never out of reach, only busy, so this breaker never opens: it keeps the deadlines.
  const breaker = createBreaker({
    name: "The embedded database",
    logger,
    patienceMs: Number.POSITIVE_INFINITY,
    probe: async () => {},
    disconnect() {},
  });
  let closing: Promise<void> | undefined;

  const database = createDatabase({
    requests: { pool, settings: INDEX_PLANS, deadlineMs: REQUEST_DEADLINE_MS },
    background: { pool, settings: DEFAULT_PLANS },
    snapshots: { pool, settings: DEFAULT_PLANS },
    breaker,
    // Cutting the session would restart the engine under everyone else.
    interrupt() {},
    close() {
      clearTimeout(upkeep);
      closing ??= shutDown().finally(breaker.stop);
      return closing;
    },
  });

  const upkeep = setTimeout(async () => {
    await keepUp(database).catch((error) => {
      if (!closing) logger.warn(`Upkeep of the embedded database failed: ${causeOf(error)}`);
    });
    if (!closing) upkeep.refresh();
  }, UPKEEP_MS).unref();

  return database;
}
