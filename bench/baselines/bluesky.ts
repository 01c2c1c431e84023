/**
 * Bluesky's open-source AppView with its open-source data plane, which is not the one that Bluesky runs in production.
 * To its advantage, it holds only the readers' follows, and its requests carry a password, which spares it an identity
 * look-up and a signature check.
 */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SEQUENCE_BITS } from "../../dist/core/positions.js";
import { queryOnce } from "../../test/support/servers.ts";
import type { Lab, Site } from "../support/lab.ts";
import type { Contender } from "../support/measure.ts";
import { Skipped } from "../support/scenario.ts";
import { script } from "./servers.ts";

const PASSWORD = "sample-password";
/** Any well-formed content id will do, since nothing checks it against the content. */
const CID = `bafyrei${"a".repeat(52)}`;

export const TIMELINE_PATH = "/xrpc/app.bsky.feed.getTimeline?limit=20";

export function blueskyUser(account: string): Record<string, string> {
  return { authorization: `Basic ${btoa(`admin:${PASSWORD}`)}`, "appview-as-did": `did:example:${account}` };
}

export function requireBluesky({ options }: Lab): void {
  if (existsSync(join(options.peerDir, "node_modules/@atproto/bsky"))) return;
  throw new Skipped("Install the peer first: npm install --prefix bench/peer --no-package-lock --ignore-scripts");
}

/** Its tables go beside Fanline's, and are filled from them. A post's record key is its id in Fanline. */
export async function startBluesky(lab: Lab, { databaseUrl }: Site, readers: string[]): Promise<Contender> {
  const args = [script("bluesky-server.ts"), lab.options.peerDir];
  const environment = { NODE_ENV: "production" };
  const data = await lab.launch([...args, "data", databaseUrl], environment, [lab.postgres.pid]);
  await queryOnce(databaseUrl, copying(readers));
  await queryOnce(databaseUrl, "vacuum analyze");
  return lab.launch([...args, "view", data.url, PASSWORD], environment, [...data.pids]);
}

function copying(readers: string[]): string {
  const timeOf = (position: string): string =>
    `to_char(to_timestamp((${position} >> ${SEQUENCE_BITS}) / 1000.0) at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
  return `
    create temp view people as
      select *, 'did:example:' || id did, 'at://did:example:' || id home, ${timeOf("created")} at from fanline.accounts;
    create temp view notes as
      select home || '/app.bsky.feed.post/' || p.id uri, did, text, ${timeOf("p.id")} at
      from fanline.posts p join people on number = author;

    insert into actor (did, handle, "indexedAt") select did, 'sample' || id || '.test', at from people;
    insert into record (uri, cid, did, json, "indexedAt")
      select home || '/app.bsky.actor.profile/self', '${CID}', did,
        json_build_object('$type', 'app.bsky.actor.profile', 'displayName', name), at
      from people
      union all
      select uri, '${CID}', did, json_build_object('$type', 'app.bsky.feed.post', 'text', text, 'createdAt', at), at
      from notes;
    insert into post (uri, cid, creator, text, "createdAt", "indexedAt") select uri, '${CID}', did, text, at, at from notes;
    insert into feed_item (uri, cid, type, "postUri", "originatorDid", "sortAt")
      select uri, '${CID}', 'post', uri, did, at from notes;
    insert into follow (uri, cid, creator, "subjectDid", "createdAt", "indexedAt")
      select a.home || '/app.bsky.graph.follow/' || b.id, '${CID}', a.did, b.did, a.at, a.at
      from fanline.follows join people a on a.number = follower join people b on b.number = followee
      where a.id::int in (${readers})`;
}
