import type { Author, Post, PostInput } from "../client/index.js";

const DRAFT_PREFIX = "draft:";

/** Whether a post is only shown ahead of the server. It has no real id yet, so it can't be acted on. */
export function isDraft(post: Pick<Post, "id">): boolean {
  return post.id.startsWith(DRAFT_PREFIX);
}

export function draftId(key: string): string {
  return DRAFT_PREFIX + key;
}

export function draftOf(input: PostInput & { key: string }, author: Author): Post {
  const { key, replyTo = null, type = replyTo ? "reply" : "post", text = "", media = [], data = {}, to = [] } = input;
  return {
    ...{ id: draftId(key), key, type, author, to, text, media, data, replyTo, repostOf: null },
    createdAt: new Date().toISOString(),
    editedAt: null,
    counts: { replies: 0, reposts: 0, reactions: {} },
    viewer: { reactions: [], repost: null },
  };
}
