import { randomBytes } from "node:crypto";
import cors from "@fastify/cors";
import Fastify, { type FastifyBaseLogger, type FastifyInstance, type FastifyRequest, LogController } from "fastify";
import { LIMITS } from "../contract/limits.js";
import { Problem } from "../contract/problems.js";
import { invalid } from "../contract/validate.js";
import type { Engine } from "../engine.js";
import type { Live } from "../feeds/live.js";
import type { Ranker } from "../feeds/ranked/ranker.js";
import { sendError } from "./errors.js";
import { addMetrics } from "./metrics/index.js";
import { serveDocumentation } from "./openapi.js";
import { createRouter } from "./router.js";
import { addAccountRoutes } from "./routes/accounts.js";
import { addAdminRoutes } from "./routes/admin.js";
import { addConsoleRoutes } from "./routes/console.js";
import { addFeedRoutes } from "./routes/feeds.js";
import { addHealthRoutes } from "./routes/health.js";
import { addJobRoutes } from "./routes/jobs.js";
import { addPostRoutes } from "./routes/posts.js";
import { addRankingRoutes } from "./routes/ranking.js";
import { addTransferRoutes } from "./routes/transfer.js";
import { serveWeb } from "./web.js";

export interface Services {
  live: Live;
  ranker: Ranker;
}

/** Long enough for any path that Node accepts, so that an id that is too long gets a clear error. */
const MAX_PARAM_LENGTH = 16_384;
const PREFLIGHT_SECONDS = 86_400;
const utf8 = new TextDecoder("utf-8", { fatal: true });

export async function createApp(engine: Engine, services: Services): Promise<FastifyInstance> {
  const { corsOrigins, trustProxy } = engine.settings;
  const process = randomBytes(4).toString("hex");
  let requests = 0;
  const app = Fastify({
    loggerInstance: engine.logger as FastifyBaseLogger,
    // A logger for each request would cost a fiftieth of a page, so the few lines about one give its `reqId` themselves.
    childLoggerFactory: (logger) => logger,
    logController: new LogController({ disableRequestLogging: true }),
    genReqId: () => `${process}-${++requests}`,
    bodyLimit: LIMITS.bodyBytes,
    trustProxy: trustProxy.length > 0 && trustProxy,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: MAX_PARAM_LENGTH },
    frameworkErrors: sendError,
  });

  app.setValidatorCompiler(() => () => true);
  app.setSerializerCompiler(() => (value) => JSON.stringify(value));
  app.setErrorHandler(sendError);
  app.setNotFoundHandler((request) => {
    throw noRoute(request);
  });
  // Every body is JSON, whatever it is labelled: curl, for one, labels it a form.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, async (_request: unknown, body: Buffer) => parseBody(body));

  await app.register(cors, {
    origin: corsOrigins.includes("*") ? "*" : corsOrigins,
    methods: ["GET", "POST", "PUT", "PATCH", "DELETE"],
    exposedHeaders: "Retry-After, X-Request-Id",
    maxAge: PREFLIGHT_SECONDS,
  });
  await serveDocumentation(app);

  const router = createRouter(app, engine);
  addMetrics(router, engine, app);
  addAccountRoutes(router, engine);
  addPostRoutes(router, engine);
  addFeedRoutes(router, engine, services);
  addAdminRoutes(router, engine);
  addHealthRoutes(router, engine);
  addRankingRoutes(router, services.ranker);
  addJobRoutes(router, engine);
  addConsoleRoutes(router, engine);
  addTransferRoutes(router, engine, app);
  await serveWeb(app);
  // Fastify would read the body first, and a stranger could make it hold one for each connection.
  app.addHook("onRequest", (request, _reply, done) => done(request.is404 ? noRoute(request) : undefined));
  return app;
}

function noRoute({ method, url }: FastifyRequest): Problem {
  return new Problem("not_found", `There is no route ${method} ${url.split("?")[0]}.`);
}

function parseBody(body: Buffer): unknown {
  try {
    return body.length === 0 ? undefined : JSON.parse(utf8.decode(body));
  } catch (error) {
    throw invalid(`The body is not valid JSON: ${(error as Error).message}.`);
  }
}
