/**
 * PostgreSQL as the rest of Fanline sees it, whether a server or the embedded engine.
 *
 * `bigint` columns and arrays arrive as JavaScript bigints, `bytea` as Buffers, and `json` parsed. A database that is
 * out of reach, or too slow, rejects with the Problem `unavailable`.
 */
import { createHash } from "node:crypto";

/** A short query on the path of a request: prepared once, planned for index scans, and given a tight deadline. */
export interface Statement<Row> {
  name: string;
  text: string;
  /** Never set; it carries the type of the rows. */
  row?: Row;
}

export function statement<Row>(text: string): Statement<Row> {
  return { name: fingerprint(text), text };
}

export function fingerprint(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

export interface Reader {
  run<Row>(statement: Statement<Row>, values: unknown[]): Promise<Row[]>;
}

export interface Sql {
  /** For work that is rare or slow. It never takes a connection from requests, except on the embedded engine. */
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
}

export interface Transaction extends Sql {
  /** Runs several statements that have no parameters. */
  script(text: string): Promise<void>;
  /** Loads rows in COPY's text format into `target`, a table with an optional list of columns. */
  copy(target: string, rows: Buffer): Promise<void>;
}

export interface Database extends Reader, Sql {
  /**
   * Commits if `work` resolves. With `snapshot`, it is read-only and sees one state throughout.
   * The embedded engine has one session, so `work` must use nothing but its transaction.
   */
  transaction<Result>(work: (sql: Transaction) => Promise<Result>, options?: { snapshot?: boolean }): Promise<Result>;
  close(): Promise<void>;
}

/** The row of a query that always gives one. */
export async function only<Row>(rows: Promise<Row[]>): Promise<Row> {
  return (await rows)[0] as Row;
}

/** An `int[]` parameter. The driver would quote and escape each of what may be thousands of numbers. */
export function intArray(numbers: readonly number[]): string {
  return `{${numbers.join()}}`;
}
