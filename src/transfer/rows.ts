import { invalid } from "../contract/validate.js";

/** One row of input: a record that is yet to be checked, or why it could not be read. */
export interface Row {
  line: number;
  record?: unknown;
  fault?: string;
  /** The row as it was written, where there is no record to stand for it. */
  text?: string;
  /** The kind of record that such a row is, unless it says otherwise. */
  kind?: string | undefined;
}

/** A file, or anything else with rows. They come in batches, since awaiting each would cost more than reading it. */
export interface Source {
  name: string;
  batches: AsyncIterable<Row[]>;
}

const BATCH_ROWS = 1000;

/** Records that are already objects. Each one's line is its place, from 1. */
export function recordSource(records: Iterable<unknown> | AsyncIterable<unknown>): Source {
  async function* batches(): AsyncGenerator<Row[]> {
    let batch: Row[] = [];
    let line = 0;
    for await (const record of records) {
      batch.push(asJson(++line, record));
      if (batch.length < BATCH_ROWS) continue;
      yield batch;
      batch = [];
    }
    yield batch;
  }
  if (typeof records === "string") throw invalid("Give the records as objects, not as text.");
  return { name: "records", batches: batches() };
}

/** Gives a record the meaning that it would have in a file, where a Date is its text and undefined is absent. */
function asJson(line: number, record: unknown): Row {
  try {
    return { line, record: JSON.parse(JSON.stringify(record) ?? "null") };
  } catch (error) {
    return { line, fault: `The record is not JSON: ${(error as Error).message.split("\n")[0]}.` };
  }
}

const QUOTED_CHARACTERS = 60;

/** A piece of the input, short and safe to print. */
export function quote(text: string): string {
  return JSON.stringify(text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text);
}
