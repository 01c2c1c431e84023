import { LIMITS } from "../contract/limits.js";
import type { Position } from "../core/positions.js";
import { isLive } from "./accounts.js";
import { type Reader, statement } from "./database.js";
import { write } from "./write.js";

/** Gives where the marker stands, or null when it would be one too many. Nothing caches markers, so none is logged. */
export const advanceMarker = write<{ account: number; name: string; head: string }, string | null>({
  name: "advance_marker",
  fields: "account int, name text, head bigint",
  body: /* sql */ `
    insert into fanline.markers as m (account, name, head)
    select w.account, w.name, w.head
    where ${isLive("w.account")}
      and (select count(*) from fanline.markers where account = w.account and name <> w.name) < ${LIMITS.markers}
    on conflict (account, name) do update set head = greatest(m.head, excluded.head)
    returning to_json(head::text) into result;`,
});

const marker = statement<{ head: Position }>("select head from fanline.markers where account = $1 and name = $2");

export async function readMarker(reader: Reader, account: number, name: string): Promise<Position | undefined> {
  return (await reader.run(marker, [account, name]))[0]?.head;
}
