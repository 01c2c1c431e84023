/** Routes live after the `#`, so the server needs to know only one page. */
import { useSyncExternalStore } from "react";

export interface Route {
  parts: string[];
  /** Names this entry in the browser's history, so that going back to it can restore the scroll position. */
  entry: string;
}

export function pathTo(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

function currentRoute(): Route {
  if (!history.state?.entry) history.replaceState({ entry: String(Math.random()) }, "");
  const { entry } = history.state;
  try {
    return { entry, parts: location.hash.slice(2).split("/").map(decodeURIComponent) };
  } catch {
    return { entry, parts: ["malformed"] };
  }
}

let route = currentRoute();
history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  route = currentRoute();
  scrollTo(0, 0);
});

function onNavigation(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useRoute(): Route {
  return useSyncExternalStore(onNavigation, () => route);
}
