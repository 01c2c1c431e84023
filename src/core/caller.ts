import type { CursorScope } from "./cursors.js";
import type { AccountFacts, Tenant } from "./facts.js";

/** Who a request acts as. */
export interface Caller {
  tenant: Tenant;
  /** The viewer. Undefined for a guest, and for the server key alone. */
  account: AccountFacts | undefined;
  /** It holds the server key. */
  server: boolean;
  /** PostgreSQL is out of reach, and the operator has chosen to serve what is cached. */
  stale: boolean;
}

export interface Actor extends Caller {
  account: AccountFacts;
}

/** Binds a cursor to this caller, and to the list that `parts` name. */
export function scopeOf({ tenant, account }: Caller, ...parts: (string | undefined)[]): CursorScope {
  return [tenant.name, account?.id, ...parts];
}
