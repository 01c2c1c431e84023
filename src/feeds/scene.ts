/**
 * Loads posts with all that it takes to judge them: their accounts, originals and threads, and the viewer's relations.
 *
 * An old "not blocked" beside a new edit would be a leak, so a scene is taken from the caches in one synchronous pass,
 * which is one state. A pass that finds something missing loads it and starts over.
 */
import type { ReadThrough } from "../cache/read-through.js";
import type { Caller } from "../core/caller.js";
import { type AccountFacts, type Entry, markOf, UNMARKED } from "../core/facts.js";
import type { Position } from "../core/positions.js";
import type { Viewer } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import { postKey } from "../postgres/facts.js";
import { loadMarks } from "../postgres/marks.js";

export interface Scene {
  viewer: Viewer;
  /** In the order asked for; undefined where there is no such post. None has been judged yet. */
  entries: (Entry | undefined)[];
}

/** After this many passes a scene makes do with what it loaded itself, so constant edits can't starve a reader. */
const STRICT_PASSES = 8;
const NO_ACCOUNTS: readonly AccountFacts[] = [];

/** One cache, as one scene uses it. */
class Supply<Key extends NonNullable<unknown>, Value extends NonNullable<unknown>> {
  missing: Key[] = [];
  lenient = false;
  #loaded: Map<Key, Value | undefined> | undefined;

  constructor(readonly cache: ReadThrough<Key, Value>) {}

  take(key: Key): Value | undefined {
    const cached = this.cache.cached(key);
    if (cached !== undefined) return cached;
    const loaded = this.#loaded?.get(key);
    if (loaded === undefined ? this.#loaded?.has(key) : this.lenient) return loaded;
    this.missing.push(key);
    return undefined;
  }

  async loadMissing(): Promise<void> {
    const keys = this.missing.splice(0);
    if (keys.length === 0) return;
    const found = await this.cache.getMany(keys);
    this.#loaded ??= new Map();
    for (const key of keys) this.#loaded.set(key, found.get(key));
  }
}

/** Without `withMarks`, every entry is unmarked: fit to judge with `maySee`, but not to present. */
export async function loadScene(
  engine: Engine,
  caller: Pick<Caller, "tenant" | "account">,
  ids: readonly Position[],
  { withMarks }: { withMarks: boolean } = { withMarks: true },
): Promise<Scene> {
  const posts = new Supply(engine.caches.posts);
  const accounts = new Supply(engine.caches.accounts);
  const relations = new Supply(engine.caches.relations);
  const recentMarks = new Supply(engine.caches.marks);
  const supplies = [posts, accounts, relations, recentMarks];
  const tenant = caller.tenant.number;
  const account = caller.account?.number;

  for (let pass = 1; ; pass++) {
    const viewer = account === undefined ? undefined : relations.take(account);
    const marks = account === undefined || !withMarks ? undefined : recentMarks.take(account);
    const belowMarks: Entry[] = [];

    // Each step is taken for all the posts before the next, so that the processor waits for their memory all at once.
    const entriesOf = (wanted: readonly Position[]): (Entry | undefined)[] => {
      const found = engine.caches
        .cachedPosts(tenant, wanted)
        .map((post, index) => post ?? posts.take(postKey(tenant, wanted[index] as Position)));
      const authors = found.map((post) => post && accounts.take(post.author));
      const links = found.map((post) => post?.repostOf ?? post?.thread ?? null).filter((id) => id !== null);
      const linked = links.length === 0 ? [] : entriesOf(links);
      let taken = 0;
      return found.map((post, index) => {
        if (!post) return undefined;
        const author = authors[index];
        const link = (post.repostOf ?? post.thread) === null ? undefined : linked[taken++];
        const original = post.repostOf === null ? undefined : link;
        const thread = post.repostOf === null ? link : undefined;
        const to =
          post.targets.length === 0 ? NO_ACCOUNTS : post.targets.flatMap((target) => accounts.take(target) ?? []);
        if (!author || to.length < post.targets.length) return undefined;
        const entry = { post, author, to, original, thread, mark: marks ? markOf(marks.newest, post.id) : UNMARKED };
        if (marks && post.id <= marks.floor) belowMarks.push(entry);
        return entry;
      });
    };
    const entries = entriesOf(ids);

    if (supplies.every(({ missing }) => missing.length === 0)) {
      if (account !== undefined && belowMarks.length > 0) await addOldMarks(engine, account, belowMarks);
      return { viewer, entries };
    }
    await Promise.all(supplies.map((supply) => supply.loadMissing()));
    for (const supply of supplies) supply.lenient = pass >= STRICT_PASSES;
  }
}

async function addOldMarks({ readerAt, log }: Engine, viewer: number, entries: Entry[]): Promise<void> {
  const marks = await loadMarks(
    readerAt(log.position),
    viewer,
    entries.map(({ post }) => post.id),
  );
  for (const entry of entries) entry.mark = markOf(marks, entry.post.id);
}
