/** A plan as text for a terminal. */
import type { Plan, ThresholdPlan } from "../contract/plan-routes.js";

const BAR_WIDTH = 24;
const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const tenths = new Intl.NumberFormat("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 }).format;

function size(bytes: number): string {
  const unit = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(bytes || 1) / 3));
  return `${brief(bytes / 1000 ** unit)} ${BYTE_UNITS[unit]}`;
}

/** A heading is two lines. A column whose cells are undefined is left out. */
const COLUMNS: [above: string, below: string, cell: (row: ThresholdPlan) => string | undefined][] = [
  ["", "Threshold", (row) => whole(row.threshold)],
  ["Pulled", "accounts", (row) => whole(row.pulledAccounts)],
  ["Writes", "a day", (row) => brief(row.timelineWritesPerDay)],
  ["Writes/s", "at peak", (row) => brief(row.peakWritesPerSecond)],
  ["Largest", "burst", (row) => whole(row.largestBurst)],
  ["Lists", "a read", (row) => tenths(row.pulledListsPerRead)],
  ["Lists", "p99/max", ({ pulledListsPerReader: lists }) => (lists ? `${lists.p99}/${lists.max}` : undefined)],
  ["Redis", "memory", (row) => size(row.redisBytes)],
  ["Redis", "shards", (row) => whole(row.redisShards)],
  ["Cores", "at peak", (row) => row.peakCores.toFixed(2)],
];

function table({ thresholds, recommended }: Plan): string[] {
  const columns = COLUMNS.map(([above, below, cell]) => [above, below, ...thresholds.map(cell)])
    .filter((cells): cells is string[] => !cells.includes(undefined))
    .map((cells) => cells.map((cell) => cell.padStart(Math.max(...cells.map(({ length }) => length)))));
  return [undefined, undefined, ...thresholds].map(
    (row, line) =>
      (row?.threshold === recommended.threshold ? "▸ " : "  ") + columns.map((cells) => cells[line]).join("  "),
  );
}

/** Two bars back to back for each threshold: what is paid on write, and what is paid on read. */
function chart({ thresholds }: Plan): string[] {
  const bar = (row: ThresholdPlan, figure: "timelineWritesPerDay" | "pulledListsPerRead"): string =>
    "█".repeat(Math.ceil((BAR_WIDTH * row[figure]) / (Math.max(...thresholds.map((each) => each[figure])) || 1)));
  const line = (left: string, middle: string, right: string): string =>
    `  ${left.padStart(BAR_WIDTH)} ${middle.padStart(10)}  ${right}`.trimEnd();
  return [
    line("Timeline writes", "Threshold", "Pulled lists a read"),
    ...thresholds.map((row) =>
      line(bar(row, "timelineWritesPerDay"), whole(row.threshold), bar(row, "pulledListsPerRead")),
    ),
  ];
}

export function reportOf(plan: Plan): string {
  const { workload, recommended, current, primary } = plan;
  const setting = recommended.threshold === current ? "as it is now" : `now ${current}`;
  return [
    `${whole(plan.accounts)} accounts and ${whole(plan.follows)} follows. An account posts ${workload.postsPerDay} ` +
      `and reads ${workload.readsPerDay} times a day; ${brief(100 * workload.active)}% have a timeline.`,
    `Pushing everything takes ${whole(plan.pushWritesPerDay)} writes a day, and pulling everything ` +
      `${whole(plan.pullReadsPerDay)} list reads.`,
    "",
    ...table(plan),
    "",
    ...chart(plan),
    "",
    `Recommended: FANLINE_PULL_THRESHOLD=${recommended.threshold} (${setting}).`,
    recommended.reason,
    `Redis's memory is after ${workload.days} days. With every timeline full, it is ${size(plan.fullRedisBytes)}.`,
    `PostgreSQL takes ${brief(primary.peakWritesPerSecond)} writes a second at a peak of ${workload.peak} times the average.`,
    ...(primary.limitAccounts === null
      ? []
      : [
          `One primary runs out at about ${brief(primary.limitWritesPerSecond)} a second, or ${brief(primary.limitAccounts)} accounts.`,
        ]),
  ].join("\n");
}
