/**
 * Every change to the truth is a `Write`: a PL/pgSQL function that takes the log's lock, applies a group of inputs and
 * logs what changed. Calling it is one statement, so the lock is never held across a round trip and a frozen process
 * can't stop the others. Each statement inside takes its snapshot after the lock, so its checks are never stale.
 *
 * The rules live in TypeScript. A body guards only what can race: a key, a block, an erasure.
 */
import { fingerprint, only, type Reader, type Statement, statement } from "./database.js";

export interface Write<Input, Result> {
  /** The function's name carries its fingerprint, so that two versions of Fanline can share a database. */
  name: string;
  definition: string;
  call: Statement<{ results: Result[] }>;
  gatherMs: number;
  /** Never set; it carries the type of an input. */
  accepts?(input: Input): void;
}

interface WriteSource {
  name: string;
  /** An input's fields, as SQL columns. Bigints travel as strings. */
  fields: string;
  /** More PL/pgSQL variables. */
  declare?: string;
  /** SQL for whether to take the lock in shared mode. See `import/step.ts`. */
  sharesLock?: string | undefined;
  /** How long a process with no time to spare waits for more such writes. */
  gatherMs?: number;
  body: string;
}

const GATHER_MS = 6;

/** Like a request's `INDEX_PLANS`, but a function carries its own, so they hold behind a pooler too. */
const WRITE_PLANS = `set enable_seqscan = off set enable_hashjoin = off set enable_mergejoin = off
  set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan`;

/**
 * A write whose body handles the whole group at once. It selects from `$inputs`, where each row has the fields and its
 * own position, `at`. It sets `results` in input order, appends to `changes`, and counts new feed posts in `published`.
 */
export function groupWrite<Input, Result>(parts: WriteSource): Write<Input, Result> {
  const { name, fields, declare = "", sharesLock = "false", gatherMs = GATHER_MS, body } = parts;
  const inputs = `(select given.*, first + given.ordinality - 1 as at
    from rows from (json_to_recordset(writes) as (${fields})) with ordinality given)`;
  const source = /* sql */ `(writes json, size int) returns json language plpgsql ${WRITE_PLANS} as $write$
    declare
      first bigint := fanline.lock_log(${sharesLock});
      results json[] := '{}';
      changes json[] := '{}';
      published int := 0;
      ${declare}
    begin
      ${body.replaceAll("$inputs", inputs)}
      if cardinality(changes) > 0 then
        insert into fanline.log (position, previous, posts_so_far, changes)
        select first + size - 1, position, posts_so_far + published, to_json(changes)
        from (select position, posts_so_far from fanline.log order by position desc limit 1) head;
      end if;
      return to_json(results);
    end $write$`;
  const versioned = `${name}_${fingerprint(source)}`;
  return {
    name: versioned,
    gatherMs,
    definition: `create or replace function fanline.${versioned}${source}`,
    call: statement(`select fanline.${versioned}($1, $2) results`),
  };
}

/**
 * A write whose body handles one input, `w`, at position `w.at`. It may set `result`, append to `changes`,
 * and leave early with `exit write`.
 */
export function write<Input, Result = null>({ declare = "", body, ...rest }: WriteSource): Write<Input, Result> {
  return groupWrite({
    ...rest,
    declare: "w record; result json;",
    body: /* sql */ `
      for w in select * from $inputs inputs loop
        result := null;
        <<write>> declare ${declare} begin ${body} end;
        results := array_append(results, result);
      end loop;`,
  });
}

/** Commits a group of inputs, each already as JSON, and gives their results. */
export async function commitGroup<Result>(
  database: Reader,
  { call }: Write<never, Result>,
  inputs: string[],
): Promise<Result[]> {
  return (await only(database.run(call, [`[${inputs.join()}]`, inputs.length]))).results;
}

/** SQL that logs one `Change`, given as the SQL for its parts. */
export function logChange(parts: string): string {
  return `changes := array_append(changes, json_build_array(${parts}));`;
}
