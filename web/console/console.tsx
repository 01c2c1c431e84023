import { QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { pathTo, useRoute } from "../app/router";
import { applyTheme, storedTheme, THEMES, type Theme } from "../app/theme";
import { Logo } from "../app/ui/icon";
import { useMetrics } from "./metrics";
import { Inspector } from "./screens/inspector";
import { Jobs } from "./screens/jobs";
import { Overview } from "./screens/overview";
import { SignIn } from "./screens/sign-in";
import { Threshold } from "./screens/threshold";
import { clientWith, isRefusal, KEY_ITEM, ServerContext } from "./session";

const SCREENS = [
  { path: "", label: "Overview", Screen: Overview },
  { path: "threshold", label: "Threshold", Screen: Threshold },
  { path: "jobs", label: "Jobs", Screen: Jobs },
  { path: "inspector", label: "Inspector", Screen: Inspector },
] as const;

export function Console(): ReactNode {
  const [key, setKey] = useState(() => sessionStorage.getItem(KEY_ITEM));
  const [notice, setNotice] = useState<string>();

  function signIn(given: string): void {
    sessionStorage.setItem(KEY_ITEM, given);
    setKey(given);
  }
  function signOut(why?: string): void {
    sessionStorage.removeItem(KEY_ITEM);
    setKey(null);
    setNotice(why);
  }
  return key ? <Session serverKey={key} signOut={signOut} /> : <SignIn notice={notice} onKey={signIn} />;
}

/** All that was loaded with a key goes with it. */
function Session({ serverKey, signOut }: { serverKey: string; signOut(why?: string): void }): ReactNode {
  const [server] = useState(() => clientWith(serverKey));
  const [queries] = useState(
    () =>
      new QueryClient({
        queryCache: new QueryCache({
          onError: (error) => isRefusal(error) && signOut("The server no longer takes that key."),
        }),
        // The server may be on this machine, so being offline is no reason not to ask.
        defaultOptions: {
          queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false },
          mutations: { networkMode: "always" },
        },
      }),
  );
  return (
    <ServerContext value={server}>
      <QueryClientProvider client={queries}>
        <Frame signOut={() => signOut()} />
      </QueryClientProvider>
    </ServerContext>
  );
}

function Frame({ signOut }: { signOut(): void }): ReactNode {
  const [section] = useRoute().parts;
  const current = SCREENS.find(({ path }) => path === section) ?? SCREENS[0];
  const dead = useMetrics().data?.latest.value("fanline_dead_letters");
  return (
    <>
      <header className="bar">
        <Logo />
        <nav className="tabs" aria-label="Console">
          {SCREENS.map(({ path, label }) => (
            <a key={path} href={pathTo(path)} aria-current={path === current.path ? "page" : undefined}>
              {label}
              {path === "jobs" && dead ? <span className="badge bad">{dead}</span> : null}
            </a>
          ))}
        </nav>
        <div className="tools">
          <select
            className="chip"
            aria-label="Theme"
            defaultValue={storedTheme()}
            onChange={({ target }) => applyTheme(target.value as Theme)}
          >
            {THEMES.map((theme) => (
              <option key={theme} value={theme}>{`Theme: ${theme}`}</option>
            ))}
          </select>
          <button type="button" className="chip" onClick={signOut}>
            Sign out
          </button>
        </div>
      </header>
      <main className="page">
        <current.Screen />
      </main>
      <footer className="muted">
        <a href="/docs">API reference</a>
      </footer>
    </>
  );
}
