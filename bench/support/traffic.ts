/** The requests that scenarios are made of. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { signToken } from "../../dist/core/tokens.js";
import { SERVER_KEY } from "../../test/support/fanline.ts";
import type { Server } from "./lab.ts";
import { cycle, drive, requestOf } from "./load.ts";
import type { Contender } from "./measure.ts";
import { POST_TEXT } from "./workloads.ts";

export interface Published {
  id: string;
  author: string;
}

export const BACKEND = { authorization: `Bearer ${SERVER_KEY}` };
export const BATCH_POSTS = 1000;

const TOKEN_SECONDS = 86_400;
const IDLE_POLL_MS = 50;
const IDLE_WITHIN_MS = 600_000;
const tokens = new Map<string, string>();

/** The headers of an account's user token. */
export function user(account: string): Record<string, string> {
  const token = tokens.get(account) ?? signToken(SERVER_KEY, { account, expiresIn: TOKEN_SECONDS }).token;
  tokens.set(account, token);
  return { authorization: `Bearer ${token}` };
}

export function homePage(reader: string, query = ""): Buffer {
  return requestOf("GET", `/v1/feed${query}`, user(reader));
}

/** The readers' first pages, round and round. A later round goes on where the last one stopped. */
export function homePages(readers: readonly string[], query = ""): () => Buffer {
  const requestAt = cycle(readers.map((reader) => homePage(reader, query)));
  let sent = 0;
  return () => requestAt(sent++);
}

export function profilePage(reader: string, account: string): Buffer {
  return requestOf("GET", `/v1/accounts/${account}/posts`, user(reader));
}

export function newPost(author: string): Buffer {
  return requestOf("POST", "/v1/posts", user(author), { text: POST_TEXT });
}

export function like(account: string, post: string, method: "PUT" | "DELETE" = "PUT"): Buffer {
  return requestOf(method, `/v1/posts/${post}/reactions/like`, user(account));
}

export function newBatch(authors: readonly string[]): Buffer {
  return requestOf("POST", "/v1/batch", BACKEND, { posts: authors.map((author) => ({ author, text: POST_TEXT })) });
}

/** Each reader reads once, which gives them a timeline. */
export async function visit({ url }: Contender, readers: readonly string[]): Promise<void> {
  await drive({ url, count: readers.length, next: homePages(readers) });
}

/** Publishes in batches, and gives the posts oldest first. */
export async function publish({ url }: Contender, count: number, nextAuthor: () => string): Promise<Published[]> {
  const authors = Array.from({ length: count }, nextAuthor);
  const posts: Published[] = [];
  await drive({
    url,
    connections: 2,
    count: Math.ceil(count / BATCH_POSTS),
    next: (batch) => newBatch(authors.slice(batch * BATCH_POSTS, (batch + 1) * BATCH_POSTS)),
    onBody(body, batch) {
      for (const [place, { id }] of JSON.parse(body).results.entries()) {
        if (id) posts.push({ id, author: authors[batch * BATCH_POSTS + place] as string });
      }
    },
  });
  assert.equal(posts.length, count, "A batch refused some posts.");
  return posts.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Waits for fan-out and jobs, for as long as a large backlog may need. */
export async function idle({ api }: Server): Promise<void> {
  for (const deadline = Date.now() + IDLE_WITHIN_MS; Date.now() < deadline; await sleep(IDLE_POLL_MS)) {
    if ((await api.get("/v1/admin/status")).queue.pending === 0) return;
  }
  throw new Error("The queue did not drain.");
}

/** Sends records to the importer, which must take them all. */
export async function importRecords({ url }: Contender, records: Iterable<object>): Promise<void> {
  const response = await fetch(`${url}/v1/admin/import?update=true`, {
    method: "POST",
    headers: { ...BACKEND, "content-type": "application/x-ndjson" },
    body: Array.from(records, (record) => JSON.stringify(record)).join("\n"),
  });
  const answer = await response.text();
  assert.equal(JSON.parse(answer).failed, 0, answer.slice(0, 1000));
}
