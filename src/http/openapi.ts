import swagger from "@fastify/swagger";
import swaggerUi from "@fastify/swagger-ui";
import type { FastifyInstance, FastifySchema } from "fastify";
import Type from "typebox";
import type { Route } from "../contract/route.js";
import { ProblemBody } from "../contract/schemas.js";
import { VERSION } from "../core/version.js";
import { PROBLEM_TYPE } from "./errors.js";

const ACTING_HEADERS = Type.Object({
  "Fanline-Account": Type.Optional(
    Type.String({ description: "With the server key: the percent-encoded id to act as." }),
  ),
  "Fanline-Tenant": Type.Optional(Type.String({ description: "With the server key: the percent-encoded tenant." })),
});

const SECTIONS = ["Feeds", "Posts", "Accounts", "Follows", "Reactions", "Blocks and mutes", "Ranking"];

/** The page can read the console's key from its tab, and is given keys of its own, so it talks only to its server. */
const POLICY = [
  "default-src 'self'",
  "img-src 'self' data:",
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

/** Serves `/openapi.json` and `/docs`, for the routes that are added after it. */
export async function serveDocumentation(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    hideUntagged: true,
    openapi: {
      openapi: "3.1.0",
      info: { title: "Fanline", version: VERSION, description: "Home feeds that are exact on every read." },
      tags: SECTIONS.map((name) => ({ name })),
      components: {
        securitySchemes: {
          bearer: { type: "http", scheme: "bearer", description: "The server key, or a user token." },
        },
      },
    },
  });
  await app.register(swaggerUi, {
    routePrefix: "/docs",
    staticCSP: POLICY.join("; "),
    theme: { title: "Fanline API" },
    uiConfig: { layout: "BaseLayout", validatorUrl: null, tryItOutEnabled: true },
  });
  app.get("/openapi.json", async () => app.swagger());
}

/** Fastify is given the schemas only for the OpenAPI document: `checker` validates, with clearer messages. */
export function documentationOf(operationId: string, route: Route): FastifySchema {
  const success = route.response
    ? { description: "Success.", content: { [route.produces ?? "application/json"]: { schema: route.response } } }
    : { description: "Done.", type: "null" };
  const needs = [
    route.access === "server" && "Needs the server key.",
    route.scope && `A user token needs the scope \`${route.scope}\`.`,
  ];
  return {
    operationId,
    summary: route.summary,
    description: needs.filter(Boolean).join(" ") || undefined,
    tags: [route.tag],
    security: route.access === "anyone" ? [] : [{ bearer: [] }],
    ...(route.access !== "anyone" && { headers: ACTING_HEADERS }),
    ...(route.params && { params: route.params }),
    ...(route.query && { querystring: route.query }),
    ...(route.body && { body: { ...route.body, ...(route.example && { examples: [route.example] }) } }),
    ...(route.consumes && { consumes: [route.consumes], body: Type.String() }),
    response: {
      [route.response ? 200 : 204]: success,
      ...(route.creates && { 201: success }),
      default: { description: "A problem.", content: { [PROBLEM_TYPE]: { schema: ProblemBody } } },
    },
  };
}
