import type { Part, Route } from "../contract/route.js";
import type { ProblemBody } from "../contract/schemas.js";
import { causeOf } from "../core/breaker.js";
import { SetupError } from "../core/settings.js";
import type { Deployment } from "./deployment.js";

/** Calls a route that has no path parameters, with the server key. A refusal becomes the command's error. */
export async function callRoute<R extends Route>(
  { url, serverKey, tenant = "default" }: Deployment & { tenant?: string },
  { method, path }: R,
  body?: Part<R, "body">,
): Promise<Part<R, "response">> {
  const response = await fetch(url + path, {
    method,
    headers: {
      authorization: `Bearer ${serverKey}`,
      "fanline-tenant": encodeURIComponent(tenant),
      "content-type": "application/json",
    },
    body: JSON.stringify(body),
  }).catch(({ cause }) => {
    throw new SetupError(`The server at ${url} did not answer: ${causeOf(cause)}.`);
  });
  const answer = await response.json();
  if (!response.ok) throw new SetupError((answer as ProblemBody).detail);
  return answer;
}
