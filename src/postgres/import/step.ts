/**
 * An import is a series of steps, each in two halves.
 *
 * The plan judges every staged row at once, without the log's lock, into the table `work.<name>_plan`. A row there has
 * its `line`, a `verdict` if it is not to be written, and a `place`: the running cost of the rows up to it.
 * A dry run stops here, so it reports what a real run would do.
 *
 * The write applies one range of places under the lock, and guards only what may have changed since the plan.
 *
 * Inserting rows is most of the work, so an import's chunks of `independent` rows share the lock with one another. All
 * other writes stay out, so the guards hold, and the plan has no repeats, so the inserts can't collide. Before a chunk
 * updates anything that another might, it takes its turn, which it keeps until it commits.
 *
 * Plans reach the truth through correlated subqueries alone, so that their cost follows the import and not the tables,
 * whose statistics an import has just made wrong.
 */
import { LIMITS } from "../../contract/limits.js";
import type { RecordKind } from "../../contract/records.js";
import { REFUSALS } from "../reactions.js";
import { logChange, type Write, write } from "../write.js";

export const SKIPS = {
  self: "An account can't follow, block or mute itself.",
  repeat: "It repeats another row.",
  exists: "It is already there.",
  erased: "It names an erased account.",
  blocked: "One of the two accounts blocks the other.",
  deleted: "The post is deleted.",
};

export const FAILURES = {
  missing: "The post that it refers to is neither in this import nor already there.",
  id_taken: 'Another post has this "id".',
  future: "Its time is in the future, by PostgreSQL's clock.",
  crowded: "Too many posts have this very time. Spread their dates out.",
  follows: `An account can follow at most ${LIMITS.follows} others.`,
  ...REFUSALS,
  markers: `An account can have at most ${LIMITS.markers} markers.`,
};

export interface PlanOptions {
  /** Zero for a tenant that a dry run would have created. */
  tenant: number;
  update: boolean;
  /** Whether any staged row refers to a post. */
  references: boolean;
  /** False when no post has an id, and no named account has posted. A plan without look-ups can run in parallel. */
  postsMayExist: boolean;
}

export interface Chunk {
  tenant: number;
  plan: string;
  after: number;
  upto: number;
  overwrite: boolean;
  private: boolean;
}

/** Null once the tenant is erased. `stale` asks for a new plan: the truth has changed in a way that spoils this one. */
export type ChunkResult = { applied: number; stale: boolean; lockedMs: number } | null;

export interface Step {
  name: RecordKind | "name";
  plan(options: PlanOptions): string[];
  write: Write<Chunk, ChunkResult>;
  /** SQL that picks out one stretch of the plan, whose rows need no order. The write must be one that `shares`. */
  independent?: string;
  /** SQL for the record of the staged row `s`, in a step that can fail rows. */
  given?: string;
}

interface ChunkSource {
  name: string;
  /** The plan's columns that the body needs, with their types. */
  columns: Record<string, string>;
  declare?: string;
  /** Whether it may run beside another chunk. If so, the body must `TAKE_TURN` once, before it uses `w.at` for good. */
  shares?: boolean;
  body: string;
}

/** Two imports may have rows in common, so they share nothing. Each is listed before it asks, so one sees the other. */
const IS_ONLY_IMPORT = "(select count(*) = 1 from fanline.imports)";

/** Moves the chunk's position past those of chunks that took their turns first. A chunk is a group of one. */
export const TAKE_TURN = "first := greatest(first, fanline.take_turn()); w.at := first;";

/**
 * The body selects from `$chunk`, as `c`, or more cheaply from just some columns, `$chunk(x, y)`. It has each column
 * `x` as the array `x_` too. It adds to `applied`, and may set `stale`. `numbers` is its to use, and `gone` is for
 * `findErased`.
 */
export function chunkWrite({ name, columns, declare = "", shares, body }: ChunkSource): Write<Chunk, ChunkResult> {
  const names = Object.keys(columns);
  const arraysOf = (some: string[]): string => some.map((column) => `${column}_`).join();
  const rowsOf = (some: string[]): string => `unnest(${arraysOf(some)}) c (${some.join()})`;
  const gathered = names.map((column) => `array_agg(${column}::${columns[column]})`).join();
  return write({
    name: `import_${name}`,
    sharesLock: shares ? IS_ONLY_IMPORT : undefined,
    fields: "tenant int, plan text, after bigint, upto bigint, overwrite boolean, private boolean",
    declare: `${names.map((column) => `${column}_ ${columns[column]}[];`).join(" ")}
      began timestamptz := clock_timestamp(); applied int := 0; stale boolean := false; numbers int[]; gone int[]; ${declare}`,
    body: /* sql */ `
      exit write when not exists (select from fanline.tenants where number = w.tenant and name is not null);
      execute format('select ${gathered} from fanline.%I where place > $1 and place <= $2 and verdict is null', w.plan)
        into ${arraysOf(names)} using w.after, w.upto;
      <<chunk>> begin
        ${body.replaceAll(/\$chunk(?:\((.*?)\))?/g, (_, some?: string) => rowsOf(some?.split(", ") ?? names))}
      end;
      result := json_build_object(
        'applied', applied, 'stale', stale, 'lockedMs', 1000 * extract(epoch from clock_timestamp() - began));`,
  });
}

/** Sets `gone` to those of these accounts that are erased. */
export function findErased(accounts: string): string {
  return /* sql */ `gone := array(
    select number from fanline.accounts
    where exists (select from fanline.accounts where erased) and erased and number = any(${accounts}));`;
}

/** Logs a change that ends in a list, unless the list is empty. */
export function logAny(start: string, list: string): string {
  return `if cardinality(${list}) > 0 then ${logChange(`${start}, ${list}`)} end if;`;
}

/** Makes a table anew. */
export function derive(table: string, query: string): string {
  return `drop table if exists work.${table};
    create unlogged table work.${table} with (autovacuum_enabled = off) as ${query};
    analyze work.${table}`;
}

/** With `update`, rows that repeat one another apply in turn: each field takes the last value that any gave it. */
export function mergeRepeats(table: RecordKind, identity: string[], fields: string[], among: string = "true"): string {
  const last = (field: string): string =>
    `(array_agg(${field} order by line desc) filter (where ${field} is not null))[1] as ${field}`;
  const key = identity.join();
  return /* sql */ `
    update work.${table} s set ${fields.map((field) => `${field} = merged.${field}`).join()}
    from (
      select ${key}, ${fields.map(last).join()} from work.${table}
      where ${among} and (${key}) in (select ${key} from work.${table} group by ${key} having count(*) > 1)
      group by ${key}
    ) merged
    where ${among} and ${identity.map((column) => `s.${column} = merged.${column}`).join(" and ")}`;
}

interface GroupLimit {
  limit: number;
  verdict: keyof typeof FAILURES;
  /** The plan's columns that make a group, `g`. */
  group: string;
  /** SQL for how many rows `g` already has. */
  held: string;
  /** SQL that picks out the rows whose groups could be at fault, where that saves counting the others. */
  suspect?: string;
}

/** Fails the last rows of each group that would take it past a limit. */
export function failPastLimit(
  table: RecordKind,
  { limit, verdict, group, held, suspect = "true" }: GroupLimit,
): string {
  return /* sql */ `
    with full_groups as materialized (
      select * from (
        select g.*, ${limit} - ${held} as room
        from (
          select ${group}, count(*) as added from work.${table}_plan where verdict is null and ${suspect} group by ${group}
        ) g
      ) sized where added > room
    )
    update work.${table}_plan set verdict = '${verdict}' where exists (select from full_groups) and line in (
      select line from (
        select line, room, row_number() over (partition by ${group} order by line) as nth
        from work.${table}_plan join full_groups using (${group}) where verdict is null
      ) counted where nth > room
    )`;
}
