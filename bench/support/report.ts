/** Results, as data and as Markdown that also reads well in a terminal. */

const COLUMNS = {
  perSecond: "A second",
  cpuMicros: "CPU µs each",
  p50Ms: "p50 ms",
  p99Ms: "p99 ms",
  worstMs: "Worst ms",
  readP99Ms: "Reads' p99 ms",
  writeP99Ms: "Writes' p99 ms",
  kilobytes: "KB each",
  repostShare: "Share of reposts",
  failed: "Failed",
  seconds: "Seconds",
  likesPerSecond: "Likes a second",
  lagSeconds: "Fan-out done after, s",
  heapMegabytes: "Heap MB",
  entryBytes: "Bytes an entry",
  megabytes: "Memory MB",
  peakMegabytes: "Peak memory MB",
  redisMegabytes: "Redis MB",
  diskMegabytes: "Disk MB",
  usualMs: "Usual size, ms",
  tenfoldMs: "Ten times, ms",
  growth: "Growth",
};

export type Column = keyof typeof COLUMNS;
export type Rows = Record<string, Partial<Record<Column, number>>>;

export interface Table {
  title: string;
  columns: Column[];
  rows: Rows;
}

export interface Target {
  what: string;
  measured: number;
  wanted: string;
  met: boolean;
}

/** What one scenario found. */
export class Report {
  tables: Table[] = [];
  targets: Target[] = [];
  seconds = 0;
  /** Why it didn't run, or didn't finish. */
  skipped?: string;
  error?: string;

  table(title: string, columns: Column[], rows: Rows): void {
    this.tables.push({ title, columns, rows });
    console.log(`${tableText({ title, columns, rows })}\n`);
  }

  atLeast(what: string, measured: number, least: number): void {
    this.targets.push({ what, measured, wanted: `≥ ${figure(least)}`, met: measured >= least });
  }

  atMost(what: string, measured: number, most: number): void {
    this.targets.push({ what, measured, wanted: `≤ ${figure(most)}`, met: measured <= most });
  }
}

/** One run of the suite, as it is saved. */
export interface Results {
  machine: string;
  method: string;
  scenarios: Record<string, Report>;
}

/** JSON saves an endless latency as null. */
export function figure(value: number | null): string {
  if (value === null || value === Infinity) return "∞";
  return value.toLocaleString("en", value < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

export function tableText({ title, columns, rows }: Table): string {
  return markdown([
    [title, ...columns.map((column) => COLUMNS[column])],
    ...Object.entries(rows).map(([name, figures]) => [
      name,
      ...columns.map((column) => (figures[column] === undefined ? "" : figure(figures[column]))),
    ]),
  ]);
}

export function targetsText(targets: Target[]): string {
  return markdown([
    ["Target", "Wanted", "Measured", "Met"],
    ...targets.map(({ what, wanted, measured, met }) => [what, wanted, figure(measured), met ? "yes" : "no"]),
  ]);
}

/** The first row is the heading. The first column is set left, and the others right. */
function markdown([heading = [], ...rows]: string[][]): string {
  const widths = heading.map((title, column) =>
    Math.max(3, title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  const rule = widths.map((width, column) => (column === 0 ? "-" : ":").padStart(width, "-"));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0] as number) : cell.padStart(widths[column] as number);
  return [heading, rule, ...rows].map((row) => `| ${row.map(pad).join(" | ")} |`).join("\n");
}
