/**
 * A media URL is its poster's choice, and loading it tells that host who is reading. So only the demo's own pictures
 * load unasked. Other HTTPS media waits for a click, and plain HTTP, which the page's policy refuses, is a link.
 */
import type { Media } from "fanline/client";
import { type ReactNode, useState } from "react";
import { Icon } from "../ui/icon";

/** Whatever port the demo had when the post was written, it serves these itself. */
const SAMPLE_PATH = /^\/demo\/media\/\d+\.svg$/;

export function MediaGrid({ media }: { media: Media[] }): ReactNode {
  const distinct = new Map(media.map((item) => [item.url, item]));
  if (distinct.size === 0) return null;
  return (
    <div className="media">
      {[...distinct.values()].map((item) => (
        <MediaItem key={item.url} {...item} />
      ))}
    </div>
  );
}

function MediaItem({ url, type = "image", alt }: Media): ReactNode {
  const [state, setState] = useState<"waiting" | "allowed" | "failed">("waiting");
  const address = URL.parse(url);
  if (!address) return null;
  const sample = SAMPLE_PATH.test(address.pathname);
  const kind = type.split("/")[0];
  const onError = (): void => setState("failed");

  if (state === "failed" || !(sample || (address.protocol === "https:" && (kind === "image" || kind === "video")))) {
    return (
      <a className="placeholder" href={address.href} target="_blank" rel="noreferrer">
        <Icon name="link" /> Open at {address.host} <span className="muted">{alt}</span>
      </a>
    );
  }
  if (!sample && state === "waiting") {
    return (
      <button type="button" className="placeholder" onClick={() => setState("allowed")}>
        <Icon name="image" /> Load {kind} from {address.host} <span className="muted">{alt}</span>
      </button>
    );
  }
  const src = sample ? address.pathname : address.href;
  if (kind === "video") return <video src={src} aria-label={alt} controls muted onError={onError} />;
  return <img src={src} alt={alt ?? "Attached picture"} onError={onError} />;
}
