import { LIMITS } from "../contract/limits.js";
import type { PageQuery } from "../contract/schemas.js";
import { type Caller, scopeOf } from "../core/caller.js";
import { type Page, presentPost } from "../core/present.js";
import { clip } from "../core/runs.js";
import { passes, type TypeQuery, typeFilterOf } from "../core/type-filter.js";
import { isClosedTo } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import { scanSources } from "../postgres/source-posts.js";
import { requireAccount } from "./directory.js";
import { type Feed, scan } from "./pipeline.js";

export async function readProfile(
  engine: Engine,
  caller: Caller,
  id: string,
  query: PageQuery & TypeQuery,
): Promise<Page> {
  const { caches, cursors, log, readerAt } = engine;
  const source = await requireAccount(engine, caller.tenant, id);
  const scope = scopeOf(caller, "profile", id, query.types, query.excludeTypes);
  const [upTo = log.position] = query.cursor === undefined ? [] : cursors.open(scope, query.cursor);
  const filter = typeFilterOf(query);

  const feed: Feed = {
    async find(top, count) {
      const list = filter ? undefined : await caches.lists.get(source.number);
      if (list && list.floor < top) return clip(list, top, count);
      return scanSources(readerAt(log.position), { sources: [source.number], after: 0n, upTo: top, count, filter });
    },
    admits: ({ post }) => passes(filter, post.type),
  };
  // Scanning would find nothing for an outsider, but its cursors would give away when the account posts.
  const closed =
    source.private && isClosedTo(caller.account && (await caches.relations.get(caller.account.number)), source);
  const range = { after: closed ? upTo : 0n, upTo };
  const { entries, rest } = await scan(engine, caller, feed, range, query.limit ?? LIMITS.defaultPageItems);
  return {
    items: entries.map((entry) => presentPost(entry)),
    nextCursor: rest === undefined ? null : cursors.seal(scope, [rest]),
    head: query.cursor === undefined ? upTo : undefined,
    degraded: caller.stale,
  };
}
