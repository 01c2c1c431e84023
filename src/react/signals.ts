import { useEffect, useState } from "react";
import type { Signal } from "../client/index.js";
import { useFanline } from "./provider.js";
import { usePageVisible } from "./visibility.js";

const DWELL_MS = 1000;
/** A post that only peeks over the edge of the screen has not been seen. */
const SCREEN_MARGIN = "-10% 0px";

/** Gives a function that reports a click on a post, or a visit to a profile. */
export function useSignal(): (signal: Signal) => void {
  return useFanline().signals.add;
}

/** Gives a ref for a post's element. The post counts as seen after a second on the screen. Null reports nothing. */
export function useImpression(postId: string | null): (element: Element | null) => void {
  const report = useSignal();
  const visible = usePageVisible();
  const [element, setElement] = useState<Element | null>(null);

  useEffect(() => {
    if (!element || !postId || !visible) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const observer = new IntersectionObserver(
      (entries) => {
        clearTimeout(timer);
        if (!entries.at(-1)?.isIntersecting) return;
        timer = setTimeout(() => {
          observer.disconnect();
          report({ kind: "impression", post: postId });
        }, DWELL_MS);
      },
      { rootMargin: SCREEN_MARGIN },
    );
    observer.observe(element);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, [element, postId, visible, report]);

  return setElement;
}
