import type { ReactNode } from "react";
import { Chart, type ChartSpec } from "../chart";
import { brief, duration, percent, size, whole } from "../format";
import { useMetrics } from "../metrics";
import { Awaiting, Figure, Heading } from "../parts";
import type { Scrape } from "../scrape";

const NO_READS = "No home feed has been read lately.";
const NO_READING = "There is no reading.";

const CHARTS: ChartSpec[] = [
  {
    title: "Home feed latency",
    quiet: NO_READS,
    format: duration,
    top: 0.01,
    series: { Median: (past) => past.latencySeconds(0.5), p99: (past) => past.latencySeconds(0.99) },
  },
  {
    title: "Home pages a second",
    quiet: NO_READING,
    format: brief,
    top: 4,
    series: {
      Served: (past) => past.rate("fanline_home_reads_total"),
      Rebuilding: (past) => past.rate("fanline_timeline_rebuilds_total"),
      Degraded: (past) => past.rate("fanline_home_reads_degraded_total"),
    },
  },
  {
    title: "Fan-out lag",
    quiet: NO_READING,
    format: duration,
    top: 1,
    series: { "Oldest undelivered post": ({ now }) => now.value("fanline_fanout_lag_seconds") },
  },
  {
    title: "Deliveries a second",
    quiet: NO_READING,
    format: brief,
    top: 4,
    series: { "Ids written to timelines": (past) => past.rate("fanline_deliveries_total") },
  },
  {
    title: "Cache hit rates",
    quiet: "Nothing has been read lately.",
    format: percent,
    top: 1,
    series: {
      Posts: (past) => past.hitRate("posts"),
      Accounts: (past) => past.hitRate("accounts"),
      Relations: (past) => past.hitRate("relations"),
    },
  },
  {
    title: "What home pages needed",
    quiet: NO_READS,
    format: percent,
    top: 1,
    series: {
      Pulled: (past) => past.shareOfPages("pulled"),
      Undelivered: (past) => past.shareOfPages("undelivered"),
      SQL: (past) => past.shareOfPages("sql"),
    },
  },
];

const MODES: Record<string, string> = {
  embedded: "Embedded",
  postgres: "PostgreSQL alone",
  "postgres+redis": "PostgreSQL and Redis",
};

function troublesIn(scrape: Scrape): string[] {
  return [
    scrape.value("fanline_postgres_up") === 0 && "PostgreSQL is out of reach.",
    scrape.value("fanline_redis_up") === 0 && "Redis is out of reach, so feeds are read from PostgreSQL.",
    scrape.value("fanline_workers") === 0 && "No worker is running. Feeds stay exact, but fan-out and jobs wait.",
    Boolean(scrape.value("fanline_dead_letters")) && "Some jobs have failed for good. They are listed under Jobs.",
  ].filter((trouble) => trouble !== false);
}

export function Overview(): ReactNode {
  const metrics = useMetrics();
  const latest = metrics.data?.latest;
  const [mode = "", version] = ["mode", "version"].map((label) => latest?.labels("fanline_info", label)[0]);
  const troubles = metrics.error ? [`These readings are old. ${metrics.error.message}`] : latest && troublesIn(latest);

  function figure(label: string, name: string, format: (value: number) => string): ReactNode {
    const value = latest?.value(name);
    return <Figure label={label} value={value === undefined ? "–" : format(value)} />;
  }

  return (
    <>
      <Heading
        title="Overview"
        about={latest ? `${MODES[mode]} · Fanline ${version}` : "Live readings from the server."}
      >
        {troubles?.length === 0 && <span className="badge good">Healthy</span>}
      </Heading>
      {metrics.data ? (
        <>
          {troubles?.map((trouble) => (
            <p key={trouble} className="notice" role="alert">
              {trouble}
            </p>
          ))}
          <dl className="card figures six">
            {figure("Workers", "fanline_workers", whole)}
            {figure("Pending work", "fanline_queue_pending", whole)}
            {figure("Dead letters", "fanline_dead_letters", whole)}
            {figure("Open streams", "fanline_streams", whole)}
            {figure("Timeline memory", "fanline_timeline_memory_bytes", size)}
            {figure("Database", "fanline_database_bytes", size)}
          </dl>
          <div className="charts">
            {CHARTS.map((spec) => (
              <Chart key={spec.title} spec={spec} intervals={metrics.data.intervals} />
            ))}
          </div>
          <p className="muted small">
            Lag and deliveries are the whole deployment’s. The other charts are of the process that answers this page.
          </p>
        </>
      ) : (
        <Awaiting query={metrics} />
      )}
    </>
  );
}
