/** What has gathered around a post: its replies, reposts and reactions. */
import type { Account, PageQuery, Reactor } from "../contract/schemas.js";
import { type Caller, scopeOf } from "../core/caller.js";
import { type Page, presentPost } from "../core/present.js";
import { isBlocked } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import * as lists from "../postgres/lists.js";
import { listedAccounts } from "./account-lists.js";
import { type ListPage, listPage } from "./list-page.js";
import { requireSubject, visiblePosts } from "./posts.js";

export async function listReplies(
  engine: Engine,
  caller: Caller,
  id: string,
  query: PageQuery & { depth?: "direct" | "all" },
): Promise<Page> {
  const post = await requireSubject(engine, caller, id);
  const { depth = "direct" } = query;
  const everyDepth = post.thread === null ? lists.wholeThread : lists.subThread;
  return listPage(
    engine,
    {
      scope: scopeOf(caller, "replies", id, depth),
      rows: depth === "all" ? everyDepth : lists.directReplies,
      of: [caller.tenant.number, post.id],
      async select(rows) {
        const entries = await visiblePosts(
          engine,
          caller,
          rows.map((row) => row.post),
        );
        return entries.map((entry) => entry && presentPost(entry));
      },
    },
    query,
  );
}

export async function listReposters(
  engine: Engine,
  caller: Caller,
  id: string,
  query: PageQuery,
): Promise<ListPage<Account>> {
  const post = await requireSubject(engine, caller, id);
  return listPage(
    engine,
    {
      scope: scopeOf(caller, "reposts", id),
      rows: lists.reposts,
      of: [caller.tenant.number, post.id],
      async select(rows) {
        const reposts = await visiblePosts(
          engine,
          caller,
          rows.map((row) => row.post),
        );
        const accounts = await listedAccounts(engine, caller, post.author, rows);
        return accounts.map((account, index) => reposts[index] && account);
      },
    },
    query,
  );
}

export async function listReactors(
  engine: Engine,
  caller: Caller,
  id: string,
  query: PageQuery & { kind?: string },
): Promise<ListPage<Reactor>> {
  const post = await requireSubject(engine, caller, id);
  const { kind } = query;
  const viewer = caller.account && (await engine.caches.relations.get(caller.account.number));
  return listPage(
    engine,
    {
      scope: scopeOf(caller, "reactions", id, kind),
      rows: kind === undefined ? lists.reactors : lists.reactorsOfKind,
      of: [caller.tenant.number, post.id, ...(kind === undefined ? [] : [kind])],
      async select(rows) {
        const accounts = await listedAccounts(engine, caller, post.author, rows);
        return rows.map(({ account, kinds }, index) => {
          const listed = isBlocked(viewer, account) ? undefined : accounts[index];
          return listed && { ...listed, reactions: kinds };
        });
      },
    },
    query,
  );
}
