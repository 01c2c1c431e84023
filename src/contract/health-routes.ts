import Type from "typebox";
import type { Route } from "./route.js";

const health = {
  tag: "Health",
  method: "GET",
  access: "anyone",
  response: Type.Object({ status: Type.String() }),
} as const;

export const healthRoutes = {
  getHealth: { ...health, path: "/healthz", summary: "200 while the process runs" },
  getReadiness: { ...health, path: "/readyz", summary: "200 while the process can serve" },
} as const satisfies Record<string, Route>;
