/** Warm first pages among reposts, reactions, blocks, mutes and private accounts, with writes going on. */
import assert from "node:assert/strict";
import { queryOnce } from "../../test/support/servers.ts";
import { fewOf, idsOf } from "../support/checks.ts";
import type { Lab, Server } from "../support/lab.ts";
import { cycle, drive, requestOf } from "../support/load.ts";
import { inTurns, measure } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { homePages, idle, importRecords, like, newPost, user, visit } from "../support/traffic.ts";
import { anyOf, range, standard } from "../support/workloads.ts";

const WRITES_PER_SECOND = 100;
const WRITERS = 16;
const CHECKED_READERS = 200;
/** A round has too few writes to warm up their code, in Node or in PostgreSQL. These also bring the reposts. */
const WARM_UP_WRITES = 5000;
const isPrivate = (account: string): boolean => account.endsWith("7");

/** A tenth of the accounts are private, and each has a block, a mute and three reactions. */
function* socialRecords(accounts: number, anyPost: () => string): Generator<object> {
  const anyone = anyOf(accounts);
  for (const account of range(0, accounts)) {
    if (isPrivate(account)) yield { record: "account", id: account, private: true };
    yield { record: "block", account, target: anyone() };
    yield { record: "mute", account, target: anyone() };
    for (const kind of ["like", "like", "wow"]) yield { record: "reaction", account, post: { id: anyPost() }, kind };
  }
}

/** Draws from the newest public posts, which are those that pages show. */
async function anyNewPost({ site }: Server, accounts: number): Promise<() => string> {
  const newest = await queryOnce(
    site.databaseUrl,
    "select id, (author - 1)::text author from fanline.posts where repost_of is null order by id desc limit $1",
    [Math.round(accounts / 3)],
  );
  const ids = newest.filter(({ author }) => !isPrivate(author)).map(({ id }) => id);
  const anyPlace = anyOf(ids.length, 5);
  return () => ids[Number(anyPlace())] as string;
}

/** Pages are full and in order, with nothing by an account that their reader blocks or mutes. Gives their share of reposts. */
async function checkPages({ api }: Server, readers: string[]): Promise<number> {
  const shown: { repostOf: unknown }[] = [];
  for (const viewer of fewOf(readers, CHECKED_READERS).map((reader) => api.as(reader))) {
    const shunned = idsOf([...(await viewer.walk("/v1/blocks")), ...(await viewer.walk("/v1/mutes"))]);
    const { items } = await viewer.get("/v1/feed");
    assert.equal(items.length, 20);
    assert.deepEqual(idsOf(items), idsOf(items).sort().reverse());
    for (const post of items) assert(!shunned.includes(post.author.id) && !shunned.includes(post.repostOf?.author.id));
    shown.push(...items);
  }
  return shown.filter(({ repostOf }) => repostOf).length / shown.length;
}

export async function social(lab: Lab, report: Report): Promise<void> {
  const { scale, seconds, rounds } = lab.options;
  const workload = standard(scale);
  const plain = await (await lab.site(workload)).start();
  const lively = await (await lab.site(workload)).start();
  const anyNumber = anyOf(workload.accounts, 4);
  let anyPost = await anyNewPost(lively, workload.accounts);
  const writeAt = cycle([
    ...Array.from({ length: 5 }, () => () => like(anyNumber(), anyPost())),
    ...Array.from({ length: 3 }, () => () => newPost(anyNumber())),
    () => requestOf("POST", "/v1/posts", user(anyNumber()), { repostOf: anyPost() }),
    () => requestOf("PUT", `/v1/following/${anyNumber()}`, user(anyNumber())),
  ]);
  // A write across a block is rightly refused.
  const writer = { connections: WRITERS, mayFail: true, next: (index: number) => writeAt(index)() };
  const next = homePages(workload.readers);
  async function read({ server, writes }: { server: Server; writes: boolean }): ReturnType<typeof measure> {
    const rate = lab.sized(WRITES_PER_SECOND);
    const count = writes ? Math.ceil(rate * seconds) : 0;
    const writing = drive({ ...writer, url: server.url, count, rate });
    const [reads, { failed }] = await Promise.all([measure(server, { seconds, next }), writing]);
    assert(failed <= Math.ceil(count / 20), "Too many writes were refused.");
    await idle(server);
    return reads;
  }

  const contenders = {
    Plain: { server: plain, writes: false },
    "Social, without the writes": { server: lively, writes: false },
    Social: { server: lively, writes: true },
  };
  await drive({ ...writer, url: lively.url, count: lab.sized(WARM_UP_WRITES) });
  anyPost = await anyNewPost(lively, workload.accounts);
  await importRecords(lively, socialRecords(workload.accounts, anyPost));
  await idle(lively);
  // Whoever writes has seen their feed. So each has a timeline for fan-out to fill, and is known to the process.
  for (const server of [plain, lively]) await visit(server, range(0, workload.accounts));
  await inTurns(1, contenders, read);
  const rows = await inTurns(rounds, contenders, read);
  const repostShare = await checkPages(lively, workload.readers);

  report.table("Warm first pages in a social mix", ["perSecond", "cpuMicros", "kilobytes", "repostShare"], {
    ...rows,
    Social: { ...rows.Social, repostShare },
  });
  report.atLeast("The social mix, × plain pages", rows.Social.perSecond / rows.Plain.perSecond, 0.8);
}
