import type { Answer } from "fanline/client";
import type { ReactNode } from "react";
import { nameOf } from "../app/format";
import { Icon } from "../app/ui/icon";
import { Time } from "../app/ui/time";

type Inspected = Answer<"inspectPost">;

export const PATHS: Record<NonNullable<Inspected["path"]>, { label: string; meaning: string }> = {
  pushed: { label: "Pushed", meaning: "Fan-out wrote it to the timeline." },
  rebuilt: { label: "Rebuilt", meaning: "It came from SQL when the timeline was built." },
  pulled: { label: "Pulled", meaning: "It is merged in from its source’s own list." },
  undelivered: { label: "Not yet delivered", meaning: "It is merged in from the log, ahead of fan-out." },
  sql: { label: "SQL", meaning: "No timeline covers it, so PostgreSQL is asked." },
};

const REASONS: Record<NonNullable<Inspected["leftOut"]>, string> = {
  missing: "This tenant has no such post.",
  deleted: "It has been deleted, or the post that it depends on has.",
  erased: "Its author has been erased, or the original’s has.",
  blocked: "There is a block between the viewer and its author, or the original’s.",
  private: "It, or its original, has a private source that the viewer doesn’t follow.",
  reply: "Replies are not in home feeds.",
  "not-followed": "The viewer follows none of its sources.",
  muted: "The viewer has muted its source, or the original’s author.",
  hidden: "The viewer has hidden it, or its original.",
  collapsed: "A newer repost of the same post is shown in its place.",
};

export function PathBadge({ path }: { path: keyof typeof PATHS }): ReactNode {
  return <span className={`badge path ${path}`}>{PATHS[path].label}</span>;
}

export function InspectedPost({ item: { id, path, leftOut, post, original } }: { item: Inspected }): ReactNode {
  const text = (original ?? post)?.text;
  return (
    <li className={leftOut ? "left-out" : undefined}>
      <div className="what">
        {post && (
          <p className="byline">
            <strong>
              <bdi>{nameOf(post.author)}</bdi>
            </strong>{" "}
            <span className="muted small">
              {original && (
                <>
                  reposted <bdi>{nameOf(original.author)}</bdi> ·{" "}
                </>
              )}
              {!original && post.type !== "post" && `${post.type} · `}
              <Time at={post.createdAt} />
            </span>
          </p>
        )}
        {text && (
          <p className="excerpt" dir="auto">
            {text}
          </p>
        )}
        {leftOut && (
          <p className="reason">
            <Icon name="hide" />
            <span>
              <strong>Left out.</strong> {REASONS[leftOut]}
            </span>
          </p>
        )}
        <code className="muted">{id}</code>
      </div>
      {path && <PathBadge path={path} />}
    </li>
  );
}
