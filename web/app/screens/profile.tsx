import type { Account } from "fanline/client";
import { useAccount, useFollower, useFollows, useProfileFeed, useSignal } from "fanline/react";
import { type ReactNode, useEffect } from "react";
import { AccountList, FollowButton, Name } from "../accounts/account-row";
import { SafetyItems } from "../accounts/safety-items";
import { bioOf, counted, labelOf, nameOf } from "../format";
import { Composer } from "../posts/composer";
import { PostCard } from "../posts/post-card";
import { pathTo } from "../router";
import { useSession } from "../session";
import { Avatar, tintOf } from "../ui/avatar";
import { Menu, MenuItem } from "../ui/menu";
import { useOverlay } from "../ui/overlay";
import { Screen, Tabs } from "../ui/screen";
import { Empty, Failure, Loading } from "../ui/states";
import { VirtualList } from "../ui/virtual-list";

export function Profile({ id, tab }: { id: string; tab?: string }): ReactNode {
  const { viewerId } = useSession();
  const { data: account, error, refetch } = useAccount(id);
  const signal = useSignal();
  useEffect(() => {
    if (id !== viewerId) signal({ kind: "visit", account: id });
  }, [id, viewerId, signal]);

  return (
    <Screen title={account ? nameOf(account) : "Profile"} back>
      {account && <Header account={account} />}
      {account && <Body account={account} tab={tab} />}
      {account === null && <Empty icon="person" title="This account isn’t available" />}
      {account === undefined && (error ? <Failure error={error} retry={refetch} /> : <Loading />)}
    </Screen>
  );
}

function Header({ account }: { account: Account }): ReactNode {
  const { viewerId } = useSession();
  const { id, viewer } = account;
  return (
    <div className="profile" style={tintOf(id)}>
      <div className="cover" />
      <div className="top">
        <Avatar account={account} />
        {id === viewerId ? (
          <a className="button" href={pathTo("settings")}>
            Edit profile
          </a>
        ) : (
          <>
            <Menu label="More about this account">
              {viewer.followedBy && <RemoveFollower id={id} />}
              <SafetyItems account={account} />
            </Menu>
            <FollowButton account={account} emphasis="primary" />
          </>
        )}
      </div>
      <h2>
        <Name account={account} />
      </h2>
      <p className="facts muted">
        <bdi>{labelOf(id)}</bdi>
        {viewer.followedBy && <span className="badge">Follows you</span>}
        {viewer.muting && <span className="badge">Muted</span>}
      </p>
      {bioOf(account) && (
        <p className="text" dir="auto">
          {bioOf(account)}
        </p>
      )}
    </div>
  );
}

function RemoveFollower({ id }: { id: string }): ReactNode {
  const { report } = useOverlay();
  const { mutateAsync } = useFollower();
  return (
    <MenuItem icon="close" onSelect={() => report(mutateAsync({ id, active: false }), { text: "Follower removed." })}>
      Remove this follower
    </MenuItem>
  );
}

function Body({ account, tab }: { account: Account; tab?: string }): ReactNode {
  const { viewerId } = useSession();
  const { id, counts, viewer } = account;
  if (viewer.blocking) {
    return (
      <Empty icon="block" title="You’ve blocked this account">
        <p>Neither of you sees the other’s posts.</p>
      </Empty>
    );
  }
  if (account.private && id !== viewerId && viewer.following !== "active") {
    return (
      <Empty icon="lock" title="This account is private">
        <p>{viewer.following ? "Your request is waiting for an answer." : "Ask to follow it to see its posts."}</p>
      </Empty>
    );
  }
  const side = tab === "followers" || tab === "following" ? tab : undefined;
  const tabs = [
    { label: "Posts", href: pathTo("accounts", id), current: !side },
    {
      label: counted(counts.followers, "follower"),
      href: pathTo("accounts", id, "followers"),
      current: side === "followers",
    },
    {
      label: `${counts.following.toLocaleString("en")} following`,
      href: pathTo("accounts", id, "following"),
      current: side === "following",
    },
  ];
  return (
    <>
      <Tabs label="Profile" tabs={tabs} />
      {side ? <Follows key={side} id={id} side={side} /> : <Posts account={account} />}
    </>
  );
}

function Posts({ account }: { account: Account }): ReactNode {
  const feed = useProfileFeed(account.id);
  return (
    <>
      {account.open && <Composer to={account.id} />}
      <VirtualList list={feed} empty={<Empty icon="edit" title="No posts yet" />}>
        {(post) => <PostCard item={post} place="list" />}
      </VirtualList>
    </>
  );
}

function Follows({ id, side }: { id: string; side: "followers" | "following" }): ReactNode {
  return <AccountList list={useFollows(id, side)} empty={<Empty icon="person" title="No one here yet" />} />;
}
