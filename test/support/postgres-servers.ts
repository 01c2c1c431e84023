import { randomUUID } from "node:crypto";
import { realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { findProgram, freePort, launch, makeServerDir, required, runProgram, type Server } from "./processes.ts";

export interface PostgresServer extends Server {
  /** Runs SQL as the superuser, in the database of `url`. */
  query(text: string, values?: unknown[]): Promise<pg.QueryResultRow[]>;
  /** The URL of a new, empty database. */
  createDatabase(): Promise<string>;
}

export interface PostgresOptions {
  /** Keeps PostgreSQL's own defaults, fsync among them, as a benchmark must. */
  durable?: boolean;
  settings?: Record<string, string | number>;
  /** Without one, every connection is trusted. */
  password?: string;
}

const initdb = findProgram("initdb");
const pgbouncer = findProgram("pgbouncer");
export const hasPostgres = initdb !== undefined;
export const hasPgBouncer = hasPostgres && pgbouncer !== undefined;

const QUICK = { fsync: "off", full_page_writes: "off", max_connections: 300 };

/** The path of one of PostgreSQL's programs, such as pg_dump, of the same build as the test servers. */
export function postgresProgram(name: string): string {
  return join(dirname(realpathSync(required(initdb, "PostgreSQL"))), name);
}

export async function queryOnce(url: string, text: string, values?: unknown[]): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client(url).on("error", () => {});
  try {
    await client.connect();
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export function withDatabase(url: string, name: string): string {
  return new URL(`/${name}`, url).href;
}

async function createDatabaseOn(url: string): Promise<string> {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await queryOnce(url, `create database ${name}`);
  return withDatabase(url, name);
}

/** The URL of a new database on the server that a test run shares. Outside a run, use `startPostgres`. */
export function createDatabase(): Promise<string> {
  return createDatabaseOn(required(process.env.FANLINE_TEST_POSTGRES, "The test run's PostgreSQL"));
}

async function serve(dir: string, { durable, settings, password }: PostgresOptions): Promise<PostgresServer> {
  const port = await freePort();
  const url = `postgres://postgres${password ? `:${encodeURIComponent(password)}` : ""}@127.0.0.1:${port}/postgres`;
  const all = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    ...(durable ? {} : QUICK),
    ...settings,
  };
  const server = await launch({
    url,
    port,
    dir,
    program: postgresProgram("postgres"),
    args: ["-D", join(dir, "data"), ...Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`])],
    ping: () => queryOnce(url, "select"),
  });
  return Object.assign(server, {
    query: (text: string, values?: unknown[]) => queryOnce(url, text, values),
    createDatabase: () => createDatabaseOn(url),
  });
}

export async function startPostgres(options: PostgresOptions = {}): Promise<PostgresServer> {
  const dir = makeServerDir("postgres");
  const passwordFile = join(dir, "password");
  writeFileSync(passwordFile, options.password ?? "");
  await runProgram(postgresProgram("initdb"), [
    ...["-D", join(dir, "data"), "--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync"],
    ...(options.password ? ["--auth=scram-sha-256", `--pwfile=${passwordFile}`] : ["--auth=trust"]),
  ]);
  return serve(dir, options);
}

/** A streaming standby. To stall it, query `select pg_wal_replay_pause()`; to promote it, `select pg_promote()`. */
export async function startStandby(primary: { url: string }, options: PostgresOptions = {}): Promise<PostgresServer> {
  const dir = makeServerDir("standby");
  await runProgram(postgresProgram("pg_basebackup"), [
    ...["-D", join(dir, "data"), "-d", primary.url, "--write-recovery-conf", "--checkpoint=fast", "--no-sync"],
  ]);
  return serve(dir, options);
}

/** PgBouncer in transaction mode. Its `url` leads to the same database as the one given. */
export async function startPgBouncer(databaseUrl: string): Promise<Server> {
  const dir = makeServerDir("pgbouncer");
  const port = await freePort();
  const url = new URL(databaseUrl);
  const config = `[databases]
* = host=${url.hostname} port=${url.port} user=${url.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 5
server_round_robin = 1
server_login_retry = 1
`;
  writeFileSync(join(dir, "pgbouncer.ini"), config);
  url.port = String(port);
  const program = required(pgbouncer, "PgBouncer");
  return launch({
    url: url.href,
    port,
    dir,
    program,
    args: ["pgbouncer.ini"],
    ping: () => queryOnce(url.href, "select"),
  });
}
