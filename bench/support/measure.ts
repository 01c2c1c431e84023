import { drive, type Load, type Plan } from "./load.ts";
import type { Column } from "./report.ts";
import { cpuMicrosOf } from "./usage.ts";

/** Something that answers HTTP, and every process that works for it. */
export interface Contender {
  url: string;
  pids: readonly number[];
}

export type Speed = Record<"perSecond" | "cpuMicros", number>;
export type Latency = Record<"p50Ms" | "p99Ms" | "worstMs", number>;

export function quantile(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.max(0, Math.ceil(share * values.length) - 1)] ?? Number.NaN;
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

export function latencyOf({ latenciesMs }: Pick<Load, "latenciesMs">): Latency {
  return { p50Ms: median(latenciesMs), p99Ms: quantile(latenciesMs, 0.99), worstMs: quantile(latenciesMs, 1) };
}

export async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return (performance.now() - startMs) / 1000;
}

/** `work` gives how many operations it did. */
export async function speedOf(pids: readonly number[], work: () => Promise<number>): Promise<Speed> {
  const before = cpuMicrosOf(pids);
  const startMs = performance.now();
  const done = await work();
  const perSecond = (1000 * done) / (performance.now() - startMs);
  return { perSecond, cpuMicros: (cpuMicrosOf(pids) - before) / done };
}

/** Without a rate in the plan, only the speed means much; with one, only the latency and the CPU. */
export async function measure(
  { url, pids }: Contender,
  plan: Omit<Plan, "url">,
): Promise<Speed & Latency & Record<"kilobytes" | "failed", number>> {
  const before = cpuMicrosOf(pids);
  const load = await drive({ ...plan, url });
  return {
    perSecond: load.done / load.seconds,
    cpuMicros: (cpuMicrosOf(pids) - before) / load.done,
    kilobytes: load.bytes / load.done / 1000,
    failed: load.failed,
    ...latencyOf(load),
  };
}

/** Runs each entry once a round, so that a slow spell of the machine hits all alike, and gives each figure's median. */
export async function inTurns<Name extends string, Entry, Figures extends Partial<Record<Column, number>>>(
  rounds: number,
  entries: Record<Name, Entry>,
  run: (entry: Entry, round: number) => Promise<Figures>,
): Promise<Record<Name, Figures>> {
  const results = mapValues(entries, (): Figures[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const name of Object.keys(entries) as Name[]) results[name].push(await run(entries[name], round));
  }
  return mapValues(results, (all) => {
    const medianOf = (_: unknown, column: Column): number => median(all.map((figures) => figures[column] as number));
    return mapValues(all[0] as Record<Column, number>, medianOf) as Figures;
  });
}

export function mapValues<Key extends string, From, To>(
  record: Record<Key, From>,
  change: (value: From, key: Key) => To,
): Record<Key, To> {
  const entries = (Object.keys(record) as Key[]).map((key) => [key, change(record[key], key)]);
  return Object.fromEntries(entries);
}
