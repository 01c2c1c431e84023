import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyInstance } from "fastify";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { metricsRoutes } from "../../contract/metrics-routes.js";
import type { Engine } from "../../engine.js";
import { readStatus } from "../../jobs/status.js";
import { readUsage } from "../../postgres/usage.js";
import type { Router } from "../router.js";
import { FIGURES, type Reading, type Sample } from "./figures.js";
import { watchRequests } from "./requests.js";

/** Well within Prometheus's usual timeout, since a scrape matters most when a server is slow. */
const PATIENCE_MS = 4000;

/** Node's monitors can't be stopped, so the servers of one process share them. */
let ofNode: Registry | undefined;

function watchNode(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register });
  // Prometheus keeps that ending for counters, and each of these gauges is only the sum of another.
  for (const kind of ["handles", "requests", "resources"]) register.removeSingleMetric(`nodejs_active_${kind}_total`);
  return register;
}

/** Serves `/metrics`, and watches the routes that are added after it. */
export function addMetrics(router: Router, engine: Engine, app: FastifyInstance): void {
  ofNode ??= watchNode();
  const registry = Registry.merge([ofNode]);
  watchRequests(app, registry, engine.logger);
  // Start times are in whole seconds, and containers share process numbers, so neither tells processes apart.
  const processId = randomUUID();
  router(metricsRoutes, {
    getMetrics: async () => Registry.merge([figuresIn(await read(engine, processId)), registry]).metrics(),
  });
}

async function read(engine: Engine, processId: string): Promise<Reading> {
  const tooLate = sleep(PATIENCE_MS, undefined, { ref: false });
  const inTime = <Value>(answer: Promise<Value> | undefined): Promise<Value | undefined> =>
    Promise.race([answer, tooLate]).catch(() => undefined);
  const [reachesPostgres = false, status, usage, memory] = await Promise.all([
    // As a request would ask. The other queries may wait behind slow jobs, which is no outage.
    inTime(engine.log.catchUp().then(() => true)),
    inTime(readStatus(engine)),
    inTime(readUsage(engine.database)),
    inTime(engine.timelines?.memory()),
  ]);
  return { ...engine, processId, reachesPostgres, status, usage, memory };
}

function figuresIn(reading: Reading): Registry {
  const registry = new Registry();
  for (const [name, [help, readFigure]] of Object.entries(FIGURES)) {
    const figure = readFigure(reading);
    if (figure === undefined) continue;
    const samples: Sample[] = typeof figure === "number" ? [[{}, figure]] : figure;
    const options = { name, help, labelNames: Object.keys(samples[0]?.[0] ?? {}), registers: [registry] };
    const metric = name.endsWith("_total") ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) metric.inc(labels, value);
  }
  return registry;
}
