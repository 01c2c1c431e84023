/** A tenant's records, from one snapshot. What an erased account held is left out, whether or not it is purged yet. */

import { randomUUID } from "node:crypto";
import { Problem } from "../contract/problems.js";
import { withDeadline } from "../core/deadline.js";
import { SEQUENCE_BITS } from "../core/positions.js";
import type { Database, Sql } from "./database.js";

export interface ExportScope {
  tenant: number;
  /** Only what this account made. */
  account: number | undefined;
}

const FETCH_ROWS = 1000;
/** A consumer that stops reading must not keep its session, or keep PostgreSQL from vacuuming, for ever. */
const STALLED_MINUTES = 10;

function time(position: string): string {
  return `to_char(timestamp 'epoch' + (${position} >> ${SEQUENCE_BITS}) * interval '1 ms', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
}

function reference(id: string): string {
  return `case when ${id} is not null then json_build_object('id', ${id}::text) end`;
}

/** One statement, so that one cursor holds it all. Each row is a record whose absent fields are null. */
function recordsQuery({ tenant, account }: ExportScope): string {
  const ours = `a.tenant = ${tenant}${account === undefined ? "" : ` and a.number = ${account}`}`;
  const owned = (table: string, owner: string): string =>
    `fanline.${table} r join fanline.accounts a on a.number = r.${owner} and ${ours} and not a.erased`;
  const other = (column: string): string => `join fanline.accounts t on t.number = r.${column} and not t.erased`;
  const livePost = /* sql */ `
    join fanline.posts p on p.tenant = ${tenant} and p.id = r.post and not p.deleted
    join fanline.accounts author on author.number = p.author and not author.erased`;
  const createdAt = `${time("r.created")} as "createdAt"`;
  const content = (column: string): string =>
    `case when not gone and p.repost_of is null then p.${column} end as ${column}`;

  const selects = [
    `select 'account' as record, id, name, kind, private, open, data, ${time("created")} as "createdAt",
      nullif(erased, false) as erased, nullif(placeholder and not erased, false) as placeholder
    from fanline.accounts a where ${ours} order by a.created, a.id`,
    ...["block", "mute"].map(
      (kind) => `select '${kind}' as record, a.id as account, t.id as target, ${createdAt}
      from ${owned(`${kind}s`, "account")} ${other("target")} order by r.created, a.id, t.id`,
    ),
    `select 'follow' as record, a.id as follower, t.id as followee,
      case when not r.active then 'pending' end as state, ${createdAt}
    from ${owned("follows", "follower")} ${other("followee")} order by r.created, a.id, t.id`,
    `select 'post' as record, p.id::text, a.id as author,
      case when not a.erased then p.key end as key, case when not a.erased then p.type end as type,
      ${["text", "media", "data"].map(content).join()},
      case when gone then null when p.targets = '{}' then '{}' else array(
        select (select id from fanline.accounts where number = target) from unnest(p.targets) target
      ) end as to,
      ${reference("p.reply_to")} as "replyTo", case when not a.erased then ${reference("p.repost_of")} end as "repostOf",
      ${time("p.id")} as "createdAt", case when not gone then ${time("p.edited")} end as "editedAt",
      nullif(gone, false) as deleted, replace(known.digest::text, '-', '') as digest
    from fanline.posts p join fanline.accounts a on a.number = p.author and ${ours}
      left join fanline.imported_posts known on known.account = p.author and known.post = p.id and not a.erased,
      lateral (select p.deleted or a.erased as gone) state
    where p.tenant = ${tenant} order by p.id`,
    `select 'reaction' as record, a.id as account, ${reference("r.post")} as post, r.kind, ${createdAt}
    from ${owned("reactions", "account")} ${livePost} order by r.created, a.id, r.post, r.kind`,
    `select 'hide' as record, a.id as account, ${reference("r.post")} as post, ${createdAt}
    from ${owned("hidden", "account")} ${livePost} order by r.created, a.id, r.post`,
    `select 'marker' as record, a.id as account, r.name, r.head::text from ${owned("markers", "account")}
    order by a.id, r.name`,
  ];
  return selects.map((select) => `select to_json(found) as record from (${select}) found`).join(" union all ");
}

export type TakeRecords = (records: Record<string, unknown>[]) => Promise<void>;

async function drain(sql: Sql, cursor: string, take: TakeRecords): Promise<void> {
  for (let full = true; full;) {
    const rows = await sql.query<{ record: Record<string, unknown> }>(`fetch ${FETCH_ROWS} from ${cursor}`);
    await withDeadline(
      take(rows.map(({ record }) => record)),
      STALLED_MINUTES * 60_000,
      () => new Problem("unavailable", `The export was not read for ${STALLED_MINUTES} minutes.`),
    );
    full = rows.length === FETCH_ROWS;
  }
}

/**
 * The embedded engine's only session can't wait for a consumer, so there the cursor is held: PostgreSQL sets its rows
 * aside in a temporary file, and each fetch is a short statement of its own.
 */
export async function readRecords(
  database: Database,
  scope: ExportScope,
  { embedded }: { embedded: boolean },
  take: TakeRecords,
): Promise<void> {
  const cursor = `export_${randomUUID().replaceAll("-", "")}`;
  const declare = /* sql */ `
    set local cursor_tuple_fraction = 1;
    set local work_mem = '32MB';
    declare ${cursor} no scroll cursor ${embedded ? "with hold" : ""} for ${recordsQuery(scope)}`;
  if (embedded) {
    await database.transaction((sql) => sql.script(declare));
    await drain(database, cursor, take).finally(() => database.query(`close ${cursor}`));
  } else {
    await database.transaction(
      async (sql) => {
        await sql.script(`set local idle_in_transaction_session_timeout = '${STALLED_MINUTES}min'; ${declare}`);
        await drain(sql, cursor, take);
      },
      { snapshot: true },
    );
  }
}

/** Undefined if there is no such tenant, or no such account that is not erased. */
export async function findScope(
  sql: Sql,
  tenant: string,
  account: string | undefined,
): Promise<ExportScope | undefined> {
  const [found] = await sql.query<{ tenant: number; account: number | null }>(
    `select t.number as tenant, a.number as account
    from fanline.tenants t left join fanline.accounts a on a.tenant = t.number and a.id = $2 and not a.erased
    where t.name = $1 and ($2 is null or a.number is not null)`,
    [tenant, account ?? null],
  );
  return found && { tenant: found.tenant, account: found.account ?? undefined };
}
