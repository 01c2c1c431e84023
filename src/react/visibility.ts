import { useSyncExternalStore } from "react";

function onVisibilityChange(listener: () => void): () => void {
  globalThis.document?.addEventListener("visibilitychange", listener);
  return () => globalThis.document?.removeEventListener("visibilitychange", listener);
}

export function usePageVisible(): boolean {
  return useSyncExternalStore(
    onVisibilityChange,
    () => globalThis.document?.visibilityState !== "hidden",
    () => false,
  );
}
