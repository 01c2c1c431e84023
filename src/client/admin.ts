import { type Paged, paged } from "./paging.js";
import type { Transport } from "./transport.js";
import type { Answer, Body, CallOptions, PageQuery, Status } from "./types.js";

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
  ranking: {
    get(options?: CallOptions): Promise<Answer<"getRanking">>;
    set(input: Body<"setRanking">, options?: CallOptions): Promise<Answer<"setRanking">>;
    train(options?: CallOptions): Promise<Answer<"trainRanking">>;
    evaluate(options?: CallOptions): Promise<Answer<"evaluateRanking">>;
  };
}

/** For work whose time grows with the data. */
const SLOW = { timeoutMs: 3_600_000, retries: 0 };

export function adminMethods(transport: Transport): AdminMethods {
  const { send } = transport;
  return {
    status: (options) => send("GET /v1/admin/status", options),
    health: (options) => send("GET /healthz", options),
    readiness: (options) => send("GET /readyz", options),
    deletePost: (id, options) => send("DELETE /v1/admin/posts/:id", { ...options, params: [id] }),
    tenants: (query, options) => paged(transport, "GET /v1/admin/tenants", { ...options, query }),
    eraseTenant: (id, options) => send("DELETE /v1/admin/tenants/:id", { ...options, params: [id] }),
    jobs: (options) => send("GET /v1/admin/jobs", options),
    retryJobs: (body, options) => send("POST /v1/admin/jobs/retry", { ...options, body }),
    ranking: {
      get: (options) => send("GET /v1/admin/ranking", options),
      set: (body, options) => send("PUT /v1/admin/ranking", { ...options, body }),
      train: (options) => send("POST /v1/admin/ranking/train", { ...SLOW, ...options }),
      evaluate: (options) => send("POST /v1/admin/ranking/evaluate", { ...SLOW, ...options }),
    },
  };
}
