/** What each pull threshold would cost on a population. Every account is taken to post and read at the average rate. */
import type { Plan, PlanInput, ThresholdPlan, Workload } from "../contract/plan-routes.js";
import type { Settings } from "../core/settings.js";
import { BUCKETS, BUILD_IDS } from "../timelines/store.js";
import { COSTS } from "./costs.js";
import type { Histogram, Population } from "./population.js";

export const DEFAULT_WORKLOAD: Workload = {
  postsPerDay: 0.5,
  readsPerDay: 10,
  writesPerDay: 5,
  active: 1,
  peak: 3,
  days: 30,
};
const DEFAULT_THRESHOLDS = [100, 300, 1000, 3000, 10_000, 30_000, 100_000];

/** A Redis server that is larger is slow to fork and to fail over, and one that is busier makes readers queue. */
const SHARD_BYTES = 16e9;
const SHARD_CORES = 0.5;
/** How long one post may hold up the delivery of all others. */
const BURST_SECONDS = 0.25;
/** A saving smaller than this is no reason to change a setting. */
const WORTHWHILE_SAVING = 0.05;
const DAY_SECONDS = 86_400;

interface Model extends Workload {
  histogram: Histogram;
  accounts: number;
  /** The length of a full timeline. */
  fullIds: number;
}

/** Sums over the readers, for one threshold. */
interface Readers {
  count: number;
  ids: number;
  /** By how many pulled accounts they follow. */
  byPulled: number[];
}

export function plan({ histogram, readers }: Population, input: PlanInput, settings: Settings): Plan {
  const { thresholds: given = [...DEFAULT_THRESHOLDS, settings.pullThreshold], ...rates } = input;
  const workload = { ...DEFAULT_WORKLOAD, ...rates };
  const { postsPerDay, readsPerDay, writesPerDay, peak, active } = workload;
  const { accounts, follows } = totalsOf(histogram);
  const fullIds = settings.timelineLength;
  const model = { ...workload, histogram, accounts, fullIds };

  const sorted = [...new Set(given)].sort((a, b) => a - b);
  const counted = readers && countReaders(model, readers, sorted);
  const thresholds = sorted.map((threshold, index) => planThreshold(model, threshold, counted?.[index]));
  const accountWritesPerSecond = (peak * (postsPerDay + writesPerDay)) / DAY_SECONDS;
  return {
    accounts,
    follows,
    workload,
    pushWritesPerDay: follows * postsPerDay,
    pullReadsPerDay: follows * readsPerDay,
    thresholds,
    current: settings.pullThreshold,
    recommended: recommend(thresholds, settings.pullThreshold),
    fullRedisBytes: Math.round(active * accounts * timelineBytes(model, fullIds)),
    primary: {
      peakWritesPerSecond: accounts * accountWritesPerSecond,
      limitWritesPerSecond: COSTS.primaryWritesPerSecond,
      limitAccounts:
        accountWritesPerSecond > 0 ? Math.floor(COSTS.primaryWritesPerSecond / accountWritesPerSecond) : null,
    },
    distribution: bandsOf(histogram),
  };
}

function isPulled(followers: number, threshold: number): boolean {
  return threshold === 0 || followers > threshold;
}

function totalsOf(histogram: Histogram): { accounts: number; follows: number; largest: number } {
  const totals = { accounts: 0, follows: 0, largest: 0 };
  for (const [followers, accounts] of histogram) {
    totals.accounts += accounts;
    totals.follows += followers * accounts;
    if (accounts > 0) totals.largest = Math.max(totals.largest, followers);
  }
  return totals;
}

/** A ring that is not yet full has room to grow. */
function timelineBytes({ fullIds }: Model, ids: number): number {
  return COSTS.timelineBytes + COSTS.slotBytes * Math.min(fullIds, COSTS.slotsPerId * ids);
}

/** A timeline is built from as much history as it then has time to grow, and only pushed posts make it grow. */
function timelineIds({ postsPerDay, days, fullIds }: Model, sources: number, pushedSources: number): number {
  return Math.min(fullIds, Math.min(BUILD_IDS, sources * postsPerDay * days) + pushedSources * postsPerDay * days);
}

function countReaders(model: Model, readers: Iterable<number[]>, thresholds: number[]): Readers[] {
  const counted = thresholds.map((): Readers => ({ count: 0, ids: 0, byPulled: [] }));
  for (const followees of readers) {
    for (const [index, threshold] of thresholds.entries()) {
      const sums = counted[index] as Readers;
      let pulled = 0;
      for (const followers of followees) if (isPulled(followers, threshold)) pulled++;
      // A reader is one of its own sources, and nearly always a pushed one.
      const sources = followees.length + 1;
      sums.count++;
      sums.ids += timelineIds(model, sources, threshold === 0 ? 0 : sources - pulled);
      sums.byPulled[pulled] = (sums.byPulled[pulled] ?? 0) + 1;
    }
  }
  return counted;
}

function quantile({ count, byPulled }: Readers, share: number): number {
  let passed = 0;
  return byPulled.findIndex((readers = 0) => {
    passed += readers;
    return passed >= share * count;
  });
}

function planThreshold(model: Model, threshold: number, readers: Readers | undefined): ThresholdPlan {
  const { histogram, accounts, postsPerDay, readsPerDay, active, peak } = model;
  const pushed = totalsOf(histogram.filter(([followers]) => !isPulled(followers, threshold)));
  const pulled = totalsOf(histogram.filter(([followers]) => isPulled(followers, threshold)));
  const perAccount = (total: number): number => total / (accounts || 1);
  const atPeak = (perDay: number): number => (peak * perDay) / DAY_SECONDS;

  const addressedPerDay = (pushed.follows + pushed.accounts) * postsPerDay;
  const timelineWritesPerDay = active * addressedPerDay;
  const pulledListsPerRead = perAccount(pulled.follows);
  const pagesPerDay = accounts * readsPerDay;
  const averageIds = readers?.count
    ? readers.ids / readers.count
    : timelineIds(model, perAccount(pushed.follows + pulled.follows) + 1, perAccount(pushed.follows + pushed.accounts));
  const redisBytes = Math.round(active * accounts * timelineBytes(model, averageIds));

  const followerMicroseconds = COSTS.followerMicroseconds + active * COSTS.deliveryMicroseconds;
  const pageMicroseconds = COSTS.pageMicroseconds + pulledListsPerRead * COSTS.pulledListMicroseconds;
  const redisCores =
    atPeak(timelineWritesPerDay * COSTS.deliveryMicroseconds + pagesPerDay * COSTS.fetchMicroseconds) / 1e6;
  return {
    threshold,
    pulledAccounts: pulled.accounts,
    pushWritesPerDay: pushed.follows * postsPerDay,
    timelineWritesPerDay,
    peakWritesPerSecond: atPeak(timelineWritesPerDay),
    largestBurst: pushed.largest,
    burstSeconds: (pushed.largest * followerMicroseconds) / 1e6,
    pulledListsPerRead,
    pulledListsPerReader: readers?.count
      ? { median: quantile(readers, 0.5), p99: quantile(readers, 0.99), max: quantile(readers, 1) }
      : null,
    redisBytes,
    redisShards: Math.min(BUCKETS, Math.ceil(Math.max(1, redisBytes / SHARD_BYTES, redisCores / SHARD_CORES))),
    peakCores: atPeak(addressedPerDay * followerMicroseconds + pagesPerDay * pageMicroseconds) / 1e6,
  };
}

function recommend(rows: ThresholdPlan[], current: number): Plan["recommended"] {
  const smooth = rows.filter(({ burstSeconds }) => burstSeconds <= BURST_SECONDS);
  const [cheapest] = smooth.toSorted((a, b) => a.peakCores - b.peakCores);
  const inBounds = `the largest burst within ${BURST_SECONDS} s of work`;
  if (!cheapest) {
    const { threshold } = rows[0] as ThresholdPlan;
    return { threshold, reason: `None of these keeps ${inBounds}, and it comes closest. Try lower ones.` };
  }
  const kept = smooth.find(({ threshold }) => threshold === current);
  if (kept && cheapest.peakCores >= (1 - WORTHWHILE_SAVING) * kept.peakCores) {
    const saving = `${100 * WORTHWHILE_SAVING}%`;
    return {
      threshold: current,
      reason: `It keeps ${inBounds}, and no other that does saves ${saving} of the CPU.`,
    };
  }
  return {
    threshold: cheapest.threshold,
    reason: `It takes the least CPU of those that keep ${inBounds}.`,
  };
}

/** Bands end at 0, 1, 3, 10, 30, 100 and so on, as thresholds tend to. */
function bandsOf(histogram: Histogram): Plan["distribution"] {
  const { largest } = totalsOf(histogram);
  const bands: Plan["distribution"] = [];
  for (let step = -1, from = 0; from <= largest; step++) {
    const to = step < 0 ? 0 : 10 ** (step >> 1) * (step % 2 ? 3 : 1);
    const { accounts } = totalsOf(histogram.filter(([followers]) => followers >= from && followers <= to));
    bands.push({ from, to, accounts });
    from = to + 1;
  }
  return bands;
}
