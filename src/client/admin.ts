import type { ImportEvent, REPORTED_NOTICES } from "../contract/transfer-routes.js";
import { type ErrorCode, expectType, FanlineError } from "./errors.js";
import { type Paged, paged } from "./paging.js";
import { partsOf } from "./streams.js";
import type { Transport } from "./transport.js";
import type { Answer, Body, CallOptions, PageQuery, Query, Status } from "./types.js";

export interface AdminMethods {
  status(options?: CallOptions): Promise<Status>;
  health(options?: CallOptions): Promise<Answer<"getHealth">>;
  readiness(options?: CallOptions): Promise<Answer<"getReadiness">>;
  /** Deletes anyone's post. */
  deletePost(id: string, options?: CallOptions): Promise<void>;
  tenants(query?: PageQuery, options?: CallOptions): Paged<Answer<"listTenants">>;
  eraseTenant(id: string, options?: CallOptions): Promise<void>;
  jobs(options?: CallOptions): Promise<Answer<"listJobs">>;
  /** Retries these dead letters, or without `ids` all of them. */
  retryJobs(input?: Body<"retryJobs">, options?: CallOptions): Promise<Answer<"retryJobs">>;
  /** In Prometheus's text format. */
  metrics(options?: CallOptions): Promise<string>;
  /** Compares one batch with the truth. Pass its `nextCursor` as `cursor` until that is null. */
  check(input?: Body<"check">, options?: CallOptions): Promise<Answer<"check">>;
  /** What each pull threshold would cost. */
  plan(input?: Body<"plan">, options?: CallOptions): Promise<Answer<"plan">>;
  /** How each post reaches an account's home feed, and which are left out. */
  inspectFeed(account: string, query?: PageQuery, options?: CallOptions): Promise<Answer<"inspectFeed">>;
  /** Why one post is or is not in an account's home feed. */
  inspectPost(account: string, post: string, options?: CallOptions): Promise<Answer<"inspectPost">>;
  /** Imports JSON Lines or a table, gzipped or not. In Node, `fs.openAsBlob` gives a file without reading it in. */
  import(
    file: Blob | string,
    query?: Omit<Query<"importRecords">, "bundle" | "events">,
    options?: CallOptions,
  ): Promise<Answer<"importRecords">>;
  /** The tenant, or one account's own data, as a stream of JSON Lines. */
  export(query?: Query<"exportRecords">, options?: Pick<CallOptions, "signal">): Promise<ReadableStream<Uint8Array>>;
  ranking: {
    get(options?: CallOptions): Promise<Answer<"getRanking">>;
    set(input: Body<"setRanking">, options?: CallOptions): Promise<Answer<"setRanking">>;
    train(options?: CallOptions): Promise<Answer<"trainRanking">>;
    evaluate(options?: CallOptions): Promise<Answer<"evaluateRanking">>;
  };
}

/** For work whose time grows with the data. */
const SLOW = { timeoutMs: 3_600_000, retries: 0 };

const MOST_NOTICES: typeof REPORTED_NOTICES = 100;

/** An import is read as events, because Node's `fetch` gives up on an answer that is silent for five minutes. */
async function readImport(response: Response): Promise<Answer<"importRecords">> {
  expectType(response, "ndjson");
  const notices: Answer<"importRecords">["notices"] = [];
  for await (const line of partsOf(response, "\n")) {
    const event: ImportEvent = JSON.parse(line);
    if ("counts" in event) return { ...event.counts, notices };
    if ("error" in event) throw new FanlineError(event.error.code as ErrorCode, event.error.status, event.error.detail);
    if ("notice" in event && notices.length < MOST_NOTICES) notices.push(event.notice);
  }
  throw new Error("The answer ended before the import did.");
}

async function readMetrics(response: Response): Promise<string> {
  expectType(response, "text/plain");
  return response.text();
}

export function adminMethods(transport: Transport): AdminMethods {
  const { send, open } = transport;
  return {
    status: (options) => send("GET /v1/admin/status", options),
    health: (options) => send("GET /healthz", options),
    readiness: (options) => send("GET /readyz", options),
    deletePost: (id, options) => send("DELETE /v1/admin/posts/:id", { ...options, params: [id] }),
    tenants: (query, options) => paged(transport, "GET /v1/admin/tenants", { ...options, query }),
    eraseTenant: (id, options) => send("DELETE /v1/admin/tenants/:id", { ...options, params: [id] }),
    jobs: (options) => send("GET /v1/admin/jobs", options),
    retryJobs: (body, options) => send("POST /v1/admin/jobs/retry", { ...options, body }),
    metrics: (options) => send("GET /metrics", { retries: 0, ...options, read: readMetrics }),
    check: (body, options) => send("POST /v1/admin/check", { ...options, body }),
    plan: (body, options) => send("POST /v1/admin/plan", { ...SLOW, ...options, body }),
    inspectFeed: (id, query, options) => send("GET /v1/admin/feeds/:id", { ...options, params: [id], query }),
    inspectPost: (id, post, options) => send("GET /v1/admin/feeds/:id/posts/:post", { ...options, params: [id, post] }),
    import: (file, query, options) =>
      send("POST /v1/admin/import", { ...SLOW, ...options, query: { ...query, events: true }, file, read: readImport }),
    async export(query, options) {
      const response = await open("GET /v1/admin/export", { ...options, query });
      expectType(response, "ndjson");
      return response.body as ReadableStream<Uint8Array>;
    },
    ranking: {
      get: (options) => send("GET /v1/admin/ranking", options),
      set: (body, options) => send("PUT /v1/admin/ranking", { ...options, body }),
      train: (options) => send("POST /v1/admin/ranking/train", { ...SLOW, ...options }),
      evaluate: (options) => send("POST /v1/admin/ranking/evaluate", { ...SLOW, ...options }),
    },
  };
}
