/**
 * Sends requests, and retries them. A retry is safe because every write can be repeated: PUT, PATCH and DELETE by
 * their nature, and a new post because it always carries a key.
 */
import type { Credentials } from "./credentials.js";
import { errorOf, expectType, FanlineError } from "./errors.js";
import type { CallOptions, Endpoint } from "./types.js";
import { backoffMs, deadline, sleep } from "./waiting.js";

const DEFAULT_RETRIES = 3;
const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_BACKOFF_MS = 8000;
const MAX_RETRY_AFTER_SECONDS = 60;

export interface TransportOptions {
  /** Where Fanline is, such as `https://feeds.example.com`. */
  url: string;
  /** How many times to repeat a request that failed for a passing reason. 3 by default. */
  retries?: number;
  /** How long one attempt may take. 30 seconds by default; 0 or `Infinity` for no limit. */
  timeoutMs?: number;
  fetch?: typeof fetch;
}

export interface Call extends CallOptions {
  /** The values of the path's parameters, in order. */
  params?: string[];
  query?: object;
  body?: object;
  /** A body that is sent as it is. */
  file?: Blob | string;
  /** Reads an answer that is not JSON. */
  read?(response: Response): Promise<unknown>;
}

export interface Transport {
  /** Gives the answer's JSON, or undefined for a 204. */
  send<Result = void>(endpoint: Endpoint, call?: Call): Promise<Result>;
  /** Gives the answer with its body unread. It makes one attempt, for as long as the caller's signal allows. */
  open(endpoint: Endpoint, call?: Call): Promise<Response>;
  /** The token or key that requests carry. */
  bearer(): Promise<string>;
}

export function createTransport(
  { url, retries = DEFAULT_RETRIES, timeoutMs = DEFAULT_TIMEOUT_MS, fetch: ownFetch }: TransportOptions,
  credentials: Credentials,
  headers: Record<string, string>,
): Transport {
  const base = url.replace(/\/$/, "");

  function unreachable(cause: unknown, signal: AbortSignal | undefined): never {
    if (cause instanceof FanlineError) throw cause;
    // Node names the system's error. The messages of `fetch` are left out, since they may quote a header.
    const code = (cause as { cause?: { code?: string } } | undefined)?.cause?.code;
    const detail = signal?.aborted
      ? `Fanline did not answer in time at ${url}.`
      : `The connection to Fanline at ${url} failed${code ? ` (${code})` : ""}.`;
    throw new FanlineError("network_error", 0, detail, undefined, cause);
  }

  async function open(endpoint: Endpoint, call: Call = {}, renewed = false): Promise<Response> {
    const [method, path = ""] = endpoint.split(" ");
    const bearer = await credentials.bearer(call.signal);
    const response = await (ownFetch ?? fetch)(base + fill(path, call), {
      method,
      headers: {
        ...headers,
        authorization: `Bearer ${bearer}`,
        ...(call.body && { "content-type": "application/json" }),
        ...(call.file !== undefined && { "content-type": "application/x-ndjson" }),
      },
      body: call.file ?? JSON.stringify(call.body),
      signal: call.signal,
      keepalive: call.keepalive,
    }).catch((cause) => unreachable(cause, call.signal));
    if (response.ok) return response;
    const error = await errorOf(response);
    if (error.status === 401 && !renewed && credentials.renew(bearer)) return open(endpoint, call, true);
    throw error;
  }

  async function inTime<Result>(call: Call, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const limit = deadline((call.timeoutMs ?? timeoutMs) || Number.POSITIVE_INFINITY, call.signal);
    return work(limit.signal).finally(limit.end);
  }

  function attempt(endpoint: Endpoint, { read = readJson, ...call }: Call): Promise<unknown> {
    return inTime(call, async (signal) =>
      read(await open(endpoint, { ...call, signal })).catch((cause) => unreachable(cause, signal)),
    );
  }

  async function send<Result>(endpoint: Endpoint, call: Call = {}): Promise<Result> {
    for (let failures = 0; ; failures++) {
      try {
        return (await attempt(endpoint, call)) as Result;
      } catch (error) {
        call.signal?.throwIfAborted();
        if (!(error instanceof FanlineError && error.transient) || failures >= (call.retries ?? retries)) throw error;
        const { retryAfterSeconds = 0 } = error;
        if (retryAfterSeconds > MAX_RETRY_AFTER_SECONDS) throw error;
        await sleep(retryAfterSeconds * 1000 + backoffMs(failures, MAX_BACKOFF_MS), call.signal);
      }
    }
  }

  return {
    send,
    open: (endpoint, call) => open(endpoint, call).finally(() => call?.signal?.throwIfAborted()),
    bearer: () => inTime({}, credentials.bearer),
  };
}

async function readJson(response: Response): Promise<unknown> {
  if (response.status === 204) return undefined;
  expectType(response, "json");
  return response.json();
}

function fill(path: string, { params = [], query = {} }: Call): string {
  const values = [...params];
  const filled = path.replace(/:\w+/g, (name) => {
    const value = values.shift();
    // URLs resolve `.` and `..` however they are escaped, which would send the request to another route.
    if (typeof value !== "string" || /^\.{0,2}$/.test(value)) {
      throw new TypeError(`${name} in ${path} must be a string other than "", "." and "..".`);
    }
    return encodeURIComponent(value);
  });
  // An empty list is no filter, and the server refuses an empty parameter.
  const given = Object.entries(query).filter(([, value]) =>
    Array.isArray(value) ? value.length > 0 : value !== undefined && value !== null,
  );
  return given.length > 0 ? `${filled}?${new URLSearchParams(given)}` : filled;
}
