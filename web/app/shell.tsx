import { onlineManager } from "@tanstack/react-query";
import { useViewerList } from "fanline/react";
import { type ReactNode, useSyncExternalStore } from "react";
import { Suggestions, Topics } from "./accounts/suggestions";
import { nameOf } from "./format";
import { Composer } from "./posts/composer";
import { pathTo, useRoute } from "./router";
import { useSession, useViewerLabel } from "./session";
import { Avatar } from "./ui/avatar";
import { Icon, type IconName, Logo } from "./ui/icon";
import { useOverlay } from "./ui/overlay";

const ASIDE_SUGGESTIONS = 4;

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const online = useSyncExternalStore(onlineManager.subscribe, () => onlineManager.isOnline());
  const exploring = useRoute().parts[0] === "explore";
  return (
    <div className="shell">
      <button type="button" className="skip button primary" onClick={() => document.querySelector("h1")?.focus()}>
        Skip to content
      </button>
      <Sidebar />
      <main>
        {children}
        <div role="status">
          {!online && (
            <p className="offline">
              <Icon name="offline" /> You’re offline. Showing what has already loaded.
            </p>
          )}
        </div>
      </main>
      <aside aria-label="Discover">
        {!exploring && (
          <>
            <section className="card">
              <h2>Who to follow</h2>
              <Suggestions most={ASIDE_SUGGESTIONS} />
            </section>
            <section className="card">
              <h2>Topics</h2>
              <Topics />
            </section>
          </>
        )}
        <footer>
          The sample accounts and their posts are generated. <a href="/docs">API reference</a> ·{" "}
          <a href="/console">Console</a>
        </footer>
      </aside>
    </div>
  );
}

function Sidebar(): ReactNode {
  const { viewerId, signOut } = useSession();
  const { open, close, notify } = useOverlay();
  const [section = "", id] = useRoute().parts;
  const viewer = useViewerLabel();
  const requests = useViewerList("requests");

  function onPosted(): void {
    close();
    notify({ text: "Posted." });
  }

  const link = (icon: IconName, label: string, href: string, current: boolean, badge?: ReactNode): ReactNode => (
    <a href={href} aria-current={current ? "page" : undefined} onClick={() => location.hash === href && scrollTo(0, 0)}>
      <Icon name={icon} />
      <span className="label">{label}</span>
      {badge}
    </a>
  );
  const waiting = requests.items.length > 0 && (
    <span className="count">{`${requests.items.length}${requests.hasMore ? "+" : ""}`}</span>
  );

  return (
    <header className="sidebar">
      <Logo />
      <nav aria-label="Main">
        {link("home", "Home", pathTo(), section === "" || section === "top")}
        {link("compass", "Explore", pathTo("explore"), section === "explore")}
        {link("requests", "Requests", pathTo("requests"), section === "requests", waiting)}
        {link("person", "Profile", pathTo("accounts", viewerId), section === "accounts" && id === viewerId)}
        {link("settings", "Settings", pathTo("settings"), section === "settings")}
      </nav>
      <button
        type="button"
        className="button primary new-post"
        onClick={() => open("New post", <Composer onPosted={onPosted} />)}
      >
        <Icon name="edit" />
        <span className="label">New post</span>
      </button>
      <button type="button" className="switcher" onClick={signOut}>
        <Avatar account={viewer} />
        <span className="label names">
          <bdi>{nameOf(viewer)}</bdi>
          <span className="muted">Switch account</span>
        </span>
      </button>
    </header>
  );
}
