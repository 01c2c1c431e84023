/** Warm first pages among reposts, reactions, blocks, mutes and private accounts, with writes going on. */
import assert from "node:assert/strict";
import { queryOnce } from "../../test/support/servers.js";
import { fewOf, idsOf } from "../support/checks.js";
import type { Lab, Server } from "../support/lab.js";
import { cycle, drive, requestOf } from "../support/load.js";
import { inTurns, measure } from "../support/measure.js";
import type { Report } from "../support/report.js";
import { homePages, idle, importRecords, like, newPost, user, visit } from "../support/traffic.js";
import { anyOf, range, standard } from "../support/workloads.js";

const WRITES_PER_SECOND = 100;
const WRITERS = 16;
/** A round has too few writes to warm up their code, in Node or in PostgreSQL. */
const WARM_UP_WRITES = 5000;
const isPrivate = (account: string): boolean => account.endsWith("7");

/** A tenth of the accounts are private, each has a block and a mute, and about a quarter of a page is reposts. */
function* socialRecords(accounts: number, anyPost: () => string): Generator<object> {
  const anyone = anyOf(accounts);
  for (const account of range(0, accounts)) {
    if (isPrivate(account)) yield { record: "account", id: account, private: true };
    yield { record: "block", account, target: anyone() };
    yield { record: "mute", account, target: anyone() };
    for (const kind of ["like", "like", "wow"]) yield { record: "reaction", account, post: { id: anyPost() }, kind };
    if (Number(account) % 20 === 0) yield { record: "post", author: account, repostOf: { id: anyPost() } };
  }
}

/** Pages are full and in order, and have nothing by an account that their reader blocks or mutes. */
async function checkPages({ api }: Server, readers: string[]): Promise<void> {
  for (const viewer of fewOf(readers).map((reader) => api.as(reader))) {
    const shunned = idsOf([...(await viewer.walk("/v1/blocks")), ...(await viewer.walk("/v1/mutes"))]);
    const { items } = await viewer.get("/v1/feed");
    assert.equal(items.length, 20);
    assert.deepEqual(idsOf(items), idsOf(items).sort().reverse());
    for (const post of items) assert(!shunned.includes(post.author.id) && !shunned.includes(post.repostOf?.author.id));
  }
}

export async function social(lab: Lab, report: Report): Promise<void> {
  const { scale, seconds, rounds } = lab.options;
  const workload = standard(scale);
  const plain = await (await lab.site(workload)).start();
  const lively = await (await lab.site(workload)).start();
  const newest = await queryOnce(
    lively.site.databaseUrl,
    "select id, (author - 1)::text author from fanline.posts order by id desc limit $1",
    [Math.round(workload.accounts / 3)],
  );
  const postAt = cycle(newest.filter(({ author }) => !isPrivate(author)));
  const anyNumber = anyOf(workload.accounts, 4);
  const anyPost = (): string => postAt(Number(anyNumber())).id;
  await importRecords(lively, socialRecords(workload.accounts, anyPost));
  await idle(lively);

  const writeAt = cycle([
    ...Array.from({ length: 6 }, () => () => like(anyNumber(), anyPost())),
    ...Array.from({ length: 2 }, () => () => newPost(anyNumber())),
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
  for (const server of [plain, lively]) await visit(server, workload.readers);
  await drive({ ...writer, url: lively.url, count: lab.sized(WARM_UP_WRITES) });
  await inTurns(1, contenders, read);
  const rows = await inTurns(rounds, contenders, read);
  await checkPages(lively, workload.readers);

  report.table("Warm first pages in a social mix", ["perSecond", "cpuMicros", "kilobytes"], rows);
  report.atLeast("The social mix, × plain pages", rows.Social.perSecond / rows.Plain.perSecond, 0.8);
}
