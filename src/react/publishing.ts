import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import type { Data, Post, PostEdit, PostInput } from "../client/index.js";
import { randomKey } from "../client/posts.js";
import type { Cache, Key, Pages } from "./cache.js";
import { draftId, draftOf } from "./drafts.js";
import { useFanline } from "./provider.js";
import { useViewer } from "./reads.js";

export type Publication<P> = Omit<PostInput<P>, "repostOf">;

/** Publishes a post or a reply. It is in the lists at once, as a draft, and leaves them if the server refuses it. */
export function usePublish<P = Data, A = Data>(): UseMutationResult<Post<P, A>, Error, Publication<P>> {
  const { client, cache } = useFanline();
  const viewer = useViewer().data;
  // A request that failed may still have arrived. Sending the same input again reuses its key, so it can't post twice.
  const failed = useRef<{ json: string; key: string }>(undefined);

  return useMutation({
    async mutationFn(publication) {
      const json = JSON.stringify(publication);
      const key = publication.key ?? (failed.current?.json === json ? failed.current.key : randomKey());
      const input = { ...(publication as PostInput), key };
      failed.current = undefined;
      if (viewer) insert(cache, draftOf(input, viewer));
      try {
        const post = await client.posts.create(input);
        cache.changePosts((shown) => (shown.id === draftId(key) ? post : shown));
        insert(cache, post);
        for (const feed of feedsOf(post, "filtered")) cache.outdate(feed);
        if (post.replyTo) countReply(cache, post.replyTo, 1);
        return post as Post<P, A>;
      } catch (error) {
        failed.current = { json, key };
        cache.changePosts((shown) => (shown.id === draftId(key) ? null : shown));
        throw error;
      }
    },
    // Offline, it fails and the text stays with its writer, rather than waiting unseen in a tab that may be closed.
    networkMode: "always",
    retry: false,
  });
}

/** The feeds that a post goes to. A reply is in none. */
function feedsOf({ replyTo, author, to }: Post, filtering: "whole" | "filtered"): Key[] {
  const profiles = [author.id, ...to].map((id): Key => ["posts", "profile", id, filtering]);
  return replyTo ? [] : [["posts", "home", filtering], ...profiles];
}

/** Puts a post in its feeds, or a reply in its parent's replies and in each whole thread that shows its parent. */
function insert(cache: Cache, post: Post): void {
  const holds = ({ pages }: Pages<Post>, test: (shown: Post) => boolean): boolean =>
    pages.some(({ items }) => items.some(test));
  const isSame = ({ key, author }: Post): boolean => key === post.key && author.id === post.author.id;
  function add(data: Pages<Post>): Pages<Post> {
    const index = post.replyTo ? data.pages.length - 1 : 0;
    const page = data.pages[index];
    if (!page || holds(data, isSame)) return data;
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
function countReply(cache: Cache, parentId: string, step: 1 | -1): void {
  const counts: number[] = [];
  cache.changePosts((post) => {
    if (post.id === parentId) counts.push(post.counts.replies);
    return post;
  });
  if (counts.length === 0) return;
  // Worked out once, so that applying the edit again changes nothing. A copy that is already past it is left alone.
  const replies = Math.max(Math.max(...counts) + step, 0);
  cache.changePosts((post) =>
    post.id === parentId && Math.sign(replies - post.counts.replies) === step
      ? { ...post, counts: { ...post.counts, replies } }
      : post,
  );
}

export function useEditPost<P = Data, A = Data>(): UseMutationResult<Post<P, A>, Error, { id: string } & PostEdit<P>> {
  const { client, cache } = useFanline();
  return useMutation({
    async mutationFn({ id, ...edit }) {
      const saved = await client.posts.edit(id, edit as PostEdit);
      cache.changePosts((post) => (post.id === id ? { ...post, ...saved } : post));
      return saved as Post<P, A>;
    },
    retry: false,
  });
}

/** Once the server agrees, the post and its reposts leave every list. */
export function useDeletePost(): UseMutationResult<void, Error, Pick<Post, "id" | "replyTo">> {
  const { client, cache } = useFanline();
  return useMutation({
    async mutationFn({ id, replyTo }) {
      await client.posts.delete(id);
      cache.changePosts((post) => (post.id === id ? null : post));
      if (replyTo) countReply(cache, replyTo, -1);
    },
    retry: false,
  });
}
