import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import type { Author, Data, Post, PostEdit, PostInput } from "../client/index.js";
import { randomKey } from "../client/posts.js";
import type { Cache, Key, Pages } from "./cache.js";
import { useFanline } from "./provider.js";
import { useViewer } from "./reads.js";

const DRAFT_PREFIX = "draft:";

/** Whether a post is only shown ahead of the server. It has no real id yet, so it can't be acted on. */
export function isDraft(post: Pick<Post, "id">): boolean {
  return post.id.startsWith(DRAFT_PREFIX);
}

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
        cache.changePosts((shown) => (shown.id === DRAFT_PREFIX + key ? post : shown));
        insert(cache, post);
        cache.outdate(["posts", "home", "filtered"]);
        if (post.replyTo) countReply(cache, post.replyTo, 1);
        return post as Post<P, A>;
      } catch (error) {
        failed.current = { json, key };
        cache.changePosts((shown) => (shown.id === DRAFT_PREFIX + key ? null : shown));
        throw error;
      }
    },
    // Offline, it fails and the text stays with its writer, rather than waiting unseen in a tab that may be closed.
    networkMode: "always",
    retry: false,
  });
}

function draftOf(input: PostInput & { key: string }, author: Author): Post {
  const { key, replyTo = null, type = replyTo ? "reply" : "post", text = "", media = [], data = {}, to = [] } = input;
  return {
    ...{ id: DRAFT_PREFIX + key, key, type, author, to, text, media, data, replyTo, repostOf: null },
    createdAt: new Date().toISOString(),
    editedAt: null,
    counts: { replies: 0, reposts: 0, reactions: {} },
    viewer: { reactions: [], repost: null },
  };
}

/** Puts a post at the top of its feeds, or a reply at the end of its parent's replies. */
function insert(cache: Cache, post: Post): void {
  const profiles = [post.author.id, ...post.to].map((id): Key => ["posts", "profile", id, "whole"]);
  const lists: Key[] = post.replyTo ? [["posts", "replies", post.replyTo]] : [["posts", "home", "whole"], ...profiles];
  const isSame = ({ key, author }: Post): boolean => key === post.key && author.id === post.author.id;
  for (const list of lists) {
    cache.edit<Pages<Post>>(list, (data) => {
      const index = post.replyTo ? data.pages.length - 1 : 0;
      const page = data.pages[index];
      if (!page || data.pages.some(({ items }) => items.some(isSame))) return data;
      const items = post.replyTo ? [...page.items, post] : [post, ...page.items];
      return { ...data, pages: data.pages.with(index, { ...page, items }) };
    });
  }
}

function countReply(cache: Cache, parentId: string, step: 1 | -1): void {
  let replies: number | undefined;
  cache.changePosts((post) => {
    if (post.id !== parentId) return post;
    // Worked out once, so that applying the edit again changes nothing.
    replies ??= Math.max(post.counts.replies + step, 0);
    return { ...post, counts: { ...post.counts, replies } };
  });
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
