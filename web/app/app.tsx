import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { createClient } from "fanline/client";
import { FanlineProvider } from "fanline/react";
import { type ReactNode, useMemo, useState } from "react";
import { fetchToken } from "./demo";
import { pathTo, useRoute } from "./router";
import { Explore } from "./screens/explore";
import { Home } from "./screens/home";
import { Profile } from "./screens/profile";
import { Requests } from "./screens/requests";
import { Settings } from "./screens/settings";
import { SignIn } from "./screens/sign-in";
import { Thread } from "./screens/thread";
import { SessionContext } from "./session";
import { Shell } from "./shell";
import { OverlayProvider } from "./ui/overlay";
import { Screen } from "./ui/screen";
import { Empty } from "./ui/states";

/** Kept for each tab, so that two tabs can be two accounts. */
const STORAGE_KEY = "fanline.account";

const queryClient = new QueryClient();

export function App(): ReactNode {
  const [viewerId, setViewerId] = useState(sessionStorage.getItem(STORAGE_KEY) ?? "");

  function signIn(id: string): void {
    sessionStorage.setItem(STORAGE_KEY, id);
    setViewerId(id);
  }

  function signOut(): void {
    signIn("");
    location.hash = pathTo();
  }

  return (
    <QueryClientProvider client={queryClient}>
      {viewerId ? <SignedIn viewerId={viewerId} signOut={signOut} /> : <SignIn onChoose={signIn} />}
    </QueryClientProvider>
  );
}

function SignedIn({ viewerId, signOut }: { viewerId: string; signOut(): void }): ReactNode {
  const client = useMemo(() => createClient({ url: location.origin, token: () => fetchToken(viewerId) }), [viewerId]);
  const session = useMemo(() => ({ viewerId, signOut }), [viewerId, signOut]);
  const { parts } = useRoute();
  return (
    <FanlineProvider client={client}>
      <SessionContext value={session}>
        <OverlayProvider>
          <Shell>{screenAt(parts)}</Shell>
        </OverlayProvider>
      </SessionContext>
    </FanlineProvider>
  );
}

function screenAt([section, id, tab]: string[]): ReactNode {
  if (!section) return <Home key="latest" order="latest" />;
  if (section === "top") return <Home key="top" order="top" />;
  if (section === "explore") return <Explore />;
  if (section === "requests") return <Requests />;
  if (section === "settings") return <Settings tab={id} />;
  if (section === "accounts" && id) return <Profile key={id} id={id} tab={tab} />;
  if (section === "posts" && id) return <Thread key={id} id={id} tab={tab} />;
  return (
    <Screen title="Not found" back>
      <Empty icon="compass" title="There is no such page" />
    </Screen>
  );
}
