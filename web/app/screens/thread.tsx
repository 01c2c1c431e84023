import type { Post } from "fanline/client";
import { usePost, useReactors, useReplies, useReposters } from "fanline/react";
import type { ReactNode } from "react";
import { AccountList } from "../accounts/account-row";
import { Composer } from "../posts/composer";
import { PostCard } from "../posts/post-card";
import { pathTo } from "../router";
import { Screen, Tabs } from "../ui/screen";
import { Empty, Failure, Loading } from "../ui/states";
import { VirtualList } from "../ui/virtual-list";

const MAX_ANCESTORS = 4;

export function Thread({ id, tab }: { id: string; tab?: string }): ReactNode {
  const { data, error, refetch } = usePost(id);
  return (
    <Screen title="Thread" back>
      {data && <Conversation post={data.repostOf ?? data} tab={tab} />}
      {data === null && (
        <Empty icon="hide" title="This post isn’t available">
          <p>It was deleted, or it isn’t shared with you.</p>
        </Empty>
      )}
      {data === undefined && (error ? <Failure error={error} retry={refetch} /> : <Loading />)}
    </Screen>
  );
}

function Conversation({ post, tab }: { post: Post; tab?: string }): ReactNode {
  const { id, replyTo } = post;
  const tabs = [
    { label: "Replies", href: pathTo("posts", id), current: !tab },
    { label: "Reposts", href: pathTo("posts", id, "reposts"), current: tab === "reposts" },
    { label: "Likes", href: pathTo("posts", id, "likes"), current: tab === "likes" },
  ];
  return (
    <>
      {replyTo && <Ancestor id={replyTo} more={MAX_ANCESTORS - 1} />}
      <PostCard item={post} place="focus" />
      <Tabs label="Responses" tabs={tabs} />
      {tab === "reposts" ? <Reposters id={id} /> : tab === "likes" ? <Likers id={id} /> : <Replies id={id} />}
    </>
  );
}

function Ancestor({ id, more }: { id: string; more: number }): ReactNode {
  const { data: post } = usePost(id);
  if (!post) return post === null && <p className="banner">This replies to a post that isn’t available.</p>;
  return (
    <>
      {post.replyTo && more > 0 && <Ancestor id={post.replyTo} more={more - 1} />}
      <PostCard item={post} place="parent" />
    </>
  );
}

function Replies({ id }: { id: string }): ReactNode {
  return (
    <>
      <Composer replyTo={id} />
      <VirtualList list={useReplies(id)} empty={<Empty icon="reply" title="No replies yet" />}>
        {(reply) => <PostCard item={reply} place="list" />}
      </VirtualList>
    </>
  );
}

function Reposters({ id }: { id: string }): ReactNode {
  return <AccountList list={useReposters(id)} empty={<Empty icon="repost" title="No reposts yet" />} />;
}

function Likers({ id }: { id: string }): ReactNode {
  return <AccountList list={useReactors(id, "like")} empty={<Empty icon="heart" title="No likes yet" />} />;
}
