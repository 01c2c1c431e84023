/** Turns callers' own names for tenants and accounts into Fanline's numbers. Nothing else crosses between tenants. */
import { accountNotFound } from "../contract/problems.js";
import type { AccountFacts, Tenant } from "../core/facts.js";
import type { Engine } from "../engine.js";

export async function findTenant({ caches }: Engine, name: string): Promise<Tenant> {
  return { name, number: caches.tenants.cached(name) ?? (await caches.tenants.get(name)) ?? 0 };
}

/** An account's number before the process has caught up with the log, when its tenant may be one since erased. */
export async function guessAccountNumber({ caches }: Engine, tenant: string, id: string): Promise<number | undefined> {
  const known = caches.tenants.cached(tenant);
  if (known === undefined) return undefined;
  const key = `${known} ${id}` as const;
  return caches.accountNumbers.cached(key) ?? (await caches.viewerNumber(key));
}

/** Finds erased accounts too. `asViewer` says that its relations will be wanted next. */
export async function findAccount(
  { caches }: Engine,
  tenant: Tenant,
  id: string,
  asViewer: boolean = false,
): Promise<AccountFacts | undefined> {
  const key = `${tenant.number} ${id}` as const;
  const number =
    caches.accountNumbers.cached(key) ?? (await (asViewer ? caches.viewerNumber(key) : caches.accountNumbers.get(key)));
  return number === undefined ? undefined : (caches.accounts.cached(number) ?? caches.accounts.get(number));
}

/** With `evenErased`, for taking something back, which always works. */
export async function requireAccount(
  engine: Engine,
  tenant: Tenant,
  id: string,
  { evenErased = false, asViewer = false } = {},
): Promise<AccountFacts> {
  const account = await findAccount(engine, tenant, id, asViewer);
  if (!account || (account.erased && !evenErased)) throw accountNotFound(id);
  return account;
}
