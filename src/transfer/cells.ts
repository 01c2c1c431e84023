/** Lines as rows of cells. A quoted cell may span lines, and a quote that is never closed costs only its own row. */
import Papa from "papaparse";
import { isBlankOrComment, type Line, ROW_BYTES } from "./lines.js";

export interface Dialect {
  /** A space stands for any run of spaces and tabs. */
  separator: string;
  /** PostgreSQL's text format: backslash escapes, and no quoting or comments. */
  copy: boolean;
}

export interface Cells {
  line: number;
  text: string;
  cells: string[];
  fault?: string;
}

export interface CellReader {
  /** Gives the rows that these lines complete. */
  read(lines: Line[]): Cells[];
  end(): Cells[];
}

const COPY_ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const LONGEST_PADDING = 40;
const STRAY_QUOTE = 'A quoted cell has text after its closing quote. Write a quote inside a cell as "".';
const OPEN_QUOTE = "A quoted cell is never closed. Is the file truncated?";

function unescapeCopy(cell: string): string {
  return cell === "\\N" ? "" : cell.replace(/\\(.)/g, (_, character) => COPY_ESCAPES[character] ?? character);
}

export function createCellReader({ separator, copy }: Dialect): CellReader {
  const parser = new Papa.Parser({ delimiter: separator, newline: "\n" });
  /** People type a space after the separator, and the parser would take the quote that follows for text. */
  const literal = `\\u${separator.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const quotedCell = new RegExp(`(^|${literal}) {0,${LONGEST_PADDING}}("[^"]*(?:""[^"]*)*"?)`, "g");
  /** The lines of a row whose last cell is still open, and which of them opened that cell. */
  let open: Line[] = [];
  let openedAt = 0;
  let openCharacters = 0;

  function parse(text: string): { cells: string[]; state: "closed" | "open" | "stray" } {
    if (copy) return { cells: text.split(separator).map(unescapeCopy), state: "closed" };
    if (!text.includes('"')) {
      return { cells: separator === " " ? text.trim().split(/[ \t]+/) : text.split(separator), state: "closed" };
    }
    // The parser allows spaces after a closing quote only if a separator or a line break follows them.
    const { data, errors } = parser.parse(`${text.replace(quotedCell, "$1$2")}\n`, 0, false) as Papa.ParseResult<
      string[]
    >;
    const cells = data[0] ?? [];
    const stray = errors.some(({ code }) => code === "InvalidQuotes");
    return {
      cells: separator === " " ? cells.filter((cell) => cell !== "") : cells,
      state: stray ? "stray" : errors.length > 0 ? "open" : "closed",
    };
  }

  function rowOf(lines: Line[], fault?: string): Cells {
    const text = lines.map((line, at) => (at < lines.length - 1 ? line.text + line.ending : line.text)).join("");
    const line = (lines[0] as Line).number;
    return { line, text, cells: parse(text).cells, fault: fault ?? lines.find((each) => each.fault)?.fault };
  }

  /** The lines after the one that opened the cell are read again. None can open another, or it would have closed this. */
  function giveUp(rows: Cells[], fault: string): void {
    const lines = open;
    open = [];
    rows.push(rowOf(lines.slice(0, openedAt + 1), fault));
    for (const line of lines.slice(openedAt + 1)) take(rows, line);
  }

  function continueCell(rows: Cells[], line: Line): void {
    const { cells, state } = parse(`"${line.text}`);
    open.push(line);
    openCharacters += line.text.length + 1;
    if (state === "stray" || openCharacters > ROW_BYTES) {
      giveUp(rows, OPEN_QUOTE);
    } else if (state === "closed") {
      rows.push(rowOf(open));
      open = [];
    } else if (cells.length > 1) {
      openedAt = open.length - 1;
    }
  }

  function take(rows: Cells[], line: Line): void {
    if (open.length > 0) {
      continueCell(rows, line);
    } else if ((copy || !isBlankOrComment(line)) && line.text !== "\\.") {
      const { cells, state } = parse(line.text);
      if (state === "open") {
        [open, openedAt, openCharacters] = [[line], 0, line.text.length];
      } else if (cells.some((cell) => cell.trim() !== "")) {
        const fault = line.fault ?? (state === "stray" ? STRAY_QUOTE : undefined);
        rows.push({ line: line.number, text: line.text, cells, fault });
      }
    }
  }

  return {
    read(lines) {
      const rows: Cells[] = [];
      for (const line of lines) take(rows, line);
      return rows;
    },
    end() {
      const rows: Cells[] = [];
      while (open.length > 0) giveUp(rows, OPEN_QUOTE);
      return rows;
    },
  };
}
