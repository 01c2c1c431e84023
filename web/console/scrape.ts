/** Figures from Prometheus's text format. */

const SAMPLE_LINE = /^(\w+)(\{.*\})? (\S+)$/gm;

export class Scrape {
  readonly seconds = Date.now() / 1000;
  readonly #samples: { name: string; labels: string; value: number }[];

  constructor(text: string) {
    this.#samples = [...text.matchAll(SAMPLE_LINE)]
      .map(([, name = "", labels = "", value]) => ({ name, labels, value: Number(value) }))
      .filter(({ name, labels }) => !name.startsWith("fanline_http") || labels.includes('route="getFeed"'));
  }

  /** The sum of the samples that have this label. Undefined if the server could not read it. */
  value(name: string, label = ""): number | undefined {
    const found = this.#samples.filter((sample) => sample.name === name && sample.labels.includes(label));
    return found.length === 0 ? undefined : found.reduce((sum, { value }) => sum + value, 0);
  }

  labels(name: string, label: string): string[] {
    const pattern = new RegExp(`[{,]${label}="([^"]*)"`);
    return this.#samples.flatMap((sample) => (sample.name === name && pattern.exec(sample.labels)?.[1]) || []);
  }

  /** Tells apart the processes behind a load balancer, and one process before and after a restart. */
  get process(): string | undefined {
    return this.labels("fanline_info", "process")[0];
  }
}

/** What happened between two scrapes of one process. A figure is undefined when there is nothing to take it from. */
export class Interval {
  constructor(
    readonly before: Scrape,
    readonly now: Scrape,
  ) {}

  increase(name: string, label?: string): number | undefined {
    const step = (this.now.value(name, label) ?? Number.NaN) - (this.before.value(name, label) ?? Number.NaN);
    return step >= 0 ? step : undefined;
  }

  rate(name: string): number | undefined {
    const step = this.increase(name);
    return step === undefined ? undefined : step / (this.now.seconds - this.before.seconds);
  }

  /** Of home pages, interpolated within its bucket as Prometheus does. */
  latencySeconds(quantile: number): number | undefined {
    const name = "fanline_http_request_duration_seconds_bucket";
    const rank = quantile * (this.increase(name, 'le="+Inf"') ?? 0);
    if (rank === 0) return undefined;
    let lower = { bound: 0, count: 0 };
    for (const le of this.now.labels(name, "le").filter((le) => le !== "+Inf")) {
      const upper = { bound: Number(le), count: this.increase(name, `le="${le}"`) ?? 0 };
      if (upper.count >= rank) {
        return lower.bound + ((upper.bound - lower.bound) * (rank - lower.count)) / (upper.count - lower.count);
      }
      lower = upper;
    }
    return lower.bound;
  }

  hitRate(cache: string): number | undefined {
    const hits = this.increase("fanline_cache_hits_total", `cache="${cache}"`) ?? 0;
    const misses = this.increase("fanline_cache_misses_total", `cache="${cache}"`) ?? 0;
    return hits + misses > 0 ? hits / (hits + misses) : undefined;
  }

  shareOfPages(path: string): number | undefined {
    const pages = this.increase("fanline_home_reads_total");
    return pages ? (this.increase("fanline_home_reads_using_total", `path="${path}"`) ?? 0) / pages : undefined;
  }
}
