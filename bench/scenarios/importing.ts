/** `fanline import` of a million rows and of ten million, while a server on the same database reads and writes. */
import assert from "node:assert/strict";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Lab, Server } from "../support/lab.ts";
import { drive } from "../support/load.ts";
import { quantile, secondsFor } from "../support/measure.ts";
import { figure, type Report } from "../support/report.ts";
import { homePages, newPost, visit } from "../support/traffic.ts";
import { anyOf, POST_TEXT, standard } from "../support/workloads.ts";

type Figures = Record<"seconds" | "perSecond" | "peakMegabytes" | "readP99Ms" | "writeP99Ms", number>;

const SIZES = [1_000_000, 10_000_000];
const READS_PER_SECOND = 50;
const POSTS_PER_SECOND = 10;
const POSTS_PER_ACCOUNT = 20;
const HISTORY_MS = 365 * 86_400_000;
const LINES_PER_WRITE = 1000;

/** The standard graph, at this many rows, among new accounts. */
function* follows(rows: number): Generator<string> {
  yield "follower,followee";
  for (const [follower, followee] of standard(rows / 1_000_000).follows()) yield `u${follower},u${followee}`;
}

/** A year of keyed posts by uniform authors, oldest first. */
function* posts(rows: number): Generator<string> {
  const nextAuthor = anyOf(rows / POSTS_PER_ACCOUNT);
  const startMs = Date.now() - HISTORY_MS;
  for (let row = 0; row < rows; row++) {
    const createdAt = new Date(startMs + (row * HISTORY_MS) / rows);
    yield JSON.stringify({ record: "post", author: `u${nextAuthor()}`, key: `p${row}`, text: POST_TEXT, createdAt });
  }
}

function* inBatches(lines: Iterable<string>): Generator<string> {
  let batch: string[] = [];
  for (const line of lines) {
    if (batch.push(line) < LINES_PER_WRITE) continue;
    yield `${batch.join("\n")}\n`;
    batch = [];
  }
  yield batch.join("\n");
}

async function p99MsUntil(done: AbortSignal, { url }: Server, rate: number, next: () => Buffer): Promise<number> {
  const latenciesMs: number[] = [];
  while (!done.aborted) latenciesMs.push(...(await drive({ url, rate, next, seconds: 1, connections: 8 })).latenciesMs);
  return quantile(latenciesMs, 0.99);
}

export async function importing(lab: Lab, report: Report): Promise<void> {
  const workload = standard(lab.options.scale);
  const nextAuthor = anyOf(workload.accounts);

  async function time(lines: Iterable<string>, count: number): Promise<Figures> {
    const file = join(lab.folder(), "rows");
    await pipeline(inBatches(lines), createWriteStream(file));
    const site = await lab.site(workload);
    const server = await site.start();
    await visit(server, workload.readers);

    const done = new AbortController();
    let peakMegabytes = 0;
    const [seconds, readP99Ms, writeP99Ms] = await Promise.all([
      secondsFor(async () => {
        const ended = await site.run(["import", file, "--json"]);
        assert.equal(JSON.parse(ended.output).imported, count);
        peakMegabytes = ended.peakMegabytes;
      }).finally(() => done.abort()),
      p99MsUntil(done.signal, server, READS_PER_SECOND, homePages(workload.readers)),
      p99MsUntil(done.signal, server, POSTS_PER_SECOND, () => newPost(nextAuthor())),
    ]);
    await lab.cleanUp();
    return { seconds, perSecond: count / seconds, peakMegabytes, readP99Ms, writeP99Ms };
  }

  const rows: Record<string, Figures> = {};
  for (const [kind, linesOf, least] of [
    ["follows", follows, 100_000],
    ["posts", posts, 40_000],
  ] as const) {
    for (const count of SIZES.map((size) => lab.sized(size))) {
      const name = `${figure(count)} ${kind}`;
      rows[name] = await time(linesOf(count), count);
      report.atLeast(`Importing ${name}, rows a second`, rows[name].perSecond, least);
    }
  }

  report.table("Imports", ["seconds", "perSecond", "peakMegabytes", "readP99Ms", "writeP99Ms"], rows);
  const worst = (column: keyof Figures): number => Math.max(...Object.values(rows).map((row) => row[column]));
  report.atMost("An import's peak MB", worst("peakMegabytes"), 400);
  report.atMost("Reads during an import, p99 ms", worst("readP99Ms"), 100);
  report.atMost("Writes during an import, p99 ms", worst("writeP99Ms"), 200);
}
