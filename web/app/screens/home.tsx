import { type CatchUp, type Feed, isDraft, useCatchUp, useFeed, useNewPosts } from "fanline/react";
import type { ReactNode } from "react";
import { Suggestions } from "../accounts/suggestions";
import { counted } from "../format";
import { Composer } from "../posts/composer";
import { PostCard } from "../posts/post-card";
import { pathTo } from "../router";
import { Icon } from "../ui/icon";
import { Screen, Tabs } from "../ui/screen";
import { Empty, Loading } from "../ui/states";
import { VirtualList } from "../ui/virtual-list";

const PAGE_POSTS = 30;
const NEWCOMER_SUGGESTIONS = 6;

export function Home({ order }: { order: "latest" | "top" }): ReactNode {
  const feed = useFeed({ order, limit: PAGE_POSTS, explain: order === "top" || undefined });
  const tabs = [
    { label: "Latest", href: pathTo(), current: order === "latest" },
    { label: "Top", href: pathTo("top"), current: order === "top" },
  ];
  const bar = (
    <>
      <NewPostsButton feed={feed} />
      <Tabs label="Order" className="segments" tabs={tabs} />
    </>
  );
  return (
    <Screen title="Home" bar={bar}>
      <Composer />
      {order === "top" && feed.degraded && (
        <p className="banner">
          <Icon name="info" /> Ranking may be unavailable, in which case these are newest first.
        </p>
      )}
      {order === "latest" ? <Latest feed={feed} /> : <Posts feed={feed} />}
    </Screen>
  );
}

/** Nothing in the feed moves until this is pressed. */
function NewPostsButton({ feed }: { feed: Feed }): ReactNode {
  const { count, capped, status } = useNewPosts(feed);

  function show(): void {
    scrollTo(0, 0);
    document.querySelector("h1")?.focus();
    void feed.refresh();
  }

  return (
    <div className="new-posts" role="status" data-stream={status}>
      {count > 0 || feed.outdated ? (
        <button type="button" className="button primary" onClick={show}>
          <Icon name="up" /> {count > 0 ? counted(count, "new post", capped) : "Update feed"}
        </button>
      ) : (
        status === "offline" && <span className="badge">Reconnecting…</span>
      )}
    </div>
  );
}

function Latest({ feed }: { feed: Feed }): ReactNode {
  const away = useCatchUp(feed);
  if (away.isLoading) return <Loading />;
  const { count, readUpTo } = away;
  const firstRead =
    count > 0 && readUpTo ? feed.items.findIndex((post) => !isDraft(post) && BigInt(post.id) <= BigInt(readUpTo)) : -1;
  return (
    <>
      {count > 0 && <Away {...away} />}
      <Posts feed={feed} firstRead={firstRead} />
    </>
  );
}

function Away({ count, accounts, capped }: CatchUp): ReactNode {
  return (
    <p className="banner">
      <Icon name="clock" />
      <span>
        <strong>While you were away</strong> {counted(count, "post", capped)} from {counted(accounts, "account")}
      </span>
    </p>
  );
}

function Posts({ feed, firstRead }: { feed: Feed; firstRead?: number }): ReactNode {
  const empty = (
    <>
      <Empty icon="spark" title="Your feed starts here">
        <p>Follow a few accounts, and their posts will appear.</p>
      </Empty>
      <Suggestions most={NEWCOMER_SUGGESTIONS} />
    </>
  );
  const end = (
    <Empty icon="check" title="You’re all caught up">
      <p>That was every post in your feed.</p>
    </Empty>
  );
  return (
    <VirtualList list={feed} empty={empty} end={end}>
      {(post, index) => (
        <>
          {index === firstRead && (
            <p className="divider">
              <Icon name="check" /> You’re all caught up
            </p>
          )}
          <PostCard item={post} place="home" />
        </>
      )}
    </VirtualList>
  );
}
