/** A file, JSON Lines or a table, as rows of records. */
import { Problem } from "../contract/problems.js";
import { RECORDS, type ReadOptions } from "../contract/records.js";
import { invalid } from "../contract/validate.js";
import type { Shapes } from "./layout.js";
import { type Bytes, isBlankOrComment, type Line, readLines } from "./lines.js";
import { quote, type Row, type Source } from "./rows.js";
import { readTable, sampleLines } from "./table.js";
import { truthOf } from "./truth.js";

const REFERENCES = ["post", "replyTo", "repostOf"];
const ROUNDED_NUMBER = /^\d(?:[.,]\d+E\+\d+|E\+\d\d)$/i;

/** The same columns fit blocks and mutes, and those of hides fit a table of likes that lacks `kind`. */
const SHAPES: Shapes = Object.fromEntries(
  Object.entries(RECORDS).map(([kind, { properties, required }]) => [
    kind,
    {
      fields: Object.keys(properties)
        .filter((field) => field !== "record")
        .flatMap((f) => (REFERENCES.includes(f) ? [f, `${f}.id`, `${f}.author`, `${f}.key`] : [f])),
      required: (required as string[]).filter((field) => field !== "record"),
      mustBeNamed: ["block", "mute", "hide"].includes(kind),
    },
  ]),
);

function jsonCell(cell: string, field: string): unknown {
  try {
    return JSON.parse(cell);
  } catch {
    throw invalid(`"${field}" must be JSON, and ${quote(cell)} is not.`);
  }
}

function typedCell(cell: string, field: string): unknown {
  switch (field) {
    case "text":
    case "name":
    case "createdAt":
    case "editedAt":
      return cell;
    case "record":
    case "state":
      return cell.toLowerCase();
    case "to":
    case "media":
    case "data":
      return jsonCell(cell, field);
    case "post":
    case "replyTo":
    case "repostOf":
      return /^\d+$/.test(cell) ? { id: cell } : jsonCell(cell, field);
    case "private":
    case "open":
    case "deleted":
    case "erased":
    case "placeholder": {
      const truth = truthOf(cell);
      if (truth !== undefined) return truth;
      throw invalid(`"${field}" must be true or false, and ${quote(cell)} is neither.`);
    }
    default:
      if (!ROUNDED_NUMBER.test(cell)) return cell;
      throw invalid(`A spreadsheet has rounded "${field}" to ${cell}. Format its column as text, and fill it again.`);
  }
}

/** A cell that can't be typed stays as it is, so that the failed row shows it. */
function typeCells(row: Row): void {
  const record = row.record as Record<string, unknown>;
  for (const field in record) {
    const cell = record[field];
    if (typeof cell !== "string") continue;
    try {
      record[field] = typedCell(cell, field);
    } catch (error) {
      row.fault ??= (error as Problem).message;
      // As JSON it would pass for an id.
      if (ROUNDED_NUMBER.test(cell)) record.unread ??= cell;
    }
    if (field.includes(".")) {
      const [reference, part] = field.split(".") as [string, string];
      record[reference] = { ...(record[reference] as object), [part]: cell };
      delete record[field];
    }
  }
}

function jsonRow({ number: line, text, ending, fault }: Line, kind: string | undefined): Row {
  // What was not UTF-8 would be when it is written out, and so would pass without being mended.
  if (fault) return { line, text: text.replace("{", '{"unread":true,'), kind, fault };
  try {
    const record = JSON.parse(text);
    return kind && record?.constructor === Object
      ? { line, record: { record: kind, ...record } }
      : { line, text, record };
  } catch (error) {
    const cause =
      ending === "" ? "The file ends in the middle of it, so it may be truncated" : (error as Error).message;
    return { line, text, kind, fault: `The row is not JSON. ${cause.toWellFormed()}.` };
  }
}

function isJsonLines(sample: Line[]): boolean {
  const starts = sample.filter((line) => !isBlankOrComment(line)).map(({ text }) => text.trimStart());
  if (/^(\[\s*(\{|$)|\{\s*$)/.test(starts[0] ?? "") && !/^\{".*\}$/.test(starts[1] ?? "")) {
    throw invalid("The file is one JSON document, not JSON Lines. For an array of records, try: jq -c '.[]'");
  }
  const objects = starts.filter((text) => /^\{\s*"/.test(text));
  return objects.length > 0 && (objects[0] === starts[0] || objects.some((text) => text.includes('"record"')));
}

async function* readRows(bytes: Bytes, options: ReadOptions): AsyncGenerator<Row[]> {
  const [sample, batches] = await sampleLines(readLines(bytes), options);
  try {
    if (isJsonLines(sample)) {
      for await (const lines of batches) {
        yield lines.filter((line) => !isBlankOrComment(line)).map((line) => jsonRow(line, options.record));
      }
    } else {
      for await (const rows of readTable([sample, batches], SHAPES, options)) {
        rows.forEach(typeCells);
        yield rows;
      }
    }
  } finally {
    await batches.return(undefined);
  }
}

/** Its batches throw a Problem, which names the file, if the file as a whole can't be read. */
export function fileSource(name: string, bytes: Bytes, options: ReadOptions): Source {
  async function* batches(): AsyncGenerator<Row[]> {
    try {
      yield* readRows(bytes, options);
    } catch (error) {
      throw error instanceof Problem ? new Problem(error.code, `${name}: ${error.message}`) : error;
    }
  }
  return { name, batches: batches() };
}
