import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { Problem } from "../contract/problems.js";
import { invalid } from "../contract/validate.js";

export const PROBLEM_TYPE = "application/problem+json";

export function headersOf({ status, retryAfterSeconds }: Problem): Record<string, string> {
  const headers: Record<string, string> = { "content-type": PROBLEM_TYPE };
  if (status === 429 || status === 503) headers["retry-after"] = String(retryAfterSeconds);
  if (status === 401) headers["www-authenticate"] = "Bearer";
  return headers;
}

export function sendError(error: Error, request: FastifyRequest, reply: FastifyReply): void {
  const problem = problemOf(error, request);
  // As bytes, so that Fastify adds no charset to a type that has none.
  reply
    .code(problem.status)
    .headers(headersOf(problem))
    .send(Buffer.from(JSON.stringify(problem)));
}

function problemOf(error: Error, request: FastifyRequest): Problem {
  if (error instanceof Problem) return error;
  const { code, statusCode = 500 } = error as FastifyError;
  if (statusCode === 413) {
    return new Problem("body_too_large", `The body is larger than ${request.routeOptions.bodyLimit} bytes.`);
  }
  if (code === "FST_ERR_BAD_URL") return invalid("The path must be percent-encoded UTF-8.");
  if (statusCode < 500) return invalid(`${error.message}.`);
  // A database error's other fields may quote users' text.
  request.log.error(
    { reqId: request.id, code, stack: error.stack, route: request.routeOptions.url },
    "A request failed",
  );
  return new Problem("internal_error", `Something went wrong. The server's log has it under the id ${request.id}.`);
}
