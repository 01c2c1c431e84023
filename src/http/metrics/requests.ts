/**
 * Names, counts, times and logs each request. A route is known by its operation id, so that no label or line holds a
 * user's text.
 */
import type { FastifyInstance, onResponseHookHandler } from "fastify";
import type { Logger } from "pino";
import { Counter, Histogram, type Registry } from "prom-client";

const BUCKET_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];
/** Recording one request alone would cost a fiftieth of a page. A scrape records the rest. */
const RECORDED_AT_ONCE = 256;

/** Covers the routes that are added after it. */
export function watchRequests(app: FastifyInstance, registry: Registry, logger: Logger): void {
  const flushes: (() => void)[] = [];
  const collect = (): void => {
    for (const flush of flushes) flush();
  };
  const durations = new Histogram({
    name: "fanline_http_request_duration_seconds",
    help: "Time from a request's arrival to the end of its response.",
    labelNames: ["route"],
    buckets: BUCKET_SECONDS,
    registers: [registry],
    collect,
  });
  const requests = new Counter({
    name: "fanline_http_requests_total",
    help: "Requests answered.",
    labelNames: ["route", "status"],
    registers: [registry],
    collect,
  });

  function recorderFor(route: string): onResponseHookHandler {
    const seconds: number[] = [];
    const byStatus = new Map<number, number>();
    function flush(): void {
      for (const each of seconds.splice(0)) durations.observe({ route }, each);
      for (const [status, count] of byStatus) requests.inc({ route, status }, count);
      byStatus.clear();
    }
    const logs = logger.isLevelEnabled("debug");
    flushes.push(flush);
    return (request, { statusCode: status, elapsedTime: ms }, done) => {
      byStatus.set(status, (byStatus.get(status) ?? 0) + 1);
      if (seconds.push(ms / 1000) === RECORDED_AT_ONCE) flush();
      if (logs) request.log.debug({ reqId: request.id, route, status, ms }, "A request was answered");
      done();
    };
  }

  durations.zero({ route: "getFeed" });
  app.addHook("onRequest", (request, reply, done) => {
    reply.header("x-request-id", request.id);
    done();
  });
  app.addHook("onRoute", (route) => {
    if (route.schema?.operationId) route.onResponse = recorderFor(route.schema.operationId);
  });
}
