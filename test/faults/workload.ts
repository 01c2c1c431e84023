/** Clients that write and read at once, through any API process, and record it all. */
import { setTimeout as sleep } from "node:timers/promises";
import { BUCKETS } from "../../dist/timelines/store.js";
import type { Random } from "../model/random.ts";
import { type Api, withQuery } from "../support/fanline.ts";
import { type History, NEVER, type Post, type Span, type Walk, type Write } from "./history.ts";

const named = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);
const AUTHORS = named("author", 8);
/** A post to a topic reaches readers who don't follow its author, so only a block keeps it from them. */
const TOPICS = named("topic", 2);
const SOURCES = [...AUTHORS, ...TOPICS];
const READERS = named("reader", 16);
/** A new follow rebuilds a timeline, which would hide any damage to it. So the other readers never change theirs. */
const FICKLE_READERS = READERS.slice(0, 6);

/** Sources have from few followers to many, so some are pushed, some are pulled, and some cross over. */
export const SETTINGS = { pullThreshold: 10, pullPostsPerHour: 1_000_000, timelineLength: 24 };

const READER_BUCKETS = 4;
const WRITERS = 4;
const WALKERS = 4;
/** Leaves a writer and a walker free while a frozen process holds the others, whichever those are. */
const REQUESTS_PER_PROCESS = Math.min(WRITERS, WALKERS) - 1;
const PAUSE_MS = 15;
const RETRY_MS = 40;

export class Workload {
  readonly history: History = { posts: [], writes: [], walks: [], restores: [] };
  readonly counts = { writes: 0, pages: 0, degraded: 0, failed: 0 };
  /** Answers that no fault excuses, such as a 500. */
  readonly surprises: string[] = [];

  #clock = 0;
  #running = true;
  #clients: Promise<void>[] = [];
  readonly #busy = new Map<number, number>();
  readonly #heads = new Map<string, bigint>();
  readonly #deletable: Post[] = [];
  readonly servers: { api: Api }[];
  readonly tenant: string;
  readonly random: Random;

  constructor(servers: { api: Api }[], tenant: string, random: Random) {
    this.servers = servers;
    this.tenant = tenant;
    this.random = random;
  }

  async start() {
    const api = this.servers[0].api.tenant(this.tenant);
    await api.cast(...SOURCES);
    // Accounts take the buckets in turn. Readers must share theirs, so that one's rebuild can harm another's timeline.
    for (let first = 0; first < READERS.length; first += READER_BUCKETS) {
      await api.cast(...READERS.slice(first, first + READER_BUCKETS));
      await api.cast(...named(`spacer${first}-`, BUCKETS - READER_BUCKETS));
    }
    for (const [index, source] of SOURCES.entries()) {
      const followers = READERS.filter(() => this.random.chance((index + 3) / (SOURCES.length + 4)));
      await Promise.all(followers.map((reader) => this.#follow(reader, source, true)));
    }
    const keep = async (step: () => Promise<unknown>) => {
      for (; this.#running; await sleep(this.random.below(2 * PAUSE_MS))) await step();
    };
    this.#clients = [
      ...Array.from({ length: WRITERS }, () => keep(() => this.#writeSomething())),
      ...Array.from({ length: WALKERS }, () => keep(() => this.#readSomething())),
    ];
  }

  async stop() {
    this.#running = false;
    await Promise.all(this.#clients);
  }

  /** Reads every feed to its end. Gives whether all of them answered. */
  async audit() {
    const walks = await Promise.all([
      ...AUTHORS.map((author) => this.#walk(author, "profile", { limit: 100 }, NEVER)),
      ...READERS.map((reader) => this.#walk(reader, "home", { limit: 100 }, NEVER)),
    ]);
    return walks.every((walk) => walk?.reachedEnd);
  }

  async timed(work: () => Promise<unknown>): Promise<Span> {
    const began = ++this.#clock;
    await work();
    return { began, ended: ++this.#clock };
  }

  async restoring(backup: Span, work: () => Promise<unknown>) {
    const restore = { backup, began: ++this.#clock, ended: NEVER };
    this.history.restores.push(restore);
    await work();
    restore.ended = ++this.#clock;
  }

  #writeSomething() {
    const { random } = this;
    const reader = random.pick(FICKLE_READERS);
    if (random.chance(0.65)) return this.#post();
    if (random.chance(0.35)) return this.#delete();
    if (random.chance(0.6)) return this.#follow(reader, random.pick(SOURCES), random.chance(0.7));
    return this.#block(reader, random.pick(AUTHORS), random.chance(0.3));
  }

  async #post() {
    const author = this.random.pick(AUTHORS);
    const to = this.random.chance(0.3) ? [this.random.pick(TOPICS)] : [];
    const post: Post = { key: `p${this.history.posts.length}`, author, sources: [author, ...to] };
    this.history.posts.push(post);
    const body = { key: post.key, text: "Sample", to };
    const answer = await this.#write({ [`posted ${post.key}`]: true }, author, "POST", "/v1/posts", body);
    if (!answer) return;
    post.id = BigInt(answer.body.id);
    this.#deletable.push(post);
  }

  /** A recent post, since most reads are of those. */
  async #delete() {
    const [post] = this.#deletable.splice(-1 - this.random.below(10), 1);
    if (post) await this.#write({ [`deleted ${post.key}`]: true }, post.author, "DELETE", `/v1/posts/${post.id}`);
  }

  #follow(reader: string, source: string, on: boolean) {
    return this.#write(
      { [`${reader} follows ${source}`]: on },
      reader,
      on ? "PUT" : "DELETE",
      `/v1/following/${source}`,
    );
  }

  /** A block hides the same posts whoever makes it, so half of the authors are the ones to make theirs. */
  #block(reader: string, author: string, on: boolean) {
    const sets = { [`${reader} blocks ${author}`]: on, ...(on && { [`${reader} follows ${author}`]: false }) };
    const [actor, target] = AUTHORS.indexOf(author) % 2 ? [reader, author] : [author, reader];
    return this.#write(sets, actor, on ? "PUT" : "DELETE", `/v1/blocks/${target}`);
  }

  /** Retries as a careful client would. Gives the answer if it is an acknowledgement. */
  async #write(sets: Write["sets"], actor: string, method: string, path: string, body?: unknown) {
    const write = { sets, began: ++this.#clock, acknowledged: NEVER, settled: NEVER };
    this.history.writes.push(write);
    let answer = await this.#send(actor, method, path, body);
    const retried = !answer;
    while (!answer && this.#running) answer = await this.#send(actor, method, path, body);
    if (!retried) write.settled = ++this.#clock;
    if (!answer || answer.status >= 300) return undefined;
    write.acknowledged = ++this.#clock;
    this.counts.writes++;
    return answer;
  }

  async #readSomething() {
    const { random } = this;
    const limit = 1 + random.below(12);
    if (random.chance(0.1)) return this.#walk(random.pick(SOURCES), "profile", { limit }, 2);
    const reader = random.pick(READERS);
    const since = this.#heads.get(reader);
    const walk =
      since && random.chance(0.3)
        ? await this.#walk(reader, "home", { limit: 20, since }, NEVER)
        : await this.#walk(reader, "home", { limit }, random.pick([1, 1, 2, 6]));
    if (walk) this.#heads.set(reader, walk.head);
  }

  async #walk(account: string, feed: Walk["feed"], query: { limit: number; since?: bigint }, mostPages: number) {
    const [viewer, path] = feed === "home" ? [account, "/v1/feed"] : [undefined, `/v1/accounts/${account}/posts`];
    const walk: Walk = { account, feed, since: query.since ?? 0n, head: 0n, pages: [], reachedEnd: false };
    let cursor: string | undefined;
    while (!walk.reachedEnd && walk.pages.length < mostPages) {
      const began = ++this.#clock;
      const answer = await this.#send(viewer, "GET", withQuery(path, { ...query, cursor }));
      if (!answer && this.#running) continue;
      if (answer?.status !== 200) break;
      const { items, head, nextCursor, degraded } = answer.body;
      walk.pages.push({ began, ended: ++this.#clock, items: items.map(({ id, key }) => ({ id: BigInt(id), key })) });
      if (cursor === undefined) walk.head = BigInt(head);
      walk.reachedEnd = nextCursor === null;
      cursor = nextCursor;
      this.counts.pages++;
      if (degraded) this.counts.degraded++;
    }
    if (walk.pages.length === 0) return undefined;
    this.history.walks.push(walk);
    return walk;
  }

  /** Undefined after a 503 or a broken connection. */
  async #send(actor: string | undefined, method: string, path: string, body?: unknown) {
    const free = () => [...this.servers.keys()].filter((index) => (this.#busy.get(index) ?? 0) < REQUESTS_PER_PROCESS);
    while (free().length === 0) await sleep(1);
    const index = this.random.pick(free());
    const api = this.servers[index].api.tenant(this.tenant);
    this.#busy.set(index, (this.#busy.get(index) ?? 0) + 1);
    const answer = await (actor ? api.as(actor) : api).send(method, path, body).catch(() => undefined);
    this.#busy.set(index, this.#busy.get(index) - 1);

    if (!answer || answer.status === 503) {
      this.counts.failed++;
      await sleep(RETRY_MS);
      return undefined;
    }
    const { code } = answer.body;
    const isExcused = code === "blocked" || (code === "post_not_found" && this.history.restores.length > 0);
    if (answer.status >= 300 && !isExcused) this.surprises.push(`${method} ${path}: ${JSON.stringify(answer.body)}`);
    return answer;
  }
}
