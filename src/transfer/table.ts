/** A table as rows whose records hold text: `{record: kind, field: cell, …}`, without the empty cells. */
import type { ReadOptions } from "../contract/records.js";
import { invalid } from "../contract/validate.js";
import { type Cells, createCellReader } from "./cells.js";
import { findLayout, type Layout, type Shapes } from "./layout.js";
import { isBlankOrComment, type Line } from "./lines.js";
import { peek } from "./peek.js";
import { quote, type Row } from "./rows.js";

const SAMPLE_LINES = 200;
const SAMPLE_CHARACTERS = 2_000_000;
/** How Matrix Market and KONECT edge lists begin. */
const PERCENT_COMMENT = /^%(%|\s|$)/;
const COPY_ESCAPE = /\\[\\bfnrtv]/;
const CLOCK = /^\d\d?:\d\d/;

/** Gives the first lines that say anything, and all lines from those on. */
export async function sampleLines(
  batches: AsyncIterable<Line[]>,
  { skip = 0, format }: ReadOptions,
): Promise<[Line[], AsyncGenerator<Line[]>]> {
  const isPreamble = (line: Line): boolean =>
    line.number <= skip || (format !== "copy" && (isBlankOrComment(line) || PERCENT_COMMENT.test(line.text)));
  async function* afterPreamble(): AsyncGenerator<Line[]> {
    let begun = false;
    for await (const lines of batches) {
      const start: number = begun ? 0 : lines.findIndex((line) => !isPreamble(line));
      begun = start >= 0;
      if (begun && lines.length > 0) yield lines.slice(start);
    }
  }
  const [taken, all] = await peek(afterPreamble(), (batchesSoFar) => {
    const lines = batchesSoFar.flat();
    return lines.length >= SAMPLE_LINES || lines.reduce((sum, { text }) => sum + text.length, 0) >= SAMPLE_CHARACTERS;
  });
  return [taken.flat().slice(0, SAMPLE_LINES), all];
}

/** `\n` in a tab-separated file is a line break if PostgreSQL wrote it, and two characters if a spreadsheet did. */
function refuseEscapes({ line, text }: Cells): void {
  const found = COPY_ESCAPE.exec(text);
  if (!found) return;
  throw invalid(
    `Line ${line} has "${found[0]}", which could be an escape. Use --format copy if PostgreSQL's COPY wrote the file, ` +
      "and --format tsv if backslashes stand for themselves.",
  );
}

function widthFault({ cells }: Cells, { columns, header, separator }: Layout): string | undefined {
  if (cells.length < columns.length && columns.slice(cells.length).some(Boolean)) {
    return `The row has only ${cells.length} of the table's ${columns.length} columns.`;
  }
  if (header === undefined) {
    const cut = separator === " " && columns.at(-1)?.endsWith("At") && CLOCK.test(cells[columns.length] ?? "");
    return cut ? "A space splits the time in two. Quote it, or write T between the date and the hour." : undefined;
  }
  const extra = cells.find((cell, at) => columns[at] === undefined && cell.trim() !== "");
  return extra && `The cell ${quote(extra)} is under no column. Quote a cell that contains the separator.`;
}

function rowOf(row: Cells, layout: Layout): Row {
  const record: Record<string, string | undefined> = { record: layout.kind };
  const fault = row.fault ?? widthFault(row, layout);
  for (let at = 0; at < layout.columns.length; at++) {
    const field = layout.columns[at];
    const cell = row.cells[at];
    if (!field || !cell || cell === "\\N") continue;
    const bare = cell.trim();
    // Spaces around a cell are padding, except inside quotes, and in a post's text under a header that has none.
    const value =
      bare === cell || (field === "text" && !layout.padded) || row.text.includes(`"${cell.replaceAll('"', '""')}"`)
        ? cell
        : bare;
    if (value !== "") record[field] = value;
  }
  // The unknown field keeps the row from being imported again before someone has mended it.
  return fault ? { line: row.line, fault, record: { ...record, unread: row.text } } : { line: row.line, record };
}

/** Takes what `sampleLines` gives. Throws a Problem for a table that could be read in more than one way. */
export async function* readTable(
  [sample, batches]: [Line[], AsyncGenerator<Line[]>],
  shapes: Shapes,
  options: ReadOptions,
): AsyncGenerator<Row[]> {
  const layout = findLayout(sample, shapes, options);
  const reader = createCellReader(layout ?? { separator: ",", copy: false });
  const mayBeCopy = layout?.separator === "\t" && options.format === undefined;

  function rowsOf(rows: Cells[]): Row[] {
    if (!layout) {
      if (rows.length > 0)
        throw invalid(`The table starts far down, at line ${rows[0]?.line}. Use --skip to get there.`);
      return [];
    }
    // Files that were joined end to end repeat their header.
    const data = rows.filter(({ line, text }) => line >= layout.firstLine && text !== layout.header);
    if (mayBeCopy) data.forEach(refuseEscapes);
    return data.map((row) => rowOf(row, layout));
  }

  for await (const lines of batches) yield rowsOf(reader.read(lines));
  yield rowsOf(reader.end());
}
