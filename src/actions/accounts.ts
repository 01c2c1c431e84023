import { accountNotFound, Problem } from "../contract/problems.js";
import type { Account, AccountInput } from "../contract/schemas.js";
import type { Caller } from "../core/caller.js";
import type { Engine } from "../engine.js";
import { presentAccount, requireView } from "../feeds/accounts.js";
import { requireAccount } from "../feeds/directory.js";
import * as accounts from "../postgres/accounts.js";

export async function putAccount(engine: Engine, caller: Caller, id: string, fields: AccountInput): Promise<Account> {
  if (!caller.server) {
    if (caller.account?.id !== id) throw new Problem("forbidden", "A user token can update only its own account.");
    if (fields.kind !== undefined || fields.open !== undefined) {
      throw new Problem("forbidden", "Only the server key sets `kind` or `open`.");
    }
  }
  const only_in = caller.server ? undefined : caller.tenant.number;
  const stored = await engine.commit(accounts.putAccount, { tenant: caller.tenant.name, id, fields, only_in });
  if (!stored && !caller.server) throw accountNotFound(id);
  if (!stored) throw new Problem("account_erased", `${JSON.stringify(id)} was erased, and its id can't be used again.`);
  for (let more = stored.unapproved; more;)
    more = await engine.commit(accounts.approveMore, { account: stored.account });
  await engine.log.catchUp();
  const inTenant = { ...caller, tenant: { ...caller.tenant, number: stored.tenant } };
  return presentAccount(inTenant, await requireView(engine, inTenant, id));
}

export async function eraseAccount(engine: Engine, { tenant }: Caller, id: string): Promise<void> {
  const account = await requireAccount(engine, tenant, id, { evenErased: true });
  await engine.commit(accounts.eraseAccount, { tenant: tenant.number, account: account.number });
}
