import type { Post } from "fanline/client";
import { useEditPost } from "fanline/react";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { submitOnCommandEnter } from "../ui/keyboard";
import { useOverlay } from "../ui/overlay";

export function Editor({ post }: { post: Post }): ReactNode {
  const { close } = useOverlay();
  const edit = useEditPost();
  const [text, setText] = useState(post.text);

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    edit.mutate({ id: post.id, text: text.trim() }, { onSuccess: close });
  }

  return (
    <form className="stack" onSubmit={submit}>
      <textarea
        className="input"
        aria-label="Text"
        dir="auto"
        rows={5}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={submitOnCommandEnter}
      />
      {edit.error && (
        <p className="error" role="alert">
          Not saved. {edit.error.message}
        </p>
      )}
      <div className="buttons">
        <button type="submit" className="button primary" disabled={edit.isPending || text === post.text}>
          Save
        </button>
      </div>
    </form>
  );
}
