/** Binds the contract's routes to handlers. What every request goes through is here, in order. */
import type { OutgoingHttpHeaders } from "node:http";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { Problem } from "../contract/problems.js";
import type { Allowance, Part, Route } from "../contract/route.js";
import { Exact } from "../contract/schemas.js";
import { checker } from "../contract/validate.js";
import type { Actor, Caller } from "../core/caller.js";
import { type JsonBytes, stringify } from "../core/json-bytes.js";
import type { Engine } from "../engine.js";
import { findTenant, requireAccount } from "../feeds/directory.js";
import type { EarlyFetch } from "../feeds/home-ids.js";
import { authorize, type Credentials, createAuthenticator } from "./auth.js";
import { documentationOf } from "./openapi.js";
import { createRateLimiter } from "./rate-limit.js";
import { limitBodyTime, UnreadResponses } from "./slow-clients.js";

declare module "fastify" {
  interface FastifyRequest {
    /** Null on a route that is open to anyone. */
    credentials: Credentials | null;
  }
}

export interface Call<R extends Route> {
  caller: R["access"] extends "account" ? Actor : R["access"] extends "anyone" | "monitor" ? undefined : Caller;
  params: Part<R, "params">;
  query: Part<R, "query">;
  body: Part<R, "body">;
  request: FastifyRequest;
  reply: FastifyReply;
}

/** Gives the response, as a value or as finished JSON; or `reply`, once it has answered by itself. */
export type Handler<R extends Route> = (
  call: Call<R>,
  early: EarlyFetch | undefined,
) => Part<R, "response"> extends undefined ? Promise<void> : Promise<Part<R, "response"> | JsonBytes | FastifyReply>;

/** A handler that can fetch a timeline while the process catches up with the log. */
export interface EagerHandler<R extends Route> {
  begin(credentials: Credentials, query: Part<R, "query">): EarlyFetch | undefined;
  handle: Handler<R>;
}

/** Adds routes, each with its handler. `scope` is for routes that need a Fastify plugin's own body parser. */
export type Router = <Routes extends Record<string, Route>>(
  routes: Routes,
  handlers: { [Name in keyof Routes]: Handler<Routes[Name]> | EagerHandler<Routes[Name]> },
  scope?: FastifyInstance,
) => void;

const NOTHING = Exact({});
const JSON_TYPE = "application/json; charset=utf-8";

export function createRouter(app: FastifyInstance, engine: Engine): Router {
  const authenticate = createAuthenticator(engine.settings);
  const spend = createRateLimiter(engine.settings, engine.redis);
  const unread = new UnreadResponses();
  app.decorateRequest("credentials", null);

  function add(scope: FastifyInstance, name: string, route: Route, given: Handler<Route> | EagerHandler<Route>): void {
    const { begin, handle } = "begin" in given ? given : { begin: undefined, handle: given };
    const allowance = route.allowance ?? (route.method === "GET" ? "reads" : "writes");
    const needsCaller = route.access !== "anyone" && route.access !== "monitor";
    const checkParams = route.params && checker(route.params, "the path");
    const checkQuery = checker(route.query ?? NOTHING, "the query", { fromStrings: true });
    const checkBody = route.method === "GET" || route.consumes ? undefined : checker(route.body ?? NOTHING, "the body");

    scope.route({
      method: route.method,
      url: route.path,
      bodyLimit: route.bodyBytes,
      exposeHeadRoute: route.access === "anyone",
      schema: documentationOf(name, route),

      // Before the body is read, so that a stranger's or a flooder's costs nothing.
      onRequest(request, reply, done) {
        if (route.access === "anyone") return done();
        const credentials = authenticate(request.headers);
        authorize(route, credentials);
        request.credentials = credentials;
        if (credentials.holds !== "token") return done();
        limitBodyTime(request.raw, reply.raw);
        const leasing = spend(allowance, spenderOf(credentials, request));
        if (leasing) leasing.then(() => done(), done);
        else done();
      },

      async handler(request, reply) {
        const params = checkParams?.(request.params);
        const query = checkQuery(request.query);
        const body = checkBody?.(request.body === undefined ? {} : request.body);
        const early = begin?.(request.credentials as Credentials, query as never);
        const caller = needsCaller ? await callerOf(engine, request.credentials as Credentials, allowance) : undefined;
        const result: unknown = await handle({ caller, params, query, body, request, reply } as never, early);
        // So that a stale page never lacks a write that this same process acknowledged just before the outage.
        if (allowance !== "reads" && engine.settings.staleSeconds > 0) await engine.log.catchUp().catch(() => {});
        if (reply.sent || reply.raw.headersSent) return reply;
        if (!route.response) return reply.code(204).send();
        const json = typeof result === "string" ? result : stringify(result);
        if (request.credentials?.holds === "token" && allowance === "reads") {
          unread.add(spenderOf(request.credentials, request), reply.raw, json.length);
        }
        sendBytes(reply, route.produces ?? JSON_TYPE, json);
      },
    });
  }

  return (routes, handlers, scope = app) => {
    for (const [name, route] of Object.entries(routes)) add(scope, name, route, handlers[name] as never);
  };
}

/** Node writes such a string with the headers in one piece. Fastify would encode it again, or need a Buffer. */
function sendBytes(reply: FastifyReply, type: string, json: JsonBytes): void {
  const headers = reply.getHeaders() as OutgoingHttpHeaders;
  headers["content-type"] = type;
  headers["content-length"] = json.length;
  reply.hijack().raw.writeHead(reply.statusCode, headers).end(json, "latin1");
}

/** Catches up with the log, so that all that follows sees every write acknowledged before the request arrived. */
async function callerOf(
  engine: Engine,
  { holds, tenant: name, account: id }: Credentials,
  allowance: Allowance,
): Promise<Caller> {
  let stale = false;
  try {
    await engine.log.catchUp();
  } catch (error) {
    stale = allowance === "reads" && error instanceof Problem && mayServeStale(engine);
    if (!stale) throw error;
  }
  const tenant = await findTenant(engine, name);
  // Posting and following seldom look at the caller's relations.
  const asViewer = allowance === "reads" || allowance === "writes";
  const account = id === undefined ? undefined : await requireAccount(engine, tenant, id, { asViewer });
  return { tenant, account, server: holds === "server key", stale };
}

export function mayServeStale({ log, settings }: Engine): boolean {
  return Date.now() - log.caughtUpAtMs < settings.staleSeconds * 1000;
}

/** A newline is in no id, so no two spenders share a name. */
function spenderOf({ tenant, account }: Credentials, request: FastifyRequest): string {
  return account === undefined ? `${tenant}\n\n${request.ip}` : `${tenant}\n${account}`;
}
