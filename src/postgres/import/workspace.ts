/**
 * An import's own tables. They are unlogged, and dropped whole, so they cost no WAL and leave nothing to vacuum.
 * An import that was killed stops saying that it is alive, and the next sweep drops what it left.
 */
import { Problem } from "../../contract/problems.js";
import type { Database } from "../database.js";

/** In its SQL, `work.x` is this import's table `x`. */
export interface Workspace {
  /** The position at which the import began, by PostgreSQL's clock. */
  began: bigint;
  nameOf(table: string): string;
  /** Each statement is its own transaction, so that the embedded engine serves requests in between. */
  run(statements: string[]): Promise<void>;
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  copy(table: string, rows: Buffer): Promise<void>;
  /** Throws if PostgreSQL has crashed since the import began, which empties unlogged tables. */
  checkIntact(): Promise<void>;
  close(): Promise<void>;
}

const HEARTBEAT_MS = 15_000;
const ABANDONED_SECONDS = 300;
/** A parallel hash is no faster here, and takes more shared memory than Docker gives a container by default. */
const BULK_SETTINGS = `set local work_mem = '64MB'; set local default_statistics_target = 20;
  set local enable_parallel_hash = off;`;

/** Drops the tables of imports that have ended or died. */
export async function sweepImports(database: Database): Promise<void> {
  await database.query("delete from fanline.imports where heard < now() - make_interval(secs => $1)", [
    ABANDONED_SECONDS,
  ]);
  const leftovers = await database.query<{ tables: string }>(/* sql */ `
    select string_agg(format('fanline.%I', relname), ', ' order by relname) as tables
    from pg_class, substring(relname from '^import_([0-9]+)_') as owner
    where relnamespace = 'fanline'::regnamespace and relkind = 'r' and owner is not null
      and owner not in (select number::text from fanline.imports)
    group by owner`);
  for (const { tables } of leftovers) await database.query(`drop table if exists ${tables}`);
}

export async function openWorkspace(database: Database): Promise<Workspace> {
  await sweepImports(database);
  const [opened] = await database.query(
    "insert into fanline.imports default values returning number, fanline.clock_position() as began",
  );
  const { number, began } = opened as { number: number; began: bigint };
  const nameOf = (table: string): string => `import_${number}_${table}`;
  const qualify = (text: string): string => text.replaceAll(/\bwork\./g, `fanline.${nameOf("")}`);
  const query: Workspace["query"] = (text, values) => database.query(qualify(text), values);
  await query("create unlogged table work.canary as select true as alive");

  // A missed beat is made up by the next, and an outage fails the import's own statements.
  const beat = (): void =>
    void database.query("update fanline.imports set heard = now() where number = $1", [number]).catch(() => {});
  const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();

  return {
    began,
    nameOf,
    query,
    async run(statements) {
      for (const text of statements) await database.transaction((sql) => sql.script(BULK_SETTINGS + qualify(text)));
    },
    copy: (table, rows) => database.transaction((sql) => sql.copy(`fanline.${nameOf(table)}`, rows)),
    async checkIntact() {
      if ((await query("select from work.canary")).length === 0) {
        throw new Problem("unavailable", "PostgreSQL restarted and lost the staged rows. Run the import again.");
      }
    },
    async close() {
      clearInterval(heartbeat);
      await database.query("delete from fanline.imports where number = $1", [number]);
      await sweepImports(database);
    },
  };
}
