import type { Author } from "fanline/client";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function shortCount(count: number): string {
  return compact.format(count);
}

/** As in "1 new post" and "1,000+ new posts". */
export function counted(count: number, noun: string, capped = false): string {
  return `${count.toLocaleString("en")}${capped ? "+" : ""} ${noun}${count === 1 ? "" : "s"}`;
}

export function nameOf({ id, name }: Pick<Author, "id" | "name">): string {
  return name?.trim() || id;
}

/** `data` is whatever its writer sent. */
export function bioOf({ data }: Author): string {
  return typeof data.bio === "string" ? data.bio : "";
}

/** A topic's id, `topic:cycling`, as a label. */
export function labelOf(accountId: string): string {
  return accountId.startsWith("topic:") ? accountId.replace("topic:", "#") : `@${accountId}`;
}
