import { FanlineError } from "fanline/client";
import type { List } from "fanline/react";
import type { ReactNode } from "react";
import { Icon, type IconName } from "./icon";

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <span className="emblem">
        <Icon name={icon} />
      </span>
      <p className="title">{title}</p>
      {children}
    </div>
  );
}

export function Failure({
  error,
  retry,
  label = "Try again",
}: {
  error: Error;
  retry(): void;
  label?: string;
}): ReactNode {
  return (
    <div role="alert">
      <Empty icon="offline" title="That didn’t load">
        <p>{error.message}</p>
        <button type="button" className="button" onClick={() => retry()}>
          {label}
        </button>
      </Empty>
    </div>
  );
}

export function Loading({ rows = 4 }: { rows?: number }): ReactNode {
  return (
    <div role="status">
      <span className="visually-hidden">Loading</span>
      {[...Array(rows).keys()].map((row) => (
        <div key={row} className="skeleton" />
      ))}
    </div>
  );
}

/** What follows a list's items: its failure, its loading, or `empty` or `end`. */
export function ListState({ list, empty, end }: { list: List<unknown>; empty: ReactNode; end?: ReactNode }): ReactNode {
  const { error, items, isFetching, isLoading, hasMore } = list;
  if (error && !isFetching) {
    if (error instanceof FanlineError && error.code === "cursor_expired") {
      const restart = (): void => {
        scrollTo(0, 0);
        void list.refresh();
      };
      return <Failure error={new Error("This ranking has expired.")} retry={restart} label="Rank again" />;
    }
    return <Failure error={error} retry={list.retry} />;
  }
  if (isLoading || hasMore) return <Loading rows={items.length > 0 ? 1 : undefined} />;
  return items.length > 0 ? end : empty;
}
