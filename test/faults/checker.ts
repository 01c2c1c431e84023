/**
 * Judges a history, knowing nothing of how Fanline works. For the span of each read it works out which values each
 * fact could have had. A post that was surely in the feed must be shown, and one that surely was not must not be.
 *
 * A restore rightly loses writes. Those acknowledged before the backup began must survive it. Those made wholly
 * between the backup and the restore must be gone from every later read, so a lost post that lives on in a cache is an
 * error. Only a write that overlaps the backup or the restore may go either way.
 */
import { type Fact, type History, NEVER, type Post, type Span, type Walk, type Write } from "./history.ts";

export interface Violation {
  /** `lost` is missing from its author's profile, and `gap` from a home feed. A `ghost` never was, or was undone. */
  kind: "lost" | "gap" | "repeat" | "out of order" | "deleted" | "blocked" | "not followed" | "ghost";
  key: string;
  walk: Walk;
}

export interface Verdict {
  violations: Violation[];
  /** How many times a read had to show a post, and had to leave out one that was deleted or blocked. */
  demanded: { shown: number; deleted: number; blocked: number };
}

export function check(history: History): Verdict {
  const knowledge = new Knowledge(history);
  const byKey = new Map(history.posts.map((post) => [post.key, post]));
  const acknowledged = history.posts.filter(({ id }) => id !== undefined);
  const verdict: Verdict = { violations: [], demanded: { shown: 0, deleted: 0, blocked: 0 } };

  for (const walk of history.walks) {
    const report = (kind: Violation["kind"], key: string) => verdict.violations.push({ kind, key, walk });
    const shown = new Set<string>();
    let below = walk.head + 1n;

    for (const page of walk.pages) {
      for (const { id, key } of page.items) {
        const post = byKey.get(key);
        if (shown.has(key) || id <= walk.since || (post && knowledge.hasOtherId(post, id))) report("repeat", key);
        else if (id >= below) report("out of order", key);
        const objection = post ? knowledge.whySurelyOut(post, walk, page) : "ghost";
        if (objection) report(objection, key);
        shown.add(key);
        below = id < below ? id : below;
      }
    }

    const span = { began: walk.pages[0].began, ended: walk.pages.at(-1).ended };
    const above = walk.reachedEnd ? walk.since : below;
    for (const post of acknowledged) {
      if (post.id <= above || !knowledge.wasPosted(post, walk, span)) continue;
      if (knowledge.isSurelyIn(post, walk, span)) {
        verdict.demanded.shown++;
        if (!shown.has(post.key)) report(walk.feed === "home" ? "gap" : "lost", post.key);
      } else {
        const reason = knowledge.whySurelyOut(post, walk, span);
        if (reason === "deleted" || reason === "blocked") verdict.demanded[reason]++;
      }
    }
  }
  return verdict;
}

class Knowledge {
  readonly #writesOf = new Map<string, Write[]>();
  readonly history: History;

  constructor(history: History) {
    this.history = history;
    for (const write of history.writes) {
      for (const fact of Object.keys(write.sets)) this.#writesOf.getOrInsert(fact, []).push(write);
    }
  }

  /** A post that raced the read counts too if it is under the read's head, since the client will never look there again. */
  wasPosted({ key, id }: Post, { head }: Walk, read: Span): boolean {
    const [write] = this.#surviving(`posted ${key}`, read);
    return write !== undefined && write.acknowledged < (id <= head ? NEVER : read.began);
  }

  isSurelyIn({ key, author, sources }: Post, { account, feed }: Walk, read: Span): boolean {
    if (!this.#surely(`deleted ${key}`, false, read)) return false;
    if (feed === "profile") return sources.includes(account);
    return (
      this.#surely(`${account} blocks ${author}`, false, read) &&
      sources.some((source) => this.#surely(`${account} follows ${source}`, true, read))
    );
  }

  whySurelyOut({ key, author, sources }: Post, { account, feed }: Walk, read: Span): Violation["kind"] | undefined {
    if (this.#surely(`posted ${key}`, false, read)) return "ghost";
    if (feed === "profile" && !sources.includes(account)) return "not followed";
    if (this.#surely(`deleted ${key}`, true, read)) return "deleted";
    if (feed === "profile") return undefined;
    if (this.#surely(`${account} blocks ${author}`, true, read)) return "blocked";
    if (sources.every((source) => this.#surely(`${account} follows ${source}`, false, read))) return "not followed";
  }

  /** A retry rightly makes a second post only when a restore has undone the first. */
  hasOtherId({ key, id }: Post, shownId: bigint): boolean {
    if (id === undefined || id === shownId) return false;
    const [{ began, settled }] = this.#writesOf.get(`posted ${key}`);
    return !this.history.restores.some((restore) => began < restore.ended && settled > restore.began);
  }

  /** Whether the fact had this value from the start of the read to its end. */
  #surely(fact: Fact, value: boolean, read: Span): boolean {
    const writes = this.#surviving(fact, read);
    const lastBegan = writes.findLast(({ acknowledged }) => acknowledged < read.began)?.began;
    if (lastBegan === undefined && value) return false;
    return writes.every(
      ({ sets, began, settled }) => sets[fact] === value || began > read.ended || settled < (lastBegan ?? 0),
    );
  }

  /** In the order in which they began. One that a restore may have undone counts as never acknowledged. */
  #surviving(fact: Fact, read: Span): Write[] {
    let writes = this.#writesOf.get(fact) ?? [];
    for (const { backup, began, ended } of this.history.restores) {
      if (read.ended < began) continue;
      writes = writes
        .filter((write) => !(write.began > backup.ended && write.settled < began && read.began > ended))
        .map((write) =>
          write.acknowledged > backup.began && write.began < ended ? { ...write, acknowledged: NEVER } : write,
        );
    }
    return writes;
  }
}
