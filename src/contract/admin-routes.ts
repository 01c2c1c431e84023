import Type from "typebox";
import { LIMITS } from "./limits.js";
import type { Route } from "./route.js";
import { Exact, Id, List, PageQuery, PostId, SCOPES, Status, Time } from "./schemas.js";

const admin = { tag: "Administration", access: "server" } as const;

export const adminRoutes = {
  createToken: {
    ...admin,
    method: "POST",
    path: "/v1/tokens",
    summary: "Make a user token, or without `account` a guest's",
    example: { account: "sample-reader", expiresIn: 3600 },
    body: Exact({
      account: Type.Optional(Id),
      expiresIn: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.tokenSeconds, description: "Seconds." })),
      scopes: Type.Optional(Type.Array(Type.Enum(SCOPES), { maxItems: SCOPES.length })),
    }),
    response: Type.Object({ token: Type.String(), expiresAt: Time }),
  },
  getStatus: {
    ...admin,
    method: "GET",
    path: "/v1/admin/status",
    summary: "Read the deployment's status",
    access: "monitor",
    response: Status,
  },
  moderatePost: {
    ...admin,
    method: "DELETE",
    path: "/v1/admin/posts/:id",
    summary: "Delete anyone's post",
    params: Exact({ id: PostId }),
  },
  listTenants: {
    ...admin,
    method: "GET",
    path: "/v1/admin/tenants",
    summary: "List tenants",
    query: PageQuery,
    response: List(Type.Object({ id: Id })),
  },
  eraseTenant: {
    ...admin,
    method: "DELETE",
    path: "/v1/admin/tenants/:id",
    summary: "Erase a whole tenant",
    params: Exact({ id: Id }),
  },
} as const satisfies Record<string, Route>;
