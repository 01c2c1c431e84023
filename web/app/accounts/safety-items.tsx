import type { Author } from "fanline/client";
import { useAccount, useBlock, useMute } from "fanline/react";
import type { ReactNode } from "react";
import { nameOf } from "../format";
import { MenuItem } from "../ui/menu";
import { Confirm, useOverlay } from "../ui/overlay";

/** A menu's items for muting and blocking. */
export function SafetyItems({ account }: { account: Author }): ReactNode {
  const { open, report } = useOverlay();
  const mute = useMute().mutateAsync;
  const block = useBlock().mutateAsync;
  const { id } = account;
  // A post's author says nothing of the viewer's relation to it.
  const { muting = false, blocking = false } = useAccount(id).data?.viewer ?? {};
  const name = nameOf(account);

  function toggleMute(): void {
    const undo = (): Promise<void> => mute({ id, active: muting });
    report(mute({ id, active: !muting }), { text: `${muting ? "Unmuted" : "Muted"} ${name}.`, undo });
  }

  function toggleBlock(): void {
    const save = (): void =>
      report(block({ id, active: !blocking }), { text: `${blocking ? "Unblocked" : "Blocked"} ${name}.` });
    if (blocking) save();
    else {
      open(
        `Block ${name}?`,
        <Confirm action="Block" onConfirm={save}>
          Neither of you will see the other’s posts, and any follow between you ends.
        </Confirm>,
      );
    }
  }

  return (
    <>
      <MenuItem icon="mute" onSelect={toggleMute}>
        {muting ? "Unmute" : "Mute"} {name}
      </MenuItem>
      <MenuItem icon="block" danger onSelect={toggleBlock}>
        {blocking ? "Unblock" : "Block"} {name}
      </MenuItem>
    </>
  );
}
