import { type ReactNode, useEffect, useRef } from "react";
import { pathTo } from "../router";
import { Icon } from "./icon";

interface ScreenProps {
  title: string;
  back?: boolean;
  /** Goes in the bar that stays at the top. */
  bar?: ReactNode;
  children: ReactNode;
}

export function Screen({ title, back, bar, children }: ScreenProps): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  // Keyboards and screen readers start each screen from its heading, as they would a new page.
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  useEffect(() => {
    document.title = `${title} · Fanline`;
  }, [title]);

  function goBack(): void {
    if (history.length > 1) history.back();
    else location.hash = pathTo();
  }

  return (
    <div className="screen">
      <div className="bar">
        {back && (
          <button type="button" className="icon-button" aria-label="Back" onClick={goBack}>
            <Icon name="back" />
          </button>
        )}
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {bar}
      </div>
      {children}
    </div>
  );
}

export interface Tab {
  label: string;
  href: string;
  current: boolean;
}

export function Tabs({
  label,
  tabs,
  className = "tabs",
}: {
  label: string;
  tabs: Tab[];
  className?: string;
}): ReactNode {
  return (
    <nav className={className} aria-label={label}>
      {tabs.map(({ label, href, current }) => (
        <a key={href} href={href} aria-current={current ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
