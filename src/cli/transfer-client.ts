/** Import and export through a running server. `fetch` would give up on a long import, and buffer what it sends. */
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { Problem, type ProblemCode } from "../contract/problems.js";
import type { ImportCounts, ReadOptions } from "../contract/records.js";
import type { Route } from "../contract/route.js";
import type { ProblemBody } from "../contract/schemas.js";
import { type ImportEvent, JSON_LINES, transferRoutes } from "../contract/transfer-routes.js";
import { bundle, type File } from "../transfer/bundle.js";
import type { ExportOptions } from "../transfer/export.js";
import type { ImportOptions } from "../transfer/import.js";
import type { Deployment } from "./deployment.js";

interface Call {
  tenant: string | undefined;
  query: object;
  body?: AsyncIterable<string>;
  signal?: AbortSignal;
}

function problemFrom({ code, detail }: ProblemBody): Problem {
  return new Problem(code as ProblemCode, detail);
}

/** Yields the answer's text. */
async function* call({ url, serverKey }: Deployment, route: Route, given: Call): AsyncGenerator<string> {
  const query = Object.entries(given.query).filter(([, value]) => value !== undefined);
  const outgoing = request(`${url}${route.path}?${new URLSearchParams(query)}`, {
    method: route.method,
    signal: given.signal,
    headers: {
      authorization: `Bearer ${serverKey}`,
      "content-type": JSON_LINES,
      "fanline-tenant": encodeURIComponent(given.tenant ?? "default"),
    },
  });
  // Errors before the answer reject the wait for it, and later ones also break the answer.
  outgoing.on("error", () => {});
  const body = Readable.from(given.body ?? []).on("error", (error) => outgoing.destroy(error));
  body.pipe(outgoing);
  try {
    const [answer] = (await once(outgoing, "response")) as [IncomingMessage];
    if (answer.statusCode !== 200) throw problemFrom((await json(answer)) as ProblemBody);
    yield* answer.setEncoding("utf8");
  } catch (error) {
    if (error instanceof Problem || given.signal?.aborted) throw error;
    throw new Problem("unavailable", `The connection to the server at ${url} broke: ${(error as Error).message}.`);
  } finally {
    body.destroy();
    outgoing.destroy();
  }
}

export async function importThrough(
  deployment: Deployment,
  files: File[],
  { tenant, signal, onNotice, onSkips, onProgress, ...options }: ImportOptions & ReadOptions,
): Promise<ImportCounts> {
  const query = { ...options, bundle: true, events: true };
  let partial = "";
  for await (const text of call(deployment, transferRoutes.importRecords, {
    tenant,
    query,
    body: bundle(files),
    signal,
  })) {
    const lines = (partial + text).split("\n");
    partial = lines.pop() as string;
    for (const line of lines) {
      const event: ImportEvent = JSON.parse(line);
      if ("progress" in event) onProgress?.(event.progress);
      else if ("notice" in event) await onNotice?.(event.notice);
      else if ("skips" in event) onSkips?.(event.skips.reason, event.skips.rows);
      else if ("error" in event) throw problemFrom(event.error);
      else return event.counts;
    }
  }
  throw new Problem("unavailable", "The server stopped before the import ended. Run it again.");
}

export function exportThrough(deployment: Deployment, { tenant, account }: ExportOptions): AsyncGenerator<string> {
  return call(deployment, transferRoutes.exportRecords, { tenant, query: { account } });
}
