/** A community in which every list is as long as a tenth of its accounts, so that a call which reads a whole one shows. */
import { SEQUENCE_BITS } from "../../../dist/core/positions.js";
import type { Api } from "../../../test/support/fanline.ts";
import { queryOnce } from "../../../test/support/servers.ts";
import { writeEdgeList } from "../../support/graph-files.ts";
import type { Lab, Server } from "../../support/lab.ts";
import { idle, importRecords } from "../../support/traffic.ts";
import { POST_TEXT, pareto, range } from "../../support/workloads.ts";

export const LARGEST = "0";
/** Private, with requests, blocks and mutes. */
export const GUARDED = "guarded";

/** What one call of each route acts on. No two turns share an account or a post, so each write changes something. */
export interface Turn {
  api: Api;
  me: Api;
  account: string;
  /** Has asked to follow the guarded account. */
  requester: string;
  /** Three posts of `account`, under the keys "0", "1" and "2". */
  posts: [string, string, string];
  /** The post with the most replies, reposts and reactions. */
  popular: string;
}

export interface Fixture {
  server: Server;
  turns: Turn[];
  /** The same few follows at every size. */
  edgeList: string;
}

const TURNS = 15;

/** A history for the ranker to learn from: each account likes a post of someone it follows, a minute after it came. */
const ENGAGE = /* sql */ `
  with added as (
    insert into fanline.reactions (account, tenant, post, created, kind)
    select number, 1, post, post + (60000::bigint << ${SEQUENCE_BITS}), 'like' from fanline.accounts, lateral (
      select post from fanline.follows join fanline.source_posts on source = followee
      where follower = number order by followee desc limit 1
    ) liked
    returning post
  )
  insert into fanline.post_counts (tenant, post, counter, value) select 1, post, 'like', count(*) from added group by post`;

function* longLists(length: number, id: string): Generator<object> {
  yield { record: "account", id: GUARDED, private: true };
  for (const account of range(1, length + 1)) {
    yield { record: "reaction", account, post: { id }, kind: "like" };
    yield { record: "post", author: account, replyTo: { id }, text: POST_TEXT };
    yield { record: "post", author: account, repostOf: { id } };
    yield { record: "follow", follower: account, followee: GUARDED, state: "pending" };
    for (const record of ["block", "mute"])
      yield { record, account: GUARDED, target: String(length + Number(account)) };
  }
}

export async function createFixture(lab: Lab, size: number): Promise<Fixture> {
  const workload = pareto(size, 5);
  const site = await lab.site(workload);
  await queryOnce(site.databaseUrl, ENGAGE);
  const server = await site.start();
  const { api } = server;
  const { id: popular } = await api.as(LARGEST).post("/v1/posts", { text: POST_TEXT });
  await importRecords(server, longLists(workload.accounts / 10, popular));

  const turns: Turn[] = [];
  for (const account of range(workload.accounts - TURNS, workload.accounts)) {
    const { results } = await api.post("/v1/batch", {
      posts: range(0, 3).map((key) => ({ author: account, key, text: POST_TEXT })),
    });
    await api.tenant(account).put("/v1/accounts/sample", {});
    const posts = results.map(({ id }: { id: string }) => id);
    turns.push({ api, me: api.as(account), account, requester: String(turns.length + 1), posts, popular });
  }
  await idle(server);
  return { server, turns, edgeList: writeEdgeList(lab, pareto(1000, 0), "new-") };
}
