import { useInfiniteQuery, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Answer } from "fanline/client";
import { type FormEvent, type ReactNode, useCallback } from "react";
import { counted } from "../../app/format";
import { pathTo, useRoute } from "../../app/router";
import { Empty } from "../../app/ui/states";
import { whole } from "../format";
import { InspectedPost, PATHS, PathBadge } from "../inspected-post";
import { Awaiting, Figure, fieldsOf, Heading } from "../parts";
import { useServer } from "../session";

interface Viewer {
  tenant: string;
  account: string;
}

const TIMELINES: Record<Answer<"inspectFeed">["timeline"]["state"], [label: string, note?: string]> = {
  current: ["Current"],
  outdated: ["Outdated", "the next read rebuilds it"],
  missing: ["None", "the next read builds it"],
  unreachable: ["Unknown", "Redis is out of reach"],
  unused: ["Not used", "there is no Redis"],
};

export function Inspector(): ReactNode {
  const [, tenant = "default", account = "", post = ""] = useRoute().parts;
  const queries = useQueryClient();

  function inspect(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const { tenant = "", account = "", post = "" } = fieldsOf(event.currentTarget);
    location.hash = pathTo("inspector", tenant, account, post.trim());
    void queries.resetQueries({ queryKey: ["inspect"] });
  }

  return (
    <>
      <Heading
        title="Inspector"
        about="How each post reaches a viewer’s home feed, and why one doesn’t. Looking changes nothing."
      />
      <form className="card padded lookup" onSubmit={inspect}>
        <Field name="account" label="Viewer" value={account} placeholder="An account’s id" required />
        <Field name="tenant" label="Tenant" value={tenant} required />
        <Field name="post" label="Post (optional)" value={post} placeholder="A post’s id" />
        <button type="submit" className="button primary">
          Inspect
        </button>
      </form>
      {account && post && <Verdict tenant={tenant} account={account} post={post} />}
      {account ? (
        <Feed tenant={tenant} account={account} />
      ) : (
        <div className="card">
          <Empty icon="compass" title="Choose a viewer">
            <p>Name an account to see its home feed from the inside. Add a post’s id to ask why it is missing.</p>
          </Empty>
        </div>
      )}
    </>
  );
}

function Field({
  label,
  value,
  ...input
}: {
  name: string;
  label: string;
  value: string;
  placeholder?: string;
  required?: true;
}): ReactNode {
  // Going back in the history puts its values in the form, without taking the focus away as a new element would.
  const show = useCallback(
    (element: HTMLInputElement | null) => {
      if (element) element.value = value;
    },
    [value],
  );
  return (
    <label className="field">
      {label}
      <input {...input} ref={show} className="input" autoComplete="off" autoCapitalize="none" spellCheck={false} />
    </label>
  );
}

function Verdict({ tenant, account, post }: Viewer & { post: string }): ReactNode {
  const server = useServer();
  const { data, error } = useQuery({
    queryKey: ["inspect", tenant, account, post],
    queryFn: ({ signal }) => server.tenant(tenant).admin.inspectPost(account, post, { signal }),
  });
  return (
    <section className="card" aria-label="The post" aria-live="polite">
      <div className="card-head">
        <h2>{data ? `This post is ${data.leftOut ? "not " : ""}in the feed` : error ? "The post" : "Looking…"}</h2>
        {error && <p className="error">{error.message}</p>}
      </div>
      <ul className="rows">{data && <InspectedPost item={data} />}</ul>
    </section>
  );
}

function Feed({ tenant, account }: Viewer): ReactNode {
  const server = useServer();
  const query = useInfiniteQuery({
    queryKey: ["inspect", tenant, account],
    queryFn: ({ pageParam: cursor, signal }) =>
      server.tenant(tenant).admin.inspectFeed(account, { cursor }, { signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    gcTime: 0,
  });
  const first = query.data?.pages[0];
  if (!query.data || !first) return <Awaiting query={query} />;
  const items = query.data.pages.flatMap((page) => page.items);
  const [state, note = counted(first.timeline.length, "id")] = TIMELINES[first.timeline.state];

  return (
    <div className="inspection">
      <aside className="stack" aria-label="Summary">
        <dl className="card figures">
          <Figure label="Timeline" value={state} note={note} />
          <Figure label="Follows" value={whole(first.following)} note={counted(first.pulledSources, "pulled source")} />
        </dl>
        <dl className="card padded paths">
          {(Object.keys(PATHS) as (keyof typeof PATHS)[]).map((path) => (
            <div key={path}>
              <dt>
                <PathBadge path={path} /> {items.filter((item) => item.path === path).length}
              </dt>
              <dd className="muted small">{PATHS[path].meaning}</dd>
            </div>
          ))}
        </dl>
      </aside>
      <section className="card" aria-label="Home feed">
        <div className="card-head">
          <h2>Home feed</h2>
          <p className="muted">
            {whole(items.length)} found · {whole(items.filter(({ leftOut }) => leftOut).length)} left out
          </p>
        </div>
        {items.length === 0 && (
          <Empty icon="home" title="Nothing in this feed">
            <p>Neither this account nor any that it follows has posted.</p>
          </Empty>
        )}
        <ol className="rows">
          {items.map((item) => (
            <InspectedPost key={item.id} item={item} />
          ))}
        </ol>
        {query.hasNextPage && (
          <div className="more">
            {query.error && (
              <p className="error" role="alert">
                {query.error.message}
              </p>
            )}
            <button type="button" className="button" onClick={() => query.fetchNextPage({ cancelRefetch: false })}>
              {query.isFetchingNextPage ? "Loading…" : "Show older"}
            </button>
          </div>
        )}
      </section>
    </div>
  );
}
