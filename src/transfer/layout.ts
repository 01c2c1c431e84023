/** Works out a table's separator, header and kind from its first lines, or says which flag would settle them. */
import type { ReadOptions } from "../contract/records.js";
import { invalid } from "../contract/validate.js";
import { type Cells, createCellReader, type Dialect } from "./cells.js";
import type { Line } from "./lines.js";
import { quote } from "./rows.js";

/** The kinds of table that a reader knows. A column `a.b` also stands for a required `a`. */
export type Shapes = Record<string, { fields: string[]; required: string[]; mustBeNamed?: boolean }>;

export interface Layout extends Dialect {
  /** Undefined when each row has a `record` cell. */
  kind: string | undefined;
  /** Each column's field. Empty for one that is ignored, and undefined for one that has no name. */
  columns: (string | undefined)[];
  header: string | undefined;
  /** Whether the header has a space after each separator. */
  padded: boolean;
  firstLine: number;
}

interface Reading extends Dialect {
  rows: Cells[];
}

const SEPARATORS = ["\t", ",", ";", "|", " "];
const NAMED_SEPARATORS: Record<string, string> = { tab: "\t", "\\t": "\t", space: " " };
const HEADER_WITHIN_ROWS = 20;
const EDGE_HEADER = /^(source|src|from|user|follower)(node|user)?(id)?,(target|dst|dest|trg|to|follow(ee|ing|ed|s))/;
/** A column's name may hold a comma, and a field's may not. */
const MAPPING = /[^=]+(=[^,]*)?/g;
const NUMBER = /^\s*\d+\s*$/;

/** `Created At`, `created_at` and `createdAt` are one name. */
function fold(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

function filled({ cells }: Cells): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

function mostly(rows: Cells[], holds: (row: Cells) => boolean): boolean {
  return rows.filter(holds).length * 2 >= rows.length;
}

function readingsOf(sample: Line[], { separator, format }: ReadOptions): Reading[] {
  const given = separator ?? (format && "\t");
  return (given ? [NAMED_SEPARATORS[given] ?? given] : SEPARATORS).map((each) => {
    const dialect = { separator: each, copy: format === "copy" };
    return { ...dialect, rows: createCellReader(dialect).read(sample) };
  });
}

function createNamer(shapes: Shapes, map: string | undefined): (name: string) => string | undefined {
  const all = [...new Set(Object.values(shapes).flatMap((shape) => shape.fields))];
  const fields = new Map(["record", ...all].map((field) => [fold(field), field]));
  const renamed = (map?.match(MAPPING) ?? []).map((pair): [string, string] => {
    const [, from = "", to = ""] = /^,?(.+)=(.*)$/s.exec(pair) ?? [];
    const field = to === "" ? "" : fields.get(fold(to));
    if (from === "" || field === undefined) {
      throw invalid(`--map takes COLUMN=FIELD, and ${quote(pair)} is not that. The fields are: ${all.join(", ")}.`);
    }
    return [fold(from) || from, field];
  });
  const names = new Map([...fields, ...renamed]);
  return (name) => names.get(fold(name) || name.trim());
}

function kindsWith(shapes: Shapes, columns: Layout["columns"]): string[] {
  const has = (field: string): boolean => columns.some((column) => column?.split(".")[0] === field);
  return Object.keys(shapes).filter((kind) => shapes[kind]?.required.every(has));
}

/** `names` are the columns as they were written. */
function settleKind(shapes: Shapes, columns: Layout["columns"], names: string[], record?: string): string | undefined {
  const twice = columns.find((column, at) => column && columns.indexOf(column) < at);
  if (twice) throw invalid(`Two columns are "${twice}". Name all the columns with --columns.`);
  const mixed = columns.includes("record");
  const strangers = (kind: string | undefined): string[] =>
    names.filter((name, at) => {
      const column = columns[at];
      if (column === undefined) return name.trim() !== "";
      return column !== "" && kind !== undefined && !shapes[kind]?.fields.includes(column);
    });
  const fitting = kindsWith(shapes, columns).filter((kind) => record === undefined || kind === record);
  const [kind] = mixed ? [] : fitting.toSorted((a, b) => strangers(a).length - strangers(b).length);

  if (!mixed && kind === undefined) {
    const needs = Object.entries(shapes).filter(([name]) => record === undefined || name === record);
    const list = needs.map(([name, { required }]) => `${required.join(",")} (${name})`).join("; ");
    throw invalid(`The columns ${quote(names.join())} lack some that are needed: ${list}. Use --map or --columns.`);
  }
  const [stranger] = strangers(kind).map((name) => name.trim());
  if (stranger !== undefined) {
    throw invalid(
      `The column ${quote(stranger)} is not a field of ${kind ? `the record "${kind}"` : "any record"}. ` +
        `Rename it with --map ${quote(`${stranger}=FIELD`)}, or leave it out with --map ${quote(`${stranger}=`)}.`,
    );
  }
  if (kind && !record && shapes[kind]?.mustBeNamed) {
    const flags = fitting.map((each) => `--record ${each}`).join(" or ");
    throw invalid(`The columns ${quote(names.join())} don't tell the kind of record. Say it with ${flags}.`);
  }
  return kind;
}

/** The header is the row that names the most fields. What is above it is a title, unless it could be data. */
function underHeader(readings: Reading[], shapes: Shapes, options: ReadOptions): Layout {
  const fieldOf = createNamer(shapes, options.map);
  const candidates = readings.flatMap((reading) =>
    reading.rows.slice(0, HEADER_WITHIN_ROWS).map((row) => {
      const columns = row.cells.map(fieldOf);
      const known = new Set(columns.filter(Boolean)).size;
      const fits = kindsWith(shapes, columns).length > 0 && (known > 1 || reading.separator !== " ");
      return { reading, row, columns, score: fits || known > 1 ? known + known / row.cells.length : 0 };
    }),
  );
  const best = candidates.reduce((a, b) => (b.score > a.score ? b : a));
  if (best.score === 0) {
    throw invalid(
      `The columns are not known: line ${best.row.line} is ${quote(best.row.text)}. If that is a header, rename its ` +
        "columns, as in --map src=follower --map dst=followee. If there is none, name them: --columns follower,followee.",
    );
  }
  const { row, columns } = best;
  // A header of one column says nothing of the separator, and a comma is the one that a stray cell would have.
  const { rows, ...dialect } =
    row.cells.length === 1 ? (readings.find((r) => r.separator === ",") ?? best.reading) : best.reading;
  const kind = settleKind(shapes, columns, row.cells, options.record);
  const above = rows.find((each) => each.line < row.line && filled(each) === filled(row));
  if (above) {
    throw invalid(
      `Line ${above.line} is above the header, and could be a title or a row. If it is a title, use --skip ${row.line - 1}.`,
    );
  }
  const padded = row.cells.length > 1 && row.cells.slice(1).every((cell) => cell.startsWith(" "));
  return { ...dialect, kind, columns, header: row.text, padded, firstLine: row.line + 1 };
}

function chooseReading(readings: Reading[], width: number): Reading {
  const others = (reading: Reading): RegExp => (reading.separator === " " ? /[,;|]/ : /\t/);
  const score = (reading: Reading): number =>
    reading.rows.filter(({ cells }) => cells.length >= width && !others(reading).test(cells.slice(0, width).join("")))
      .length;
  const [best, ...rest] = readings.toSorted((a, b) => score(b) - score(a)) as [Reading, ...Reading[]];
  if (width === 1 || score(best) === 0) return readings.find(({ separator }) => separator === ",") ?? best;
  const rival = rest.find((each) => score(each) === score(best));
  if (rival && best.separator !== "\t") {
    const both = [best, rival].map(({ separator }) => quote(separator)).join(" or ");
    throw invalid(`The cells could be separated by ${both}. Say which with --separator.`);
  }
  return best;
}

/** There are two signs: words above numbers, and the usual names of an edge's ends. Only both leave no doubt. */
function signsOfHeader([first, ...rest]: Cells[], width: number): number {
  const cells = first?.cells.slice(0, width) ?? [];
  if (cells.length < width) return 0;
  const isNumeric = (at: number): boolean => mostly(rest, (row) => NUMBER.test(row.cells[at] ?? ""));
  const aboveNumbers = rest.length > 1 && cells.some((_, at) => isNumeric(at)) && !cells.some((c) => NUMBER.test(c));
  return Number(aboveNumbers) + Number(EDGE_HEADER.test(cells.map(fold).join()));
}

function withColumns(readings: Reading[], shapes: Shapes, names: string[], options: ReadOptions): Layout {
  const fieldOf = createNamer(shapes, options.map);
  const columns = names.map((name) => (name.trim() === "" ? "" : fieldOf(name)));
  const kind = settleKind(shapes, columns, names, options.record);
  const { rows, ...dialect } = chooseReading(readings, columns.length);
  const [first] = rows;
  const layout = { ...dialect, kind, columns, header: undefined, padded: false, firstLine: 0 };
  if (!first || options.skip !== undefined) return layout;

  const named = columns.map((_, at) => fieldOf(first.cells[at] ?? ""));
  const agrees = columns.every((column, at) => column === "" || column === named[at]);
  const signs = signsOfHeader(rows, columns.length);
  if (agrees || (signs === 2 && !named.some(Boolean))) return { ...layout, firstLine: first.line + 1 };
  if (signs > 0 || named.every(Boolean)) {
    throw invalid(
      `Line ${first.line}, ${quote(first.text)}, looks like a header or a title, and --columns is for a table without ` +
        `one. Leave it out with --skip ${first.line}, or import it as a row with --skip 0.`,
    );
  }
  return layout;
}

/** Undefined for a table with no rows. */
export function findLayout(sample: Line[], shapes: Shapes, options: ReadOptions): Layout | undefined {
  const readings = readingsOf(sample, options);
  if (readings.some(({ rows }) => rows.length === 0) && sample.every(({ text }) => /^(#|[\s,;|]*$)/.test(text))) {
    return undefined;
  }
  if (readings.every(({ rows }) => rows.length === 0)) throw invalid("The first row has a quote that is never closed.");
  return options.columns
    ? withColumns(readings, shapes, options.columns.split(","), options)
    : underHeader(readings, shapes, options);
}
