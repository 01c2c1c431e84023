import { usePublish } from "fanline/react";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { useDirectory } from "../demo";
import { labelOf } from "../format";
import { useViewerLabel } from "../session";
import { Avatar } from "../ui/avatar";
import { Icon } from "../ui/icon";
import { submitOnCommandEnter } from "../ui/keyboard";

interface ComposerProps {
  replyTo?: string;
  /** An open account, such as a topic, that the post also goes to. */
  to?: string;
  onPosted?(): void;
}

export function Composer({ replyTo, to, onPosted }: ComposerProps): ReactNode {
  const viewer = useViewerLabel();
  const topics = useDirectory().data?.topics ?? [];
  const publish = usePublish();
  const [text, setText] = useState("");
  const [topic, setTopic] = useState(to ?? "");
  const [picture, setPicture] = useState<{ url: string; alt: string }>();
  const ready = Boolean(text.trim() || picture?.url) && !publish.isPending;

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const media = picture?.url ? [{ url: picture.url, type: "image", alt: picture.alt || undefined }] : [];
    // The words stay in the box until the server has them.
    publish.mutate(
      { text: text.trim(), media, replyTo, to: topic ? [topic] : undefined },
      {
        onSuccess() {
          setText("");
          setPicture(undefined);
          onPosted?.();
        },
      },
    );
  }

  return (
    <form className="composer" onSubmit={submit}>
      <Avatar account={viewer} />
      <textarea
        aria-label={replyTo ? "Your reply" : "Your post"}
        placeholder={replyTo ? "Write a reply" : to ? `Post to ${labelOf(to)}` : "What’s new?"}
        dir="auto"
        value={text}
        readOnly={publish.isPending}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={submitOnCommandEnter}
      />
      {picture && (
        <div className="picture">
          <label className="field">
            Picture’s address
            <input
              className="input"
              type="url"
              placeholder="https://"
              value={picture.url}
              onChange={({ target }) => setPicture({ ...picture, url: target.value })}
            />
          </label>
          <label className="field">
            What it shows
            <input
              className="input"
              value={picture.alt}
              onChange={({ target }) => setPicture({ ...picture, alt: target.value })}
            />
          </label>
        </div>
      )}
      {publish.error && (
        <p className="error" role="alert">
          Not posted. {publish.error.message}
        </p>
      )}
      <div className="tools">
        <button
          type="button"
          className="icon-button"
          aria-label="Attach a picture"
          aria-pressed={Boolean(picture)}
          onClick={() => setPicture(picture ? undefined : { url: "", alt: "" })}
        >
          <Icon name="image" />
        </button>
        {!replyTo && !to && (
          <select className="chip" aria-label="Topic" value={topic} onChange={({ target }) => setTopic(target.value)}>
            <option value="">No topic</option>
            {topics.map((id) => (
              <option key={id} value={id}>
                {labelOf(id)}
              </option>
            ))}
          </select>
        )}
        <button type="submit" className="button primary" disabled={!ready}>
          {replyTo ? "Reply" : "Post"}
        </button>
      </div>
    </form>
  );
}
