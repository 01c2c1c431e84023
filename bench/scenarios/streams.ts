/** 5,000 open event streams: their heap, and the time from sending a post to each follower's event. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { importEdgeList, writeEdgeList } from "../support/graph-files.ts";
import type { Lab } from "../support/lab.ts";
import { requestOf } from "../support/load.ts";
import { inTurns, latencyOf } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { idle, user, visit } from "../support/traffic.ts";
import { anyOf, POST_TEXT, range, sample, standard } from "../support/workloads.ts";

/** The events that one stream has had. Each covers the posts up to its head. */
type Heard = { head: string; atMs: number }[];

const STREAMS = 5000;
const OPENED_AT_ONCE = 100;
const PROBE_EVERY_MS = 50;
const LAST_EVENTS_MS = 2000;
/** These reach most of the streams, and together about 200,000 followers. */
const LARGE_AUTHORS = range(0, 30);

async function listen(lab: Lab, url: string, reader: string): Promise<Heard> {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname).setEncoding("latin1");
  lab.defer(() => socket.destroy());
  socket.write(requestOf("GET", "/v1/feed/events", user(reader)));
  assert.match(String(await once(socket, "data")), /^HTTP\/1.1 200/);
  const heard: Heard = [];
  // A stream that breaks shows as events that never came.
  socket.on("error", () => {});
  socket.on("data", (text: string) => {
    for (const [, head = ""] of text.matchAll(/event: new\nid: (\d+)/g)) heard.push({ head, atMs: performance.now() });
  });
  return heard;
}

export async function streams(lab: Lab, report: Report): Promise<void> {
  const { scale, seconds, rounds } = lab.options;
  const workload = standard(scale);
  const readers = sample(workload.accounts, lab.sized(STREAMS));
  const site = await lab.site(workload);
  const server = await site.start();
  await visit(server, readers);

  const heapBefore = await server.heapBytes();
  const heardBy = new Map<string, Heard>();
  for (let first = 0; first < readers.length; first += OPENED_AT_ONCE) {
    const some = readers.slice(first, first + OPENED_AT_ONCE);
    await Promise.all(some.map(async (reader) => heardBy.set(reader, await listen(lab, server.url, reader))));
  }
  const kilobytes = ((await server.heapBytes()) - heapBefore) / readers.length / 1000;

  const audienceOf = Array.from({ length: workload.accounts }, (): Heard[] => []);
  for (const [follower, followee] of workload.follows()) {
    const heard = heardBy.get(String(follower));
    if (heard) audienceOf[followee]?.push(heard);
  }

  const sent: { id: string; author: string; atMs: number }[] = [];
  async function send(authors: string[]): Promise<void> {
    const atMs = performance.now();
    const { results } = await server.api.post("/v1/batch", {
      posts: authors.map((author) => ({ author, text: POST_TEXT })),
    });
    for (const [index, author] of authors.entries()) sent.push({ id: results[index].id, author, atMs });
  }
  async function fanOutEachSecond(): Promise<void> {
    for (let second = 0; second < 2 * seconds; second++) await Promise.all([send(LARGE_AUTHORS), sleep(1000)]);
  }

  const imports = range(0, rounds).map((round) => writeEdgeList(lab, standard(scale / 5), `new-${round}-`));
  const conditions = {
    "20 posts a second": () => sleep(2000 * seconds),
    "And large fan-outs": fanOutEachSecond,
    "And an import": () => importEdgeList(site, imports.pop() as string),
  };
  const nextAuthor = anyOf(workload.accounts);
  const rows = await inTurns(rounds, conditions, async (meanwhile) => {
    const probes: Promise<unknown>[] = [];
    const timer = setInterval(() => probes.push(send([nextAuthor()]).catch((error) => error)), PROBE_EVERY_MS);
    await meanwhile().finally(() => clearInterval(timer));
    for (const error of await Promise.all(probes)) assert.ifError(error);
    await Promise.all([idle(server), sleep(LAST_EVENTS_MS)]);
    const latenciesMs = sent
      .splice(0)
      .flatMap(({ id, author, atMs }) =>
        (audienceOf[Number(author)] as Heard[]).map(
          (heard) => (heard.find(({ head }) => head >= id)?.atMs ?? Infinity) - atMs,
        ),
      );
    assert(latenciesMs.every(Number.isFinite), "A follower was not told of a post.");
    return latencyOf({ latenciesMs });
  });

  report.table("From a post to its events", ["p50Ms", "p99Ms", "worstMs"], rows);
  report.atMost("Heap for a stream, KB", kilobytes, 20);
  report.atMost("Events, the worst p99 ms", Math.max(...Object.values(rows).map(({ p99Ms }) => p99Ms)), 250);
}
