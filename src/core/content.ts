import type { PostEdit } from "../contract/schemas.js";
import { invalid } from "../contract/validate.js";

/** A repost has no content of its own, and every other post has some. */
export function checkContent({ text = "", media = [], data = {} }: PostEdit, isRepost: boolean): void {
  const hasContent = text.trim() !== "" || media.length > 0 || Object.keys(data).length > 0;
  if (isRepost && hasContent) throw invalid("A repost has no `text`, `media` or `data` of its own.");
  if (!isRepost && !hasContent) throw noContent();
}

export function noContent(): Error {
  return invalid("A post needs `text`, `media` or `data`.");
}
