import { STATUS_CODES } from "node:http";
import type { ProblemBody } from "./schemas.js";

/** Every error code of the API, with its HTTP status. Codes are stable. */
const PROBLEM_STATUS = {
  invalid_request: 400,
  invalid_cursor: 400,
  account_required: 400,
  limit_exceeded: 400,
  unauthorized: 401,
  token_expired: 401,
  forbidden: 403,
  missing_scope: 403,
  blocked: 403,
  not_found: 404,
  account_not_found: 404,
  post_not_found: 404,
  account_erased: 409,
  key_deleted: 409,
  cursor_expired: 410,
  body_too_large: 413,
  rate_limited: 429,
  internal_error: 500,
  unavailable: 503,
  overloaded: 503,
} as const;

export type ProblemCode = keyof typeof PROBLEM_STATUS;

/** A refusal whose message names the cause and is fit to show to the caller. */
export class Problem extends Error {
  override readonly name = "Problem";
  readonly status: number;

  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly retryAfterSeconds: number = 1,
  ) {
    super(detail);
    this.status = PROBLEM_STATUS[code];
  }

  toJSON(): ProblemBody {
    const { status, code, message } = this;
    return { type: "about:blank", title: STATUS_CODES[status] ?? code, status, code, detail: message };
  }
}

export function accountNotFound(id: string): Problem {
  return new Problem("account_not_found", `There is no account ${JSON.stringify(id)}.`);
}

/** Reads the same for a post that never existed and for one that the viewer may not see. */
export function postNotFound(reference: string | bigint): Problem {
  return new Problem("post_not_found", `There is no post ${reference}.`);
}
