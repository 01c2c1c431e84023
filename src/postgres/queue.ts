/**
 * The queue of slow jobs, on pg-boss. A write asks for a job by putting a row into the outbox, in its own transaction;
 * a worker moves such rows into pg-boss, which hands them out, retries them, and keeps those that never succeed.
 */
import type { Db, JobInsert, PgBoss } from "pg-boss";
import { SetupError } from "../core/settings.js";
import { type Database, only, type Sql, statement, type Transaction } from "./database.js";

export interface DeadJob {
  id: string;
  job: string;
  data: unknown;
  error: string;
  failedAt: Date;
}

export const DEAD_LETTERS = "dead";

const SCHEMA = "fanline";
/** How soon the job of a killed worker is noticed, once its heartbeat is overdue. */
const SUPERVISE_SECONDS = 5;
const RELAY_ROWS = 1000;

/** pg-boss takes a quarter of a second to load, which a command that runs no job shouldn't pay. */
const loadPgBoss = (): Promise<typeof import("pg-boss")> => import("pg-boss");

/** Statements sent together are a transaction already, and one that rolls itself back when it fails. */
function unwrapped(script: string): string {
  return script.replace(/^\s*BEGIN;([\s\S]*)COMMIT;\s*$/, "$1");
}

function adapt(sql: Sql): Db {
  const asPgWould = (row: object): object =>
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [name, typeof value === "bigint" ? String(value) : value]),
    );
  return {
    executeSql: async (text, values) => ({ rows: (await sql.query<object>(unwrapped(text), values)).map(asPgWould) }),
  };
}

/** pg-boss starts only on its own version of its tables. A pg-boss with another needs one of Fanline's migrations. */
const TABLES_VERSION = 50;

/** Otherwise the server would start, and no job would ever run. */
export async function checkQueue(sql: Sql): Promise<void> {
  const { version } = await only(sql.query<{ version: number }>("select version from fanline.version"));
  if (version !== TABLES_VERSION) {
    throw new SetupError(`The job queue's tables are version ${version}, and this Fanline needs ${TABLES_VERSION}.`);
  }
}

export async function installQueue(sql: Pick<Transaction, "script">): Promise<void> {
  await sql.script(unwrapped((await loadPgBoss()).getConstructionPlans(SCHEMA, { createSchema: false })));
}

export async function createBoss(database: Database): Promise<PgBoss> {
  return new (await loadPgBoss()).PgBoss({
    db: adapt(database),
    schema: SCHEMA,
    migrate: false,
    registerInstance: false,
    openTelemetry: { enabled: false },
    superviseIntervalSeconds: SUPERVISE_SECONDS,
    monitorIntervalSeconds: SUPERVISE_SECONDS,
  });
}

const ANY_REQUESTED = statement("select from fanline.outbox where job = any($1) order by id limit 1");

/** Moves some requests for the named jobs from the outbox to pg-boss, all or none, and gives the names that it moved. */
export async function relayOutbox(database: Database, boss: PgBoss, names: string[]): Promise<string[]> {
  if ((await database.run(ANY_REQUESTED, [names])).length === 0) return [];
  return database.transaction(async (sql) => {
    const groups = await sql.query<{ job: string; jobs: JobInsert[] }>(
      /* sql */ `
      with taken as (
        delete from fanline.outbox
        where id in (select id from fanline.outbox where job = any($1) order by id limit $2 for update skip locked)
        returning *
      )
      select job, json_agg(json_build_object('data', data, 'deadLetter', '${DEAD_LETTERS}') order by id) as jobs from taken group by job`,
      [names, RELAY_ROWS],
    );
    for (const { job, jobs } of groups) await boss.insert(job, jobs, { db: adapt(sql) });
    return groups.map(({ job }) => job);
  });
}

// Only a requested job has data. pg-boss keeps its schedule in a queue whose name begins with an underscore.
const DEPTH = statement<{ pending: number; dead: number }>(/* sql */ `
  select ((select count(*) from fanline.outbox) + count(*) filter (where name <> '${DEAD_LETTERS}'))::int as pending,
    count(*) filter (where name = '${DEAD_LETTERS}')::int as dead
  from fanline.job
  where state in ('created', 'retry', 'active') and data is not null and left(name, 1) <> '_'`);

/** One snapshot, so a job on its way from the outbox is counted once. Scheduled work is never pending. */
export function queueDepth(database: Database): Promise<{ pending: number; dead: number }> {
  return only(database.run(DEPTH, []));
}

/** Oldest first. */
export function listDeadJobs(sql: Sql, limit: number): Promise<DeadJob[]> {
  return sql.query(
    /* sql */ `
    select id, source_name as job, data, created_on as "failedAt",
      coalesce(source_output->>'message', source_output#>>'{value,message}', source_output::text, '') as error
    from fanline.job where name = '${DEAD_LETTERS}' order by created_on, id limit $1`,
    [limit],
  );
}

/** Sends the given dead letters, or all, back through the outbox. Gives how many there were. */
export async function retryDeadJobs(sql: Sql, ids: string[] | undefined): Promise<number> {
  const retried = await sql.query(
    /* sql */ `
    with dead as (
      delete from fanline.job where name = '${DEAD_LETTERS}' and ($1::uuid[] is null or id = any($1)) returning *
    )
    insert into fanline.outbox (job, data) select source_name, data::json from dead order by created_on returning id`,
    [ids],
  );
  return retried.length;
}
