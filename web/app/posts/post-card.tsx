import type { Post } from "fanline/client";
import { type CountedToggle, isDraft, useImpression, useReaction, useRepost, useSignal } from "fanline/react";
import { type MouseEvent, memo, type ReactNode } from "react";
import { Name } from "../accounts/account-row";
import { counted, labelOf, nameOf, shortCount } from "../format";
import { pathTo } from "../router";
import { useSession } from "../session";
import { Avatar } from "../ui/avatar";
import { Icon, type IconName } from "../ui/icon";
import { useRollbackNotice } from "../ui/overlay";
import { Time } from "../ui/time";
import { CampaignEvent } from "./campaign-event";
import { MediaGrid } from "./media";
import { type Place, PostMenu } from "./post-menu";
import { RECOMMENDATIONS } from "./why";

export const PostCard = memo(function PostCard({ item, place }: { item: Post; place: Place }): ReactNode {
  const post = item.repostOf ?? item;
  const draft = isDraft(item);
  const impression = useImpression(draft ? null : post.id);
  const signal = useSignal();
  const thread = pathTo("posts", post.id);

  function onClick({ target }: MouseEvent): void {
    const control = (target as Element).closest("a, button, video, [popover]");
    if (place === "focus" || (control ? control.getAttribute("href") !== thread : getSelection()?.toString())) return;
    signal({ kind: "click", post: post.id });
    if (!control) location.hash = thread;
  }

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: a keyboard opens the thread through the links inside.
    <article ref={impression} className={`post ${place}`} data-id={item.id} inert={draft} onClick={onClick}>
      <Context item={item} />
      <a className="portrait" href={pathTo("accounts", post.author.id)} tabIndex={-1} aria-label={nameOf(post.author)}>
        <Avatar account={post.author} />
      </a>
      <div className="byline">
        <a className="author" href={pathTo("accounts", post.author.id)}>
          <Name account={post.author} />
          <bdi className="handle">{labelOf(post.author.id)}</bdi>
        </a>
        <a className="when" href={thread}>
          {draft ? "Posting…" : <Time at={post.createdAt} exact={place === "focus"} />}
          {post.editedAt && " · edited"}
        </a>
        <PostMenu item={item} place={place} />
      </div>
      <div className="content">
        {post.text && (
          <p className="text" dir="auto">
            {post.text}
          </p>
        )}
        <CampaignEvent post={post} />
        <MediaGrid media={post.media} />
        <Actions post={post} />
      </div>
    </article>
  );
});

function Context({ item }: { item: Post }): ReactNode {
  const { viewerId } = useSession();
  if (!item.repostOf && !item.reason) return null;
  return (
    <p className="context">
      <Icon name={item.reason ? "spark" : "repost"} />
      {item.reason ? (
        <span>{RECOMMENDATIONS[item.reason]}</span>
      ) : (
        <a href={pathTo("accounts", item.author.id)}>
          <bdi>{item.author.id === viewerId ? "You" : nameOf(item.author)}</bdi> reposted
        </a>
      )}
    </p>
  );
}

function Actions({ post }: { post: Post }): ReactNode {
  const { replies } = post.counts;
  return (
    <div className="actions">
      <a className="action" href={pathTo("posts", post.id)} aria-label={`Reply, ${replies} so far`}>
        <Icon name="reply" />
        {replies > 0 && shortCount(replies)}
      </a>
      <ToggleAction icon="repost" label="Repost" state={useRepost(post)} />
      <ToggleAction icon="heart" label="Like" state={useReaction(post)} />
      <span className="targets">
        {post.to.map((id) => (
          <a key={id} className="chip" href={pathTo("accounts", id)}>
            {labelOf(id)}
          </a>
        ))}
      </span>
    </div>
  );
}

function ToggleAction({ icon, label, state }: { icon: IconName; label: string; state: CountedToggle }): ReactNode {
  useRollbackNotice(state.error);
  return (
    <button
      type="button"
      className={`action ${icon}`}
      aria-label={`${label}, ${counted(state.count, label.toLowerCase())}`}
      aria-pressed={state.active}
      onClick={state.toggle}
    >
      <Icon name={icon} />
      {state.count > 0 && shortCount(state.count)}
    </button>
  );
}
