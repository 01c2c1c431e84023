import { Problem } from "../contract/problems.js";
import type { Account, PageQuery } from "../contract/schemas.js";
import { type Actor, type Caller, scopeOf } from "../core/caller.js";
import type { Engine } from "../engine.js";
import * as lists from "../postgres/lists.js";
import { isInsider, presentAccount, requireView, viewAccounts } from "./accounts.js";
import { type ListPage, listPage } from "./list-page.js";

/** In order. A private account is listed only to itself, its followers and the list's `owner`. */
export async function listedAccounts(
  engine: Engine,
  caller: Caller,
  owner: number,
  rows: lists.AccountRow[],
): Promise<(Account | undefined)[]> {
  const views = await viewAccounts(
    engine,
    caller,
    rows.map(({ account }) => account),
  );
  const isOwner = caller.account?.number === owner;
  return views.map((view) => (view && (isOwner || isInsider(caller, view)) ? presentAccount(caller, view) : undefined));
}

export async function listFollows(
  engine: Engine,
  caller: Caller,
  name: "followers" | "following",
  id: string,
  query: PageQuery,
): Promise<ListPage<Account>> {
  const owner = await requireView(engine, caller, id);
  if (!isInsider(caller, owner)) {
    throw new Problem("not_found", `${JSON.stringify(id)} is private, and its lists are only for its followers.`);
  }
  return listOf(engine, caller, name, owner, query);
}

export function listOwn(
  engine: Engine,
  actor: Actor,
  name: "requests" | "blocked" | "muted",
  query: PageQuery,
): Promise<ListPage<Account>> {
  return listOf(engine, actor, name, actor.account, query);
}

function listOf(
  engine: Engine,
  caller: Caller,
  name: keyof typeof lists.ties,
  owner: { id: string; number: number },
  query: PageQuery,
): Promise<ListPage<Account>> {
  const select = (rows: lists.AccountRow[]): Promise<(Account | undefined)[]> =>
    listedAccounts(engine, caller, owner.number, rows);
  return listPage(
    engine,
    { scope: scopeOf(caller, name, owner.id), rows: lists.ties[name], of: [owner.number], select },
    query,
  );
}
