/**
 * Calls routes that have no path parameters, with the server key. A refusal becomes the command's error.
 * `fetch` would give up on an answer that takes five minutes, and buffer what it sends.
 */
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { Problem, type ProblemCode } from "../contract/problems.js";
import type { Part, Route } from "../contract/route.js";
import type { ProblemBody } from "../contract/schemas.js";
import { causeOf } from "../core/breaker.js";
import { DEFAULT_TENANT } from "../core/tokens.js";
import type { Deployment } from "./deployment.js";

interface Call {
  tenant?: string;
  query?: object;
  body?: Iterable<string> | AsyncIterable<string>;
  signal?: AbortSignal;
}

export function problemFrom({ code, detail }: ProblemBody): Problem {
  return new Problem(code as ProblemCode, detail);
}

/** Yields the answer's text. */
export async function* streamRoute(
  { url, serverKey }: Deployment,
  { method, path, consumes = "application/json" }: Route,
  { tenant = DEFAULT_TENANT, query = {}, body = [], signal }: Call,
): AsyncGenerator<string> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const outgoing = request(`${url}${path}?${new URLSearchParams(given)}`, {
    method,
    signal,
    headers: {
      authorization: `Bearer ${serverKey}`,
      "content-type": consumes,
      "fanline-tenant": encodeURIComponent(tenant),
    },
  });
  // Errors before the answer reject the wait for it, and later ones also break the answer.
  outgoing.on("error", () => {});
  const source = Readable.from(body).on("error", (error) => outgoing.destroy(error));
  source.pipe(outgoing);
  try {
    const [answer] = (await once(outgoing, "response")) as [IncomingMessage];
    if (answer.statusCode !== 200) throw problemFrom((await json(answer)) as ProblemBody);
    yield* answer.setEncoding("utf8");
  } catch (error) {
    if (error instanceof Problem || signal?.aborted) throw error;
    throw new Problem("unavailable", `The connection to the server at ${url} broke: ${causeOf(error)}.`);
  } finally {
    source.destroy();
    outgoing.destroy();
  }
}

export function callRoute<R extends Route>(
  deployment: Deployment & Pick<Call, "tenant">,
  route: R,
  body?: Part<R, "body">,
): Promise<Part<R, "response">> {
  const call = { tenant: deployment.tenant, body: body ? [JSON.stringify(body)] : [] };
  return json(streamRoute(deployment, route, call)) as Promise<Part<R, "response">>;
}
