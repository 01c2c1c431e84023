/** What publishing, reposting and deleting do to the posts on show. */
import type { Client, Post } from "../client/index.js";
import { type Cache, changePages, type Key, NEW_COUNTS, type Pages } from "./cache.js";
import { isDraft } from "./drafts.js";
import { recount } from "./optimistic.js";

/** Puts a post that the server has saved in the place of its draft. It may be a replay, of a post from long ago. */
export function showSaved(cache: Cache, post: Post, draftId: string): void {
  const counted = cache.findPosts(({ id }) => id === post.id).length > 0;
  for (const feed of feedsOf(post, "whole")) {
    cache.edit<Pages<Post>>(feed, (data) =>
      wasReadAfter(data, post) ? changePages(data, (shown) => (shown.id === draftId ? null : shown)) : data,
    );
  }
  cache.changePosts((shown) => (shown.id === draftId ? post : shown));
  insert(cache, post);
  for (const feed of feedsOf(post, "filtered")) cache.outdate(feed);
  if (!post.replyTo || counted) return;
  countReply(cache, post.replyTo, 1);
  // So that a replay finds it, even when no list of replies is on show.
  cache.queryClient.setQueryData(cache.keyOf(["post", post.id]), post);
}

/** Such a feed has the post in its own place, if only on a page that is still to come. */
function wasReadAfter({ pages }: Pages<Post>, post: Post): boolean {
  const head = pages[0]?.head;
  return head !== undefined && !isDraft(post) && BigInt(head) >= BigInt(post.id);
}

/** The feeds that a post goes to. A reply is in none. */
function feedsOf({ replyTo, author, to }: Post, filtering: "whole" | "filtered"): Key[] {
  const profiles = [author.id, ...to].map((id): Key => ["posts", "profile", id, filtering]);
  return replyTo ? [] : [["posts", "home", filtering], ...profiles];
}

/** Puts a post in its feeds, or a reply in its parent's replies and in each whole thread that shows its parent. */
export function insert(cache: Cache, post: Post): void {
  const holds = ({ pages }: Pages<Post>, test: (shown: Post) => boolean): boolean =>
    pages.some(({ items }) => items.some(test));
  const isSame = ({ key, author }: Post): boolean => key === post.key && author.id === post.author.id;
  function add(data: Pages<Post>): Pages<Post> {
    const index = post.replyTo ? data.pages.length - 1 : 0;
    const page = data.pages[index];
    if (!page || holds(data, isSame) || wasReadAfter(data, post)) return data;
    const items = post.replyTo ? [...page.items, post] : [post, ...page.items];
    return { ...data, pages: data.pages.with(index, { ...page, items }) };
  }

  for (const feed of feedsOf(post, "whole")) cache.edit(feed, add);
  if (!post.replyTo) return;
  for (const depth of ["direct", "all"]) cache.edit(["posts", "replies", depth, post.replyTo], add);
  cache.edit<Pages<Post>>(["posts", "replies", "all"], (data) =>
    holds(data, ({ id }) => id === post.replyTo) ? add(data) : data,
  );
}

/** Copies of a post were read at different times. Counts mostly grow, so the highest is taken for the latest. */
export function countReply(cache: Cache, parentId: string, step: 1 | -1): void {
  const counts = cache.findPosts(({ id }) => id === parentId).map((parent) => parent.counts.replies);
  if (counts.length === 0) return;
  // Worked out once, so that applying the edit again changes nothing. A copy that is already past it is left alone.
  const replies = Math.max(Math.max(...counts) + step, 0);
  cache.changePosts((post) =>
    post.id === parentId && Math.sign(replies - post.counts.replies) === step
      ? { ...post, counts: { ...post.counts, replies } }
      : post,
  );
}

export function withRepost(post: Post, repost: string | null): Post {
  const { counts, viewer } = post;
  if (viewer.repost === repost) return post;
  const reposts = recount(counts.reposts, viewer.repost !== null, repost !== null);
  return { ...post, counts: { ...counts, reposts }, viewer: { ...viewer, repost } };
}

/** A repost stands in for its original and for older reposts, so only the server can say what the feeds now hold. */
export async function outdateReposts(client: Client, cache: Cache, originalId: string): Promise<void> {
  cache.reload(["accounts", "reposters", originalId]);
  cache.reload(NEW_COUNTS);
  cache.outdate(["posts", "home"]);
  cache.outdate(["posts", "profile", await client.viewerId()]);
}
