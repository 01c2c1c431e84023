import type { Account, AccountInput } from "../contract/schemas.js";
import type { Position } from "../core/positions.js";
import { intArray, type Reader, statement } from "./database.js";
import { FIND_OR_MAKE_TENANT } from "./tenants.js";
import { logChange, write } from "./write.js";

/** SQL that is true while the account with this number exists and is not erased. */
export function isLive(account: string): string {
  return `exists (select from fanline.accounts live where live.number = ${account} and not live.erased)`;
}

/** Other writes wait while a batch is approved. */
const APPROVED_AT_ONCE = 1000;
const BATCH_WAS_FULL = `cardinality(approved) = ${APPROVED_AT_ONCE}`;

/** SQL that approves a batch of an account's requests, and leaves their senders in `approved`. */
function approveSome(account: string): string {
  return /* sql */ `
    approved := array(
      select follower from fanline.follows where followee = ${account} and not active
      order by created limit ${APPROVED_AT_ONCE}
    );
    if cardinality(approved) > 0 then
      update fanline.follows set active = true where ctid = any(array(
        select (select ctid from fanline.follows where follower = sender and followee = ${account}) from unnest(approved) sender
      ));
      ${logChange("'relations', approved")}
    end if;`;
}

/**
 * Gives the account's number, or null for an erased one. It makes the tenant too, which needs no other set-up, unless
 * it is `only_in` one that may since have been erased. With `unapproved`, the account has become public and may have
 * more requests than one write approves.
 */
export const putAccount = write<
  { tenant: string; id: string; fields: AccountInput; only_in: number | undefined },
  { tenant: number; account: number; unapproved: boolean | null } | null
>({
  name: "put_account",
  fields: "tenant text, id text, fields json, only_in int",
  declare: "of_tenant int; account fanline.accounts; approved int[];",
  body: /* sql */ `
    exit write when w.only_in is not null
      and not exists (select from fanline.tenants where number = w.only_in and name = w.tenant);
    ${FIND_OR_MAKE_TENANT}
    select * into account from fanline.accounts where tenant = of_tenant and id = w.id;
    if not found then
      insert into fanline.accounts (tenant, id, created) values (of_tenant, w.id, w.at) returning * into account;
    end if;
    exit write when account.erased;

    update fanline.accounts set
      name = case when w.fields->'name' is null then name else w.fields->>'name' end,
      kind = coalesce(w.fields->>'kind', kind),
      private = coalesce((w.fields->>'private')::boolean, private),
      open = coalesce((w.fields->>'open')::boolean, open),
      data = coalesce(w.fields->'data', data),
      placeholder = false
    where number = account.number;
    ${logChange("'accounts', array[account.number]")}

    if w.fields->>'private' = 'false' then ${approveSome("account.number")} end if;
    result := json_build_object('tenant', of_tenant, 'account', account.number, 'unapproved', ${BATCH_WAS_FULL});`,
});

/** Approves more of the requests of an account that has become public, if it still is. Gives true if any may be left. */
export const approveMore = write<{ account: number }, boolean | null>({
  name: "approve_more",
  fields: "account int",
  declare: "approved int[];",
  body: /* sql */ `
    exit write when (select private or erased from fanline.accounts where number = w.account);
    ${approveSome("w.account")}
    result := to_json(${BATCH_WAS_FULL});`,
});

export const eraseAccount = write<{ tenant: number; account: number }>({
  name: "erase_account",
  fields: "tenant int, account int",
  body: /* sql */ `
    update fanline.accounts set erased = true, name = null, kind = default, data = default, open = false
    where number = w.account and not erased;
    exit write when not found;
    insert into fanline.outbox (job, data)
    values ('purge-account', json_build_object('tenant', w.tenant, 'account', w.account));
    ${logChange("'accounts', array[w.account]")}`,
});

/** An account with its counts and its ties to a viewer, all from one snapshot. */
export interface AccountView
  extends Pick<Account, "id" | "name" | "kind" | "private" | "open" | "data" | "counts" | "viewer"> {
  number: number;
  created: Position;
}

const views = statement<AccountView>(`
  select number, id, name, kind, private, open, data, created,
    json_build_object('followers', followers, 'following', following) counts,
    json_build_object(
      'following', (select case when active then 'active' else 'pending' end from fanline.follows
        where follower = $2 and followee = number),
      'followedBy', coalesce((select active from fanline.follows where follower = number and followee = $2), false),
      'blocking', (select true from fanline.blocks where account = $2 and target = number) is not null,
      'muting', (select true from fanline.mutes where account = $2 and target = number) is not null
    ) viewer
  from fanline.accounts where number = any($1::int[]) and not erased`);

/** Leaves out erased accounts. */
export async function loadAccountViews(
  reader: Reader,
  numbers: number[],
  viewer: number | undefined,
): Promise<Map<number, AccountView>> {
  const rows = await reader.run(views, [intArray(numbers), viewer ?? null]);
  return new Map(rows.map((row) => [row.number, row]));
}
