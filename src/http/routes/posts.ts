import { deletePost, editPost, react, unreact } from "../../actions/posts.js";
import { publish, publishBatch } from "../../actions/publish.js";
import { postRoutes } from "../../contract/post-routes.js";
import { stringify } from "../../core/json-bytes.js";
import { parsePosition } from "../../core/positions.js";
import { presentPage, presentPost } from "../../core/present.js";
import type { Engine } from "../../engine.js";
import { presentAccount, viewAccountsById } from "../../feeds/accounts.js";
import { listReactors, listReplies, listReposters } from "../../feeds/conversation.js";
import { requirePost, visiblePosts } from "../../feeds/posts.js";
import type { Router } from "../router.js";

export function addPostRoutes(router: Router, engine: Engine): void {
  router(postRoutes, {
    async createPost({ caller, body, reply }) {
      const { created, json } = await publish(engine, caller, body);
      reply.code(created ? 201 : 200);
      return json;
    },
    createPosts: async ({ caller, body }) => ({ results: await publishBatch(engine, caller, body.posts) }),
    getPost: async ({ caller, params }) => presentPost(await requirePost(engine, caller, params)),
    getPostByKey: async ({ caller, params }) => presentPost(await requirePost(engine, caller, params)),
    editPost: ({ caller, params, body }) => editPost(engine, caller, params, body),
    editPostByKey: ({ caller, params, body }) => editPost(engine, caller, params, body),
    deletePost: ({ caller, params }) => deletePost(engine, caller, params),
    deletePostByKey: ({ caller, params }) => deletePost(engine, caller, params),

    listReplies: async ({ caller, params, query }) => presentPage(await listReplies(engine, caller, params.id, query)),
    listReposts: ({ caller, params, query }) => listReposters(engine, caller, params.id, query),
    async lookup({ caller, body }) {
      const [views, entries] = await Promise.all([
        viewAccountsById(engine, caller, body.accounts ?? []),
        visiblePosts(engine, caller, body.posts?.map(parsePosition) ?? []),
      ]);
      const accounts = stringify(views.map((view) => (view ? presentAccount(caller, view) : null)));
      return `{"accounts":${accounts},"posts":[${entries.map((entry) => (entry ? presentPost(entry) : "null")).join()}]}`;
    },

    react: ({ caller, params }) => react(engine, caller, params.id, params.kind),
    unreact: ({ caller, params }) => unreact(engine, caller, params.id, params.kind),
    listReactions: ({ caller, params, query }) => listReactors(engine, caller, params.id, query),
  });
}
