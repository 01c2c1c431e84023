/** Runs slow jobs, apart from fan-out. A job may run twice, even at once, so each must be safe to repeat. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Job as Claimed, PgBoss } from "pg-boss";
import type { Logger } from "pino";
import { Problem } from "../contract/problems.js";
import { causeOf } from "../core/breaker.js";
import type { Running } from "../core/repeat.js";
import type { Database } from "../postgres/database.js";
import { createBoss, DEAD_LETTERS, relayOutbox } from "../postgres/queue.js";

export interface Job<Data = never> {
  /** As in the outbox's `job` column. */
  name: string;
  /** Also runs it on this schedule, in UTC, on one worker, with null for data. The next run is its only retry. */
  cron?: string;
  /** How often a requested run is retried before it becomes a dead letter. */
  retries?: number;
  /** Should throw soon after `signal` aborts; it will be retried. */
  run(data: Data, signal: AbortSignal): Promise<unknown>;
}

const RELAY_MS = 100;
const RESTART_MS = 1000;
const STOP_MS = 5000;
/** Only retries and other workers' jobs wait for a poll: the relay wakes this process's workers. */
const POLL_SECONDS = 2;
/** So that one huge job doesn't hold up the small ones of its kind. */
const WORKERS_PER_JOB = 2;
const DAY_SECONDS = 86_400;

const QUEUE_OPTIONS = {
  retryLimit: 12,
  retryDelay: 1,
  retryBackoff: true,
  retryDelayMax: 600,
  heartbeatSeconds: 10,
  expireInSeconds: DAY_SECONDS - 1,
  deleteAfterSeconds: 3600,
  // An erasure that has not been carried out must never be forgotten.
  retentionSeconds: 3650 * DAY_SECONDS,
};

/** Returns at once, and keeps trying while PostgreSQL is out of reach. */
export function startJobs(database: Database, jobs: Job[], logger: Logger): Running {
  const stopping = new AbortController();
  const { signal } = stopping;
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {});

  function report(error: unknown): void {
    // The breaker has already said that PostgreSQL is out of reach.
    const isOutage = (error as Partial<Problem>).code === "unavailable";
    logger[isOutage || signal.aborted ? "debug" : "error"]({ err: error }, "The job queue failed.");
  }

  async function attempt(job: Job, claimed: Claimed): Promise<void> {
    try {
      await job.run(claimed.data as never, AbortSignal.any([signal, claimed.signal]));
    } catch (error) {
      if (!signal.aborted) logger.error({ err: error, job: job.name, id: claimed.id }, "A job failed.");
      // pg-boss stores the whole error, and PostgreSQL's can quote a row.
      throw new Error(causeOf(error));
    }
  }

  /** Gives the function that wakes the job's workers. */
  async function register(boss: PgBoss, job: Job): Promise<() => void> {
    const { name, cron, retries = QUEUE_OPTIONS.retryLimit } = job;
    await boss.createQueue(name, { ...QUEUE_OPTIONS, retryLimit: retries });
    if (cron) await boss.schedule(name, cron, null, { retryLimit: 0, retentionSeconds: 60 });
    const workers: string[] = [];
    const wake = (): void => {
      for (const worker of workers) boss.notifyWorker(worker);
    };
    while (workers.length < (cron ? 1 : WORKERS_PER_JOB)) {
      const handle = (batch: Claimed[]): Promise<unknown> =>
        Promise.all(batch.map((one) => attempt(job, one))).finally(wake);
      workers.push(await boss.work(name, { pollingIntervalSeconds: POLL_SECONDS }, handle));
    }
    return wake;
  }

  async function serve(boss: PgBoss): Promise<void> {
    await boss.start();
    await boss.createQueue(DEAD_LETTERS, { retentionSeconds: QUEUE_OPTIONS.retentionSeconds });
    const wakers = new Map<string, () => void>();
    for (const job of jobs) wakers.set(job.name, await register(boss, job));
    while (!signal.aborted) {
      const moved = await relayOutbox(database, boss, [...wakers.keys()]).catch((error) =>
        error instanceof Problem ? [] : Promise.reject(error),
      );
      for (const name of moved) wakers.get(name)?.();
      if (moved.length === 0) await pause(RELAY_MS);
    }
  }

  // Starting over also makes the queues again, in a database that was restored from before they existed.
  async function keepServing(): Promise<void> {
    while (!signal.aborted) {
      const boss = (await createBoss(database)).on("error", report);
      await serve(boss).catch(report);
      await boss.stop({ timeout: STOP_MS }).catch(report);
      await pause(RESTART_MS);
    }
  }

  const running = keepServing();
  return {
    stop() {
      stopping.abort();
      return running;
    },
  };
}
