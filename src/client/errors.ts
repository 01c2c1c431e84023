import type { ProblemCode } from "../contract/problems.js";

/** The server's codes, and three for when no answer of Fanline's arrived. */
export type ErrorCode = ProblemCode | "network_error" | "unexpected_response" | "token_error";

const TRANSIENT_STATUSES = [0, 429, 502, 503, 504];

export class FanlineError extends Error {
  override readonly name = "FanlineError";

  constructor(
    readonly code: ErrorCode,
    /** The HTTP status, or 0 when there was no answer. */
    readonly status: number,
    detail: string,
    readonly retryAfterSeconds?: number,
    cause?: unknown,
  ) {
    super(detail, { cause });
  }

  /** Whether the same request may succeed later. */
  get transient(): boolean {
    return TRANSIENT_STATUSES.includes(this.status);
  }
}

/** The error in a refusal, which may also come from a proxy that knows nothing of Fanline's format. */
export async function errorOf(response: Response): Promise<FanlineError> {
  const problem = await response.json().catch(() => null);
  const retryAfterSeconds = Number(response.headers.get("retry-after")) || undefined;
  return problem?.code && problem.detail
    ? new FanlineError(problem.code, response.status, problem.detail, retryAfterSeconds)
    : unexpected(response, retryAfterSeconds);
}

/** A gateway may answer 200 with a page of its own. */
export function expectType(response: Response, type: string): void {
  if (!response.headers.get("content-type")?.includes(type)) throw unexpected(response);
}

function unexpected({ status, url }: Response, retryAfterSeconds?: number): FanlineError {
  const detail = `The answer from ${url} (status ${status}) is not Fanline's.`;
  return new FanlineError("unexpected_response", status, detail, retryAfterSeconds);
}
