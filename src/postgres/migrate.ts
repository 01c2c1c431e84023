/** Brings the schema `fanline` up to this build: its migrations in order, the job queue's tables, and a function for each write. */
import pg from "pg";
import { SetupError } from "../core/settings.js";
import type { Database, Sql, Transaction } from "./database.js";
import { MIGRATIONS } from "./migrations/index.js";
import { checkQueue, installQueue } from "./queue.js";
import type { Write } from "./write.js";

type Writes = Write<never, unknown>[];

interface Missing {
  /** How many migrations the database has. */
  version: number;
  queue: boolean;
  writes: Writes;
}

/** The timeout frees the lock of a process that froze while it migrated. */
const LOCK = /* sql */ `
  set local idle_in_transaction_session_timeout = '30s';
  select pg_advisory_xact_lock(x'66616e6c696e6502'::bigint)`;

const INSUFFICIENT_PRIVILEGE = "42501";

async function findMissing(sql: Sql, writes: Writes): Promise<Missing> {
  const [found] = await sql.query<{ tables: string[]; functions: string[] }>(/* sql */ `
    select array(select relname::text from pg_class where relnamespace = n.oid) as tables,
      array(select proname::text from pg_proc where pronamespace = n.oid) as functions
    from pg_namespace n where nspname = 'fanline'`);
  const [applied] = found?.tables.includes("migrations")
    ? await sql.query<{ version: number }>("select max(version) as version from fanline.migrations")
    : [];
  const version = applied?.version ?? 0;
  if (version > MIGRATIONS.length) {
    throw new SetupError(
      `The database's schema is version ${version}, newer than this Fanline's ${MIGRATIONS.length}. Upgrade Fanline.`,
    );
  }
  const hasQueue = found?.tables.includes("job") ?? false;
  if (hasQueue && version === MIGRATIONS.length) await checkQueue(sql);
  const installed = new Set(found?.functions);
  return {
    version,
    queue: !hasQueue,
    writes: writes.filter(({ name }) => !installed.has(name.toLowerCase())),
  };
}

function isCurrent({ version, queue, writes }: Missing): boolean {
  return version === MIGRATIONS.length && !queue && writes.length === 0;
}

function explainRefusal(error: unknown): never {
  if (error instanceof pg.DatabaseError && error.code === INSUFFICIENT_PRIVILEGE) {
    throw new SetupError(
      `The role in FANLINE_DATABASE_URL must own or be able to create the schema fanline: ${error.message}.`,
    );
  }
  throw error;
}

/** For a caller that has the database to itself. */
export async function applyMissing(sql: Omit<Transaction, "copy">, writes: Writes): Promise<number> {
  const missing = await findMissing(sql, writes);
  if (missing.version === 0) {
    // "if not exists" would ask for the right to create schemas even when an administrator has made this one.
    const schemas = await sql.query("select from pg_namespace where nspname = 'fanline'");
    if (schemas.length === 0) await sql.script("create schema fanline");
    await sql.script("create table fanline.migrations (version int primary key, applied timestamptz default now())");
  }
  const pending = MIGRATIONS.slice(missing.version);
  for (const [index, migration] of pending.entries()) {
    await sql.script(migration);
    await sql.query("insert into fanline.migrations (version) values ($1)", [missing.version + index + 1]);
  }
  if (missing.queue) await installQueue(sql);
  for (const { definition } of missing.writes) await sql.script(definition);
  return pending.length;
}

/** Gives the number of migrations applied. All or nothing, and safe when several processes start at once. */
export async function migrate(database: Database, writes: Writes): Promise<number> {
  if (isCurrent(await findMissing(database, writes).catch(explainRefusal))) return 0;
  return database
    .transaction(async (sql) => {
      await sql.script(LOCK);
      return applyMissing(sql, writes);
    })
    .catch(explainRefusal);
}

export async function hasSchema(sql: Sql): Promise<boolean> {
  return (await findMissing(sql, []).catch(explainRefusal)).version > 0;
}

export async function checkSchema(database: Database, writes: Writes): Promise<void> {
  if (!isCurrent(await findMissing(database, writes).catch(explainRefusal))) {
    throw new SetupError("The database's schema is missing or out of date. Run `fanline migrate`.");
  }
}
