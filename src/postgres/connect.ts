/** A PostgreSQL server, reached directly or through a pooler in transaction mode. */
import { Socket } from "node:net";
import pg from "pg";
import type { Logger } from "pino";
import { causeOf, createBreaker } from "../core/breaker.js";
import { SetupError } from "../core/settings.js";
import type { Database } from "./database.js";
import { createDatabase, DEFAULT_PLANS, INDEX_PLANS } from "./driver.js";
import { createPool, type Session, type SessionPool } from "./sessions.js";

const OLDEST_VERSION = 15;
const REQUEST_SESSIONS = 10;
const BACKGROUND_SESSIONS = 6;
const SNAPSHOT_SESSIONS = 3;
const IDLE_SESSION_MS = 60_000;
const FIRST_CONNECTION_MS = 10_000;
const PATIENCE_MS = 1500;
const STATEMENT_MS = 10_000;
/** Later than the server's own timeout: this one is for a connection that has silently died. */
const REQUEST_DEADLINE_MS = STATEMENT_MS + 2000;
const KEEP_ALIVE_MS = 10_000;
const CLOSE_MS = 2000;
const TOO_MANY_CONNECTIONS = "53300";

/** Fails with a SetupError unless the server is there and fit for Fanline. */
export async function connectPostgres(url: string, logger: Logger): Promise<Database> {
  await checkServer(url);
  return openPostgres(url, logger, { name: "PostgreSQL", patienceMs: PATIENCE_MS });
}

async function checkServer(connectionString: string): Promise<void> {
  const pool = createPool({ connectionString, connectionTimeoutMillis: FIRST_CONNECTION_MS });
  let server: { version: number; encoding: string; standby: boolean };
  try {
    [server] = await ask(
      pool,
      `select current_setting('server_version_num')::int / 10000 as version,
        current_setting('server_encoding') as encoding, pg_is_in_recovery() as standby`,
    );
  } catch (error) {
    throw new SetupError(`Can't connect to PostgreSQL (FANLINE_DATABASE_URL): ${explain(error)}.`);
  } finally {
    await pool.end();
  }
  if (server.version < OLDEST_VERSION) {
    throw new SetupError(`Fanline needs PostgreSQL ${OLDEST_VERSION} or later, and this server is ${server.version}.`);
  }
  if (server.encoding !== "UTF8") {
    throw new SetupError(`Fanline needs a database whose encoding is UTF8, and this one's is ${server.encoding}.`);
  }
  if (server.standby) {
    throw new SetupError(
      "FANLINE_DATABASE_URL names a standby. Name the primary, and put standbys in FANLINE_REPLICA_URLS.",
    );
  }
}

function explain(error: unknown): string {
  return causeOf(error)
    .replace(/^connect ECONNREFUSED (.*)/, "the connection to $1 was refused")
    .replace(/^SASL: .*client password must be.*/, "the server asks for a password, and the URL has none");
}

async function ask(pool: SessionPool, text: string): Promise<pg.QueryResult["rows"]> {
  const session = await pool.acquire();
  try {
    return (await session.query(text)).rows;
  } finally {
    session.release();
  }
}

/** A pooler makes up the process id that it announces, since the client has no backend of its own. */
async function detectPooler(client: pg.ClientBase): Promise<void> {
  const session = client as Session;
  const { rows } = await session.query("select pg_backend_pid() as pid");
  session.behindPooler = rows[0].pid !== session.processID;
}

/** Connects when first used. */
export function openPostgres(url: string, logger: Logger, patience: { name: string; patienceMs: number }): Database {
  const sockets = new Set<Socket>();
  const config: pg.PoolConfig = {
    connectionString: url,
    fallback_application_name: "fanline",
    idleTimeoutMillis: IDLE_SESSION_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    onConnect: detectPooler,
    stream() {
      const socket = new Socket().once("close", () => sockets.delete(socket));
      sockets.add(socket);
      return socket;
    },
  };
  const requests = createPool({ ...config, max: REQUEST_SESSIONS, min: 2 });
  const background = createPool({ ...config, max: BACKGROUND_SESSIONS });
  const snapshots = createPool({ ...config, max: SNAPSHOT_SESSIONS });
  const probes = createPool({ ...config, max: 1 });

  async function probe(): Promise<void> {
    try {
      // The probe's own session may be one that died unnoticed, which says nothing about the server.
      await ask(probes, "").catch((error) => (breaker.isOpen ? Promise.reject(error) : ask(probes, "")));
    } catch (error) {
      if (!(error instanceof pg.DatabaseError && error.code === TOO_MANY_CONNECTIONS)) throw error;
    }
  }

  function disconnect(): void {
    for (const socket of sockets) socket.destroy();
  }

  const breaker = createBreaker({ ...patience, logger, probe, disconnect });
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    const impatient = setTimeout(breaker.stop, CLOSE_MS);
    await Promise.all([requests.end(), background.end(), snapshots.end(), probes.end()]);
    clearTimeout(impatient);
    breaker.stop();
  }

  return createDatabase({
    requests: {
      pool: requests,
      settings: `${INDEX_PLANS} set statement_timeout = ${STATEMENT_MS}`,
      deadlineMs: REQUEST_DEADLINE_MS,
    },
    background: { pool: background, settings: DEFAULT_PLANS },
    snapshots: { pool: snapshots, settings: DEFAULT_PLANS },
    breaker,
    interrupt: (session) => session.connection.stream.destroy(),
    close: () => (closing ??= close()),
  });
}
