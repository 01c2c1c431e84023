/**
 * Compares timelines and counts with the truth, while writes go on.
 *
 * A timeline is fetched first and judged second, and only on what it claims. If it still has the reader's version when
 * it is judged, then no follow or import came between, and the posts in its range can only have been deleted since.
 */
import type { Fault, Findings } from "../contract/check-routes.js";
import { Problem } from "../contract/problems.js";
import { MAX_POSITION, type Position } from "../core/positions.js";
import type { Engine } from "../engine.js";
import {
  type CheckedAccount,
  checkAccounts,
  checkPosts,
  compareTimeline,
  type Drift,
  type PostPlace,
  randomStart,
  recountAccount,
  recountPost,
} from "../postgres/reconcile.js";
import type { Timeline, TimelineStore } from "../timelines/store.js";
import type { Job } from "./runner.js";

const BATCH_ACCOUNTS = 200;
const BATCH_POSTS = 2000;
const NAMED_IDS = 3;
const SAMPLE_SCHEDULE = "*/5 * * * *";
/** What Redis says of a key that holds something other than a timeline. */
const GARBLED = /WRONGTYPE|user_script/;

const FIRST_POST: PostPlace = { tenantNumber: 0, id: 0n };
const CURSOR_SCOPE = ["check"];

class Check implements Findings {
  checked = { accounts: 0, timelines: 0, posts: 0 };
  faults: Fault[] = [];

  constructor(
    readonly engine: Engine,
    readonly repair: boolean,
  ) {}

  /** Checks a batch of accounts and their timelines. Gives where the next batch starts, if there may be one. */
  async accounts(from: number): Promise<number | undefined> {
    const { database, commit, timelines } = this.engine;
    const accounts = await checkAccounts(database, from, BATCH_ACCOUNTS);
    for (const { number, id, tenant, drift } of accounts) {
      if (tenant === null) continue;
      this.checked.accounts++;
      if (drift) {
        this.faults.push({ kind: "count", tenant, account: id, detail: describeDrift(drift) });
        if (this.repair) await commit(recountAccount, { account: number });
      }
      const detail = timelines && (await this.#timelineFault(timelines, number));
      if (detail) {
        this.faults.push({ kind: "timeline", tenant, account: id, detail });
        if (this.repair) await timelines.drop(number);
      }
    }
    return accounts.length < BATCH_ACCOUNTS ? undefined : (accounts.at(-1) as CheckedAccount).number + 1;
  }

  async posts(from: PostPlace): Promise<PostPlace | undefined> {
    const posts = await checkPosts(this.engine.database, from, BATCH_POSTS + 1);
    for (const { tenantNumber, id, tenant, drift } of posts.slice(0, BATCH_POSTS)) {
      if (tenant === null) continue;
      this.checked.posts++;
      if (!drift) continue;
      this.faults.push({ kind: "count", tenant, post: String(id), detail: describeDrift(drift) });
      if (this.repair) await this.engine.commit(recountPost, { tenant: tenantNumber, id: String(id) });
    }
    return posts[BATCH_POSTS];
  }

  async #timelineFault(store: TimelineStore, reader: number): Promise<string | undefined> {
    const { database, log, settings } = this.engine;
    let timeline: Timeline | undefined;
    try {
      timeline = await store.fetch(reader, MAX_POSITION, settings.timelineLength, { peek: true });
    } catch (error) {
      if (error instanceof Problem) throw error;
      if (error instanceof RangeError || GARBLED.test((error as Error).message)) return "It can't be read.";
      throw error;
    }
    if (!timeline) return undefined;
    const { version, missing, strays } = await compareTimeline(database, reader, timeline);
    // The database may have been restored in between.
    await log.catchUp();
    if (timeline.epoch !== log.epoch || timeline.version !== version) return undefined;

    this.checked.timelines++;
    const { ids, floor } = timeline.run;
    if (missing.length > 0) return `It lacks ${describeIds(missing)}.`;
    if (strays.length > 0) return `It should not hold ${describeIds(strays)}.`;
    return ids.every((id, index) => id > (ids[index + 1] ?? floor)) ? undefined : "Its ids are out of order.";
  }
}

function describeDrift(drift: NonNullable<Drift>): string {
  const parts = drift.map(([counter, stored, actual]) => `${counter.replace(":", "")} is ${stored}, not ${actual}`);
  return `The count of ${parts.join("; of ")}.`;
}

function describeIds(ids: Position[]): string {
  return ids.slice(0, NAMED_IDS).join(", ") + (ids.length > NAMED_IDS ? " and more" : "");
}

/** One batch of a full check: accounts first, and then posts. Its cursor holds an account, or a tenant and a post. */
export async function checkBatch(
  engine: Engine,
  { repair = false, cursor }: { repair?: boolean; cursor?: string },
): Promise<Findings & { nextCursor: string | null }> {
  const check = new Check(engine, repair);
  const [first = 0n, id] = cursor === undefined ? [] : engine.cursors.open(CURSOR_SCOPE, cursor);
  const account = id === undefined ? await check.accounts(Number(first)) : undefined;
  const post =
    account === undefined && (await check.posts(id === undefined ? FIRST_POST : { tenantNumber: Number(first), id }));
  const next = post ? [BigInt(post.tenantNumber), post.id] : account && [BigInt(account)];
  const { checked, faults } = check;
  return { checked, faults, nextCursor: next ? engine.cursors.seal(CURSOR_SCOPE, next) : null };
}

/** Checks and mends a batch of each kind from a random place, so that its cost doesn't grow with the deployment. */
export function reconcileJob(engine: Engine): Job {
  async function run(): Promise<void> {
    const start = await randomStart(engine.database);
    if (!start) return;
    const check = new Check(engine, true);
    try {
      // A batch that runs off the end is made up from the beginning, which would otherwise seldom be sampled.
      if (!(await check.posts(start))) await check.posts(FIRST_POST);
      if (!(await check.accounts(start.account))) await check.accounts(0);
    } catch (error) {
      // The breaker has already logged the outage, and a sample that is missed is no dead letter.
      if (!(error instanceof Problem && error.code === "unavailable")) throw error;
    } finally {
      for (const fault of check.faults) engine.logger.warn(fault, "Reconciliation found a fault, and mended it.");
    }
  }
  return { name: "reconcile", cron: SAMPLE_SCHEDULE, run };
}
