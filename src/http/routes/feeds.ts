import { setMarker } from "../../actions/markers.js";
import { hidePost, unhidePost } from "../../actions/posts.js";
import { feedRoutes } from "../../contract/feed-routes.js";
import { Exact, Head } from "../../contract/schemas.js";
import { checker } from "../../contract/validate.js";
import { presentPage } from "../../core/present.js";
import type { Engine } from "../../engine.js";
import { fetchEarly, pastHead, readHome } from "../../feeds/home.js";
import { countNew } from "../../feeds/new-posts.js";
import { readProfile } from "../../feeds/profile.js";
import { readMarker } from "../../postgres/markers.js";
import type { Services } from "../app.js";
import type { Credentials } from "../auth.js";
import { streamEvents } from "../event-stream.js";
import type { Router } from "../router.js";

const checkLastEvent = checker(Exact({ "Last-Event-ID": Head }), "the headers");

export function addFeedRoutes(router: Router, engine: Engine, { live, ranker }: Services): void {
  router(feedRoutes, {
    getFeed: {
      begin: ({ tenant, account }, query) =>
        query.order === "top" ? undefined : fetchEarly(engine, tenant, account as string, query),
      handle: async ({ caller, query }, early) =>
        presentPage(
          await (query.order === "top" ? ranker.page(caller, query) : readHome(engine, caller, query, early)),
        ),
    },
    getProfileFeed: async ({ caller, params, query }) =>
      presentPage(await readProfile(engine, caller, params.id, query)),
    countNew: ({ caller, query }) => countNew(engine, caller, query),

    async getMarker({ caller, params }) {
      return { head: (await readMarker(engine.database, caller.account.number, params.name))?.toString() ?? null };
    },
    setMarker: async ({ caller, params, body }) => ({ head: await setMarker(engine, caller, params.name, body.head) }),

    async streamEvents({ caller, query, request, reply }) {
      const lastEvent = request.headers["last-event-id"];
      const given = lastEvent ? checkLastEvent({ "Last-Event-ID": lastEvent })["Last-Event-ID"] : query.since;
      const since = given === undefined ? undefined : pastHead(engine, given);
      const { expiresAtMs } = request.credentials as Credentials;
      await streamEvents(live, { actor: caller, head: engine.log.position, since, expiresAtMs }, reply);
      return reply;
    },

    hidePost: ({ caller, params }) => hidePost(engine, caller, params.postId),
    unhidePost: ({ caller, params }) => unhidePost(engine, caller, params.postId),
  });
}
