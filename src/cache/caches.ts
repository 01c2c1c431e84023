/** Everything that a process remembers of the truth, and what each change in the log does to it. */
import type { Change } from "../core/changes.js";
import { type AccountFacts, nextRevision, type PostFacts, type Relations } from "../core/facts.js";
import { later, MAX_POSITION, type Position } from "../core/positions.js";
import { countsIn, withCounts } from "../core/present.js";
import { merge, type Run } from "../core/runs.js";
import type { Reader } from "../postgres/database.js";
import {
  type AccountKey,
  accountOf,
  loadAccountNumbers,
  loadAccounts,
  loadPosts,
  loadRelations,
  loadTenantNumbers,
  loadViewerNumbers,
  type PostKey,
  postKey,
  relationsOf,
} from "../postgres/facts.js";
import type { Loaded } from "../postgres/loaded.js";
import type { LogStart } from "../postgres/log.js";
import { loadRecentMarks, type Marks, recentMarksOf, withReaction } from "../postgres/marks.js";
import { LIST_IDS, loadLists } from "../postgres/source-posts.js";
import { AccountStore } from "./account-store.js";
import type { LogFollower, LogListener } from "./log-follower.js";
import { PostStore } from "./post-store.js";
import { PulledSources } from "./pulled-sources.js";
import { ReadThrough } from "./read-through.js";
import { RecentPosts } from "./recent-posts.js";
import { HeapStore, NumberedStore, type Store } from "./store.js";

export class Caches implements LogListener {
  readonly tenants: ReadThrough<string, number>;
  readonly accountNumbers: ReadThrough<AccountKey, number>;
  readonly accounts: ReadThrough<number, AccountFacts>;
  readonly relations: ReadThrough<number, Relations>;
  readonly marks: ReadThrough<number, Marks>;
  readonly posts: ReadThrough<PostKey, PostFacts>;
  /** Each source's newest posts: the top of its profile, and what its followers pull. */
  readonly lists: ReadThrough<number, Run>;

  readonly recent = new RecentPosts();
  readonly pulled = new PulledSources();
  /** When each tenant last imported posts, if that was since its viewers' relations could have been loaded. */
  readonly #imports = new Map<number, Position>();
  readonly #postStore: PostStore;
  readonly #awaitedViewers = new Set<AccountKey>();
  #lackedAuthors = true;

  constructor(log: LogFollower, readerAt: (position: Position) => Reader, megabytes: number) {
    const bytes = megabytes * 2 ** 20;
    const cache = <Key extends NonNullable<unknown>, Value extends NonNullable<unknown>>(
      store: Store<Key, Value>,
      load: (reader: Reader, keys: Key[]) => Promise<Loaded<Key, Value>>,
    ): ReadThrough<Key, Value> =>
      new ReadThrough({
        log,
        store,
        fetch: (keys) => load(readerAt(log.position), keys),
        landed: ({ head, accounts = [], relations = [], marks = [] }) => {
          for (const cells of accounts) this.accounts.offer(cells[0], head, () => accountOf(cells));
          for (const row of relations) this.relations.offer(row.account, head, () => relationsOf(row));
          for (const row of marks) this.marks.offer(row.account, head, () => recentMarksOf(row));
        },
      });

    this.tenants = cache(new HeapStore(0.005 * bytes, () => 50), loadTenantNumbers);
    this.accountNumbers = cache(new HeapStore(0.035 * bytes, () => 50), (reader, keys) =>
      this.#loadNumbers(reader, keys),
    );
    this.accounts = cache(new AccountStore(0.075 * bytes), loadAccounts);
    this.relations = cache(new NumberedStore(0.125 * bytes, bytesOfRelations), loadRelations);
    this.marks = cache(new NumberedStore(0.035 * bytes, ({ newest }) => 160 * newest.length), loadRecentMarks);
    this.lists = cache(new NumberedStore(0.1 * bytes, ({ ids }) => 100 + 32 * ids.length), loadLists);
    this.#postStore = new PostStore(0.5 * bytes);
    this.posts = cache(this.#postStore, (reader, keys) => this.#loadPosts(reader, keys));
    log.listen(this);
  }

  /** A quicker `posts.cached`, for many of one tenant's posts. */
  cachedPosts(tenant: number, ids: readonly Position[]): (PostFacts | undefined)[] {
    this.#postStore.prefetch(tenant, ids);
    return ids.map((id) => {
      const post = this.#postStore.find(tenant, id);
      if (post) this.posts.hits++;
      return post;
    });
  }

  /** The number of an account whose relations will be wanted next. */
  viewerNumber(key: AccountKey): Promise<number | undefined> {
    this.#awaitedViewers.add(key);
    return this.accountNumbers.get(key).finally(() => this.#awaitedViewers.delete(key));
  }

  /** The version that a viewer's timeline must have been built for. */
  versionOf(viewer: Relations, tenant: number): Position {
    return later(viewer.version, this.#imports.get(tenant) ?? 0n);
  }

  /** The read-through caches, by name. */
  all(): Record<string, Pick<ReadThrough<never, never>, "hits" | "misses" | "bytes" | "clear">> {
    const { tenants, accountNumbers, accounts, relations, marks, posts, lists } = this;
    return { tenants, accountNumbers, accounts, relations, marks, posts, lists };
  }

  reset({ head, newestPulled }: LogStart): void {
    for (const cache of Object.values(this.all())) cache.clear();
    this.#imports.clear();
    this.recent.reset(head);
    this.pulled.reset(newestPulled);
  }

  apply(change: Change, position: Position): void {
    switch (change[0]) {
      case "published": {
        const [, , post, source, , pulled] = change;
        const id = BigInt(post);
        this.recent.add(id, source);
        if (pulled) this.pulled.add(id, source);
        this.lists.patch(source, (list) => merge(list, { ids: [id], floor: 0n }, MAX_POSITION, LIST_IDS));
        break;
      }
      case "count": {
        const [, tenant, post, counter, value] = change;
        this.posts.patch(postKey(tenant, BigInt(post)), (facts) => withCount(facts, counter, value));
        break;
      }
      case "reacted": {
        const [, accounts, post, reaction, given] = change;
        const id = BigInt(post);
        for (const account of accounts) this.marks.patch(account, (marks) => withReaction(marks, id, reaction, given));
        break;
      }
      case "posts":
        for (const post of change[2]) this.posts.evict(postKey(change[1], BigInt(post)));
        break;
      case "accounts":
      case "relations":
      case "marks":
        for (const account of change[1]) this[change[0]].evict(account);
        break;
      case "imported":
        this.#imports.set(change[1], position);
        this.lists.clear();
        break;
      case "tenant":
        this.tenants.evict(change[1]);
        break;
    }
  }

  #loadNumbers(reader: Reader, keys: AccountKey[]): Promise<Loaded<AccountKey, number>> {
    return (keys.every((key) => this.#awaitedViewers.has(key)) ? loadViewerNumbers : loadAccountNumbers)(reader, keys);
  }

  /** Authors add two thirds to the cost of posts, so they come along only while they are found to be missing. */
  async #loadPosts(reader: Reader, keys: PostKey[]): Promise<Loaded<PostKey, PostFacts>> {
    const loaded = await loadPosts(reader, keys, this.#lackedAuthors);
    this.#lackedAuthors = loaded.values.values().some(({ author }) => !this.accounts.has(author));
    return loaded;
  }
}

function withCount(post: PostFacts, counter: string, value: number): PostFacts {
  const counts = { ...countsIn(post.json), [counter]: value };
  if (value === 0) delete counts[counter];
  return { ...post, revision: nextRevision(), json: withCounts(post.json, counts) };
}

function bytesOfRelations({ sources, muted, blocked }: Relations): number {
  return 220 + 8 * (sources.length + muted.length + blocked.length);
}
