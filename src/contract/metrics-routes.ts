import Type from "typebox";
import type { Route } from "./route.js";

export const metricsRoutes = {
  getMetrics: {
    tag: "Health",
    method: "GET",
    path: "/metrics",
    summary: "Read the metrics, in Prometheus's text format",
    access: "monitor",
    response: Type.String(),
    produces: "text/plain; version=0.0.4; charset=utf-8",
  },
} as const satisfies Record<string, Route>;
