import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { Data, Post, PostEdit, PostInput } from "../client/index.js";
import { draftId, draftOf } from "./drafts.js";
import { countReply, insert, outdateReposts, showSaved, withRepost } from "./post-edits.js";
import { useFanline } from "./provider.js";
import { useViewer } from "./reads.js";
import { useWrite, useWriteOptions } from "./write.js";

export type Publication<P> = Omit<PostInput<P>, "repostOf">;

/** Publishes a post or a reply. It is in the lists at once, as a draft, and leaves them if the server refuses it. */
export function usePublish<P = Data, A = Data>(): UseMutationResult<Post<P, A>, Error, Publication<P>> {
  const { client, cache, withPostKey } = useFanline();
  const viewer = useViewer().data;

  async function publish(publication: Publication<P>, key: string): Promise<Post<P, A>> {
    const input = { ...(publication as PostInput), key };
    if (viewer) insert(cache, draftOf(input, viewer));
    try {
      const post = await client.posts.create(input);
      showSaved(cache, post, draftId(key));
      return post as Post<P, A>;
    } catch (error) {
      cache.changePosts((shown) => (shown.id === draftId(key) ? null : shown));
      throw error;
    }
  }

  return useMutation({
    ...useWriteOptions("publish"),
    mutationFn: (publication) => withPostKey(publication, (key) => publish(publication, publication.key ?? key)),
    // A draft shows at once, without waiting for the post before it.
    scope: undefined,
    // Offline, it fails and the text stays with its writer, rather than waiting unseen in a tab that may be closed.
    networkMode: "always",
  });
}

export function useEditPost<P = Data, A = Data>(): UseMutationResult<Post<P, A>, Error, { id: string } & PostEdit<P>> {
  const { client, cache } = useFanline();
  return useWrite("edit", async ({ id, ...edit }) => {
    const saved = await client.posts.edit(id, edit as PostEdit);
    cache.changePosts((post) => (post.id === id ? { ...post, ...saved } : post));
    return saved as Post<P, A>;
  });
}

/** Once the server agrees, the post and its reposts leave every list. */
export function useDeletePost(): UseMutationResult<void, Error, Pick<Post, "id" | "replyTo">> {
  const { client, cache } = useFanline();
  return useWrite("delete", async ({ id, replyTo }) => {
    await client.posts.delete(id);
    const [original] = cache.findPosts(({ viewer }) => viewer.repost === id);
    cache.changePosts((post) => (post.id === id ? null : post));
    if (replyTo) countReply(cache, replyTo, -1);
    if (!original) return;
    cache.changePosts((post) => (post.viewer.repost === id ? withRepost(post, null) : post));
    await outdateReposts(client, cache, original.id);
  });
}
