/** Turns callers' own names for tenants and accounts into Fanline's numbers. Nothing else crosses between tenants. */
import { accountNotFound } from "../contract/problems.js";
import type { AccountFacts, Tenant } from "../core/facts.js";
import type { Engine } from "../engine.js";

export async function findTenant({ caches }: Engine, name: string): Promise<Tenant> {
  return { name, number: caches.tenants.cached(name) ?? (await caches.tenants.get(name)) ?? 0 };
}

/** An account's number, if it is cached. Before the process has caught up with the log, it is only a guess. */
export function guessAccountNumber({ caches }: Engine, tenant: string, id: string): number | undefined {
  return caches.accountNumbers.cached(`${caches.tenants.cached(tenant) ?? 0} ${id}`);
}

/** Finds erased accounts too. */
export async function findAccount({ caches }: Engine, tenant: Tenant, id: string): Promise<AccountFacts | undefined> {
  const key = `${tenant.number} ${id}` as const;
  const number = caches.accountNumbers.cached(key) ?? (await caches.accountNumbers.get(key));
  return number === undefined ? undefined : (caches.accounts.cached(number) ?? caches.accounts.get(number));
}

/** With `evenErased`, for taking something back, which always works. */
export async function requireAccount(
  engine: Engine,
  tenant: Tenant,
  id: string,
  { evenErased = false } = {},
): Promise<AccountFacts> {
  const account = await findAccount(engine, tenant, id);
  if (!account || (account.erased && !evenErased)) throw accountNotFound(id);
  return account;
}
