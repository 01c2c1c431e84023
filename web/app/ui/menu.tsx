import { type ReactNode, useId, useState } from "react";
import { Icon, type IconName } from "./icon";

/** A native popover, which brings Escape, a click outside and the order of focus. Its items exist only while it is open. */
export function Menu({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const id = useId();
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="icon-button more" aria-label={label} popoverTarget={id}>
        <Icon name="more" />
      </button>
      <div id={id} className="menu" popover="auto" onBeforeToggle={(event) => setOpen(event.newState === "open")}>
        {open && children}
      </div>
    </>
  );
}

interface MenuItemProps {
  icon: IconName;
  danger?: boolean;
  onSelect(): void;
  children: ReactNode;
}

export function MenuItem({ icon, danger, onSelect, children }: MenuItemProps): ReactNode {
  return (
    <button
      type="button"
      className={danger ? "danger" : undefined}
      onClick={({ currentTarget }) => {
        currentTarget.closest<HTMLElement>("[popover]")?.hidePopover();
        onSelect();
      }}
    >
      <Icon name={icon} />
      <span>{children}</span>
    </button>
  );
}
