import Type, { type Static } from "typebox";
import type { Route } from "./route.js";
import { Exact, Id, Nullable, PageQuery, PostId } from "./schemas.js";

/** Something derived that disagrees with the truth. */
export type Fault = Static<typeof Fault>;
export const Fault = Type.Object({
  kind: Type.Enum(["timeline", "count"]),
  tenant: Id,
  account: Type.Optional(Id),
  post: Type.Optional(PostId),
  detail: Type.String(),
});

export type Findings = Static<typeof Findings>;
export const Findings = Type.Object({
  checked: Type.Object({ accounts: Type.Integer(), timelines: Type.Integer(), posts: Type.Integer() }),
  faults: Type.Array(Fault),
});

export const checkRoutes = {
  check: {
    tag: "Administration",
    access: "server",
    method: "POST",
    path: "/v1/admin/check",
    summary: "Compare the next batch of timelines and counts with the truth, in every tenant",
    body: Exact({
      repair: Type.Optional(Type.Boolean({ description: "Also mend each fault that is found." })),
      cursor: PageQuery.properties.cursor,
    }),
    response: Type.Object({ ...Findings.properties, nextCursor: Nullable(Type.String()) }),
  },
} as const satisfies Record<string, Route>;
