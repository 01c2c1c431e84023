/** The accounts that a failed row may have been meant to make private. Their other rows must not be made public. */
import { RECORDS } from "../contract/records.js";
import type { Row } from "./rows.js";

export interface Doubt {
  id: string;
  /** The row has a `private` that is not false. Otherwise, it only has something that could have been one. */
  stated: boolean;
}

export function doubtsIn({ record, text = "", kind }: Row): Doubt[] {
  const doubts = record === undefined ? doubtsInText(text, kind) : doubtsInRecord(record);
  return doubts.filter(({ id }) => typeof id === "string" && !id.includes("\0"));
}

function doubtsInRecord(record: unknown): Doubt[] {
  const { record: kind, id, private: given = false, ...others } = Object(record);
  const hasStrangers = Object.keys(others).some((field) => !Object.hasOwn(RECORDS.account.properties, field));
  return kind === "account" && (given !== false || hasStrangers) ? [{ id, stated: given !== false }] : [];
}

/** Broken JSON doesn't show which fields are the account's own and which its data's, so every one of a name counts. */
function doubtsInText(text: string, kind: string | undefined): Doubt[] {
  const kinds = valuesOf("record", text);
  const privacies = valuesOf("private", text);
  const stated = privacies.some((value) => value !== "false");
  const isAccount = kinds.includes("account") || (kind === "account" && kinds.length === 0);
  return isAccount && (stated || privacies.length === 0) ? valuesOf("id", text).map((id) => ({ id, stated })) : [];
}

/** A string is unescaped, and any other value is its first word. */
function valuesOf(field: string, text: string): string[] {
  const values = new RegExp(
    String.raw`"${field}"\s*:\s*("(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4}){0,1000}"|\w*)`,
    "g",
  );
  return Array.from(text.matchAll(values), ([, value = ""]) => (value.startsWith('"') ? JSON.parse(value) : value));
}
