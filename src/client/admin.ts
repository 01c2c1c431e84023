import { type Paged, paged } from "./paging.js";
import type { Transport } from "./transport.js";
import type { Answer, CallOptions, PageQuery, Status } from "./types.js";

export interface AdminMethods {
  status(options?: CallOptions): Promise<Status>;
  health(options?: CallOptions): Promise<Answer<"getHealth">>;
  readiness(options?: CallOptions): Promise<Answer<"getReadiness">>;
  /** Deletes anyone's post. */
  deletePost(id: string, options?: CallOptions): Promise<void>;
  tenants(query?: PageQuery, options?: CallOptions): Paged<Answer<"listTenants">>;
  eraseTenant(id: string, options?: CallOptions): Promise<void>;
}

export function adminMethods(transport: Transport): AdminMethods {
  const { send } = transport;
  return {
    status: (options) => send("GET /v1/admin/status", options),
    health: (options) => send("GET /healthz", options),
    readiness: (options) => send("GET /readyz", options),
    deletePost: (id, options) => send("DELETE /v1/admin/posts/:id", { ...options, params: [id] }),
    tenants: (query, options) => paged(transport, "GET /v1/admin/tenants", { ...options, query }),
    eraseTenant: (id, options) => send("DELETE /v1/admin/tenants/:id", { ...options, params: [id] }),
  };
}
