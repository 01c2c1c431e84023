import type { KeyboardEvent } from "react";

/** Presses the form's button, so that it does nothing while that is disabled. */
export function submitOnCommandEnter({
  key,
  metaKey,
  ctrlKey,
  currentTarget,
}: KeyboardEvent<HTMLTextAreaElement>): void {
  if (key === "Enter" && (metaKey || ctrlKey)) currentTarget.form?.querySelector<HTMLElement>("[type=submit]")?.click();
}
