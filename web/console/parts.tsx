import { type ReactNode, useEffect } from "react";
import { Failure } from "../app/ui/states";

export function Heading({ title, about, children }: { title: string; about: string; children?: ReactNode }): ReactNode {
  useEffect(() => {
    document.title = `${title} · Fanline console`;
  }, [title]);
  return (
    <div className="heading">
      <div>
        <h1>{title}</h1>
        <p className="muted">{about}</p>
      </div>
      {children}
    </div>
  );
}

export function Figure({ label, value, note }: { label: string; value: string; note?: ReactNode }): ReactNode {
  return (
    <div className="figure">
      <dt>{label}</dt>
      <dd className="value">{value}</dd>
      {note && <dd className="muted">{note}</dd>}
    </div>
  );
}

/** What stands in for a query's data until there is some. */
export function Awaiting({ query }: { query: { error: Error | null; refetch(): unknown } }): ReactNode {
  return query.error ? (
    <div className="card">
      <Failure error={query.error} retry={query.refetch} />
    </div>
  ) : (
    <div className="card placeholder" role="status">
      <span className="visually-hidden">Loading</span>
    </div>
  );
}

export function fieldsOf(form: HTMLFormElement): Record<string, string> {
  return Object.fromEntries(new FormData(form)) as Record<string, string>;
}
