/** Accounts as a viewer sees them. They carry counts, which change too often to cache. */
import { accountNotFound } from "../contract/problems.js";
import type { Account } from "../contract/schemas.js";
import type { Caller } from "../core/caller.js";
import { isoTimeOf } from "../core/positions.js";
import type { Engine } from "../engine.js";
import { type AccountView, loadAccountViews } from "../postgres/accounts.js";
import { findAccount } from "./directory.js";

/** In order, with undefined for an erased account. */
export async function viewAccounts(
  { database }: Engine,
  caller: Caller,
  numbers: (number | undefined)[],
): Promise<(AccountView | undefined)[]> {
  const known = numbers.filter((number) => number !== undefined);
  const views = known.length === 0 ? undefined : await loadAccountViews(database, known, caller.account?.number);
  return numbers.map((number) => (number === undefined ? undefined : views?.get(number)));
}

export async function viewAccountsById(
  engine: Engine,
  caller: Caller,
  ids: readonly string[],
): Promise<(AccountView | undefined)[]> {
  const accounts = await Promise.all(ids.map((id) => findAccount(engine, caller.tenant, id)));
  return viewAccounts(
    engine,
    caller,
    accounts.map((account) => account?.number),
  );
}

export async function requireView(engine: Engine, caller: Caller, id: string): Promise<AccountView> {
  const [view] = await viewAccountsById(engine, caller, [id]);
  if (!view) throw accountNotFound(id);
  return view;
}

/** True for a public account, and for a private one that the caller is or follows. */
export function isInsider(caller: Caller, view: AccountView): boolean {
  return !view.private || view.number === caller.account?.number || view.viewer.following === "active";
}

export function presentAccount(caller: Caller, view: AccountView): Account {
  const { id, name, kind, open, counts, viewer } = view;
  const data = isInsider(caller, view) || (caller.server && !caller.account) ? view.data : {};
  return { id, name, kind, private: view.private, open, data, createdAt: isoTimeOf(view.created), counts, viewer };
}
