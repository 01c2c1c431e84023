/** The accounts that a failed row may have been meant to make private. Their other rows must not be made public. */
import { RECORDS } from "../contract/records.js";
import { Exact, Id } from "../contract/schemas.js";
import { checker } from "../contract/validate.js";
import type { Row } from "./rows.js";
import { truthOf } from "./truth.js";

export interface Doubt {
  id: string;
  /** The row has a `private` that is not false, and is surely this account's. Otherwise, it only may have had one. */
  stated: boolean;
}

const checkId = checker(Exact({ id: Id }), "the account");

export function doubtsIn({ record, text = "", kind }: Row): Doubt[] {
  const doubts = record === undefined ? doubtsInText(text, kind) : doubtsInRecord(record);
  return doubts.filter(({ id }) => isId(id));
}

function doubtsInRecord(record: unknown): Doubt[] {
  const { record: kind, id, private: given, ...others } = Object(record);
  const hasStrangers = Object.keys(others).some((field) => !Object.hasOwn(RECORDS.account.properties, field));
  const stated = !meansNo(given ?? false);
  // Another table may give the same id as text.
  const name = typeof id === "number" ? String(id) : id;
  return kind === "account" && (stated || hasStrangers) ? [{ id: name, stated }] : [];
}

/** Broken JSON doesn't show which fields are the account's own and which its data's, so every one of a name counts. */
function doubtsInText(text: string, kind: string | undefined): Doubt[] {
  const kinds = valuesOf("record", text);
  const privacies = valuesOf("private", text);
  const isAccount = kinds.includes("account") || (kind === "account" && kinds.length === 0);
  if (!isAccount || (privacies.length > 0 && privacies.every(meansNo))) return [];
  const ids = valuesOf("id", text);
  return ids.map((id) => ({ id, stated: privacies.length > 0 && ids.length === 1 }));
}

function meansNo(value: unknown): boolean {
  return typeof value !== "object" && truthOf(String(value)) === false;
}

function isId(id: unknown): boolean {
  try {
    return Boolean(checkId({ id }));
  } catch {
    return false;
  }
}

/** A string is unescaped, and any other value is its first word. */
function valuesOf(field: string, text: string): string[] {
  const values = new RegExp(
    String.raw`"${field}"\s*:\s*("(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4}){0,1000}"|\w*)`,
    "g",
  );
  return Array.from(text.matchAll(values), ([, value = ""]) => (value.startsWith('"') ? JSON.parse(value) : value));
}
