import type { Post } from "../client/index.js";
import { recount, type Toggle, useToggle } from "./optimistic.js";
import { outdateReposts, withRepost } from "./post-edits.js";
import { useFanline } from "./provider.js";

/** Stands for the id of a repost that the server has yet to make. */
const UNSAVED_REPOST = "unsaved";

export interface CountedToggle extends Toggle {
  count: number;
}

/** The viewer's reaction to a post, or to a repost's original. */
export function useReaction(shown: Post<unknown, unknown>, kind = "like"): CountedToggle {
  const { client, cache } = useFanline();
  const target = shown.repostOf ?? shown;
  const current = target.viewer.reactions.includes(kind);
  const toggle = useToggle({
    name: ["reaction", target.id, kind],
    current,
    next: !current,
    show: (active) => cache.changePosts((post) => (post.id === target.id ? withReaction(post, kind, active) : post)),
    async save(active) {
      await client.reactions[active ? "add" : "remove"](target.id, kind);
      return active;
    },
    onSaved: () => cache.reload(["accounts", "reactors", target.id]),
  });
  return { ...toggle, count: recount(countOf(target, kind), current, current) };
}

/** A kind is the user's own word, and may be one that every object inherits, such as `constructor`. */
function countOf({ counts }: Post<unknown, unknown>, kind: string): number {
  return Object.hasOwn(counts.reactions, kind) ? Number(counts.reactions[kind]) : 0;
}

function withReaction(post: Post, kind: string, active: boolean): Post {
  const { counts, viewer } = post;
  if (viewer.reactions.includes(kind) === active) return post;
  const others = viewer.reactions.filter((other) => other !== kind);
  return {
    ...post,
    counts: { ...counts, reactions: { ...counts.reactions, [kind]: recount(countOf(post, kind), !active, active) } },
    viewer: { ...viewer, reactions: active ? [...others, kind] : others },
  };
}

/** The viewer's repost of a post, or of a repost's original. */
export function useRepost(shown: Post<unknown, unknown>): CountedToggle {
  const { client, cache } = useFanline();
  const target = shown.repostOf ?? shown;
  const current = target.viewer.repost;
  const toggle = useToggle({
    name: ["repost", target.id],
    current,
    next: current ? null : UNSAVED_REPOST,
    show: (repost) => cache.changePosts((post) => (post.id === target.id ? withRepost(post, repost) : post)),
    async save(wanted, confirmed) {
      if (wanted) return (await client.posts.create({ repostOf: target.id })).id;
      if (confirmed) {
        await client.posts.delete(confirmed);
        cache.changePosts((post) => (post.id === confirmed ? null : post));
      }
      return null;
    },
    onSaved: () => outdateReposts(client, cache, target.id),
  });
  return { ...toggle, count: recount(target.counts.reposts, toggle.active, toggle.active) };
}
