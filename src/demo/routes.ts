/** What only the demo serves: the web app, its pictures, and signing in without a key. */
import { isIP } from "node:net";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { Problem } from "../contract/problems.js";
import { Exact, Id, SCOPES } from "../contract/schemas.js";
import { checker, invalid } from "../contract/validate.js";
import { signToken } from "../core/tokens.js";
import { servePage } from "../http/web.js";
import { CAST, topicId } from "./cast.js";
import { SUGGESTIONS } from "./community.js";
import { TOPICS } from "./phrases.js";
import { drawPicture } from "./picture.js";

const hidden = { schema: { hide: true } };
const checkSession = checker(Exact({ account: Id }), "the body");

/** `built` resolves once the sample community is whole. */
export function addDemoRoutes(app: FastifyInstance, serverKey: string, built: Promise<void>): void {
  // The app loads media from another host only when its reader asks for it.
  servePage(app, "/", "index.html", "'self' https:");

  app.get("/demo/directory", hidden, async () => {
    await built;
    return { cast: CAST, topics: TOPICS.map(topicId), suggestions: SUGGESTIONS };
  });

  app.post("/demo/sessions", hidden, async (request, reply) => {
    refuseOtherSites(request);
    const { account } = checkSession(request.body ?? {});
    const ids = CAST.map(({ id }) => id);
    if (!ids.includes(account)) throw invalid(`"account" must be one of: ${ids.join(", ")}.`);
    await built;
    return reply.header("cache-control", "no-store").send(signToken(serverKey, { account, scopes: [...SCOPES] }));
  });

  app.get<{ Params: { seed: string } }>("/demo/media/:seed(^\\d{1,9}).svg", hidden, async ({ params }, reply) =>
    reply
      .type("image/svg+xml")
      .header("cache-control", "max-age=86400")
      .send(drawPicture(Number(params.seed))),
  );
}

/**
 * A page from elsewhere gives itself away by `Origin`. One that has pointed its own DNS name at this machine passes for
 * the same origin, but gives itself away by `Host`: an address, or `localhost`, can't be rebound.
 */
function refuseOtherSites({ headers: { host, origin } }: FastifyRequest): void {
  const name = URL.parse(`http://${host}`)?.hostname.replace(/^\[|\]$/g, "") ?? "";
  if (name !== "localhost" && !isIP(name)) {
    throw new Problem("forbidden", "The demo signs in only at localhost or at an IP address.");
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new Problem("forbidden", "The demo signs in only from its own page.");
  }
}
