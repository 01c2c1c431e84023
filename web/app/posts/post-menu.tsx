import type { Post } from "fanline/client";
import { useDeletePost, useHide } from "fanline/react";
import type { ReactNode } from "react";
import { SafetyItems } from "../accounts/safety-items";
import { useSession } from "../session";
import { Menu, MenuItem } from "../ui/menu";
import { Confirm, useOverlay } from "../ui/overlay";
import { Editor } from "./editor";
import { Why } from "./why";

/** Where a post is shown: in the home feed, in another list, above a reply, or as the subject of a thread. */
export type Place = "home" | "list" | "parent" | "focus";

export function PostMenu({ item, place }: { item: Post; place: Place }): ReactNode {
  const { viewerId } = useSession();
  const post = item.repostOf ?? item;
  return (
    <Menu label="More about this post">
      {place === "home" && <FeedItems item={item} />}
      {post.author.id === viewerId ? <AuthorItems post={post} /> : <SafetyItems account={post.author} />}
    </Menu>
  );
}

function FeedItems({ item }: { item: Post }): ReactNode {
  const { open, report } = useOverlay();
  const hide = useHide().mutateAsync;
  const { id } = item.repostOf ?? item;
  const undo = (): Promise<void> => hide({ id, active: false });
  return (
    <>
      <MenuItem icon="info" onSelect={() => open("Why am I seeing this?", <Why item={item} />)}>
        Why am I seeing this?
      </MenuItem>
      <MenuItem icon="hide" onSelect={() => report(hide({ id, active: true }), { text: "Post hidden.", undo })}>
        Hide this post
      </MenuItem>
    </>
  );
}

function AuthorItems({ post }: { post: Post }): ReactNode {
  const { open, report } = useOverlay();
  const remove = useDeletePost().mutateAsync;
  const confirm = (
    <Confirm action="Delete" onConfirm={() => report(remove(post), { text: "Post deleted." })}>
      It leaves every feed at once, with its reposts. This can’t be undone.
    </Confirm>
  );
  return (
    <>
      {["post", "reply"].includes(post.type) && (
        <MenuItem icon="edit" onSelect={() => open("Edit post", <Editor post={post} />)}>
          Edit
        </MenuItem>
      )}
      <MenuItem icon="trash" danger onSelect={() => open("Delete this post?", confirm)}>
        Delete
      </MenuItem>
    </>
  );
}
