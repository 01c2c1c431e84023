import type { CSSProperties, ReactNode } from "react";
import { nameOf } from "../format";
import { Icon } from "./icon";

/** Gives an element the account's own colour, as `--hue`. */
export function tintOf(accountId: string): CSSProperties {
  const hue = [...accountId].reduce((sum, character) => (sum * 31 + (character.codePointAt(0) ?? 0)) % 359, 7);
  return { "--hue": hue } as CSSProperties;
}

export function Avatar({ account }: { account: { id: string; name: string | null; kind?: string } }): ReactNode {
  const initials = nameOf(account).match(/(?<![\p{L}\p{N}])[\p{L}\p{N}]/gu) ?? [];
  const emblem = account.kind === "topic" ? "#" : account.kind === "campaign" && <Icon name="flag" />;
  return (
    <span className={emblem ? "avatar square" : "avatar"} style={tintOf(account.id)} aria-hidden="true">
      {emblem || initials.slice(0, 2).join("").toUpperCase()}
    </span>
  );
}
