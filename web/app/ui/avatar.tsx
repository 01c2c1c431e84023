import type { CSSProperties, ReactNode } from "react";
import { nameOf } from "../format";
import { Icon } from "./icon";

/** Gives an element the account's own colour, as `--hue`. */
export function tintOf(accountId: string): CSSProperties {
  const hue = [...accountId].reduce((sum, character) => (sum * 115 + (character.codePointAt(0) ?? 0)) % 359, 7);
  return { "--hue": hue } as CSSProperties;
}

export function Avatar({ account }: { account: { id: string; name: string | null; kind?: string } }): ReactNode {
  const letters = nameOf(account).match(/(?<![\p{L}\p{N}])[\p{L}\p{N}]/gu) ?? [];
  const isTopic = account.kind === "topic";
  const isCampaign = account.kind === "campaign";
  const initials = isTopic ? "#" : letters.slice(0, 2).join("").toUpperCase();
  return (
    <span
      className={isTopic || isCampaign ? "avatar square" : "avatar"}
      style={tintOf(account.id)}
      data-initials={isCampaign ? undefined : initials}
      aria-hidden="true"
    >
      {isCampaign && <Icon name="flag" />}
    </span>
  );
}
