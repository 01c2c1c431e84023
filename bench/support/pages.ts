import type { Lab } from "./lab.ts";
import { type Contender, inTurns, type Latency, measure, type Speed } from "./measure.ts";
import type { Column } from "./report.ts";

export type PageFigures = Speed & Latency & { kilobytes: number };
export const PAGE_COLUMNS: Column[] = ["perSecond", "cpuMicros", "p50Ms", "p99Ms", "kilobytes"];

/** After a round to warm up, each contender's speed at 16 connections, and then its latency at `rate` a second. */
export async function compare<Name extends string>(
  lab: Lab,
  contenders: Record<Name, Contender>,
  next: () => Buffer,
  rate: number,
): Promise<Record<Name, PageFigures>> {
  const { rounds, seconds } = lab.options;
  await inTurns(1, contenders, (contender) => measure(contender, { seconds, next }));
  return inTurns(rounds, contenders, async (contender) => {
    const { perSecond, cpuMicros, kilobytes } = await measure(contender, { seconds, next });
    const { p50Ms, p99Ms, worstMs } = await measure(contender, { seconds, next, rate: lab.sized(rate) });
    return { perSecond, cpuMicros, kilobytes, p50Ms, p99Ms, worstMs };
  });
}
