import type { Post } from "fanline/client";
import { useAccounts } from "fanline/react";
import type { ReactNode } from "react";
import { nameOf } from "../format";
import { useSession } from "../session";
import { Failure } from "../ui/states";

export const RECOMMENDATIONS = {
  "liked-by-following": "Liked by accounts that you follow",
  popular: "Popular in this community",
};

const SIGNALS: Record<string, string> = {
  recency: "Posted recently",
  age: "Its age",
  position: "Newer posts before it",
  engagement: "Likes, replies and reposts",
  engagementRate: "Responses per view",
  momentum: "Recent responses",
  silence: "Time since a response",
  unread: "New since you were active",
  revived: "Revived while you were away",
  passedOver: "You’ve been active since",
  habit: "An age that you respond to",
  affinity: "You engage with its author",
  hides: "You hid its author’s posts",
  company: "Familiar accounts responded",
  crowding: "More by the same author",
  type: "Your taste in types of post",
  media: "Your taste in media",
  topic: "Like your recent choices",
  interest: "Matches your interests",
};

export function Why({ item }: { item: Post }): ReactNode {
  return (
    <div className="stack">
      {item.reason ? <p>{RECOMMENDATIONS[item.reason]}, so it is suggested to you.</p> : <Sources item={item} />}
      {item.explain ? <Score {...item.explain} /> : <p className="muted">Its place is by time alone: newest first.</p>}
    </div>
  );
}

function Sources({ item }: { item: Post }): ReactNode {
  const { viewerId } = useSession();
  const sources = useAccounts([item.author.id, ...item.to]);
  const verb = item.repostOf ? "reposted" : "posted";
  if (item.author.id === viewerId) return <p>You {verb} it.</p>;
  if (sources.error) return <Failure error={sources.error} retry={sources.refresh} />;
  if (sources.isLoading) return <p className="muted">Looking it up…</p>;
  const source = sources.items.find(({ id, viewer }) => id === viewerId || viewer.following === "active");
  if (!source) return <p>You followed its source when this feed was loaded.</p>;
  if (source.id === viewerId) return <p>It was posted to you.</p>;
  return (
    <p>
      You follow <strong>{nameOf(source)}</strong>,{" "}
      {source.id === item.author.id ? `who ${verb} it` : `where it was ${verb}`}.
    </p>
  );
}

function Score({ score, parts }: NonNullable<Post["explain"]>): ReactNode {
  const shown = Object.entries(parts)
    .filter(([, part]) => Math.abs(part) >= 0.005)
    .sort(([, a], [, b]) => b - a);
  const largest = Math.max(...shown.map(([, part]) => Math.abs(part)));
  return (
    <>
      <p className="muted">Its place comes from a score of {score.toFixed(2)}, the sum of these signals:</p>
      <dl className="score">
        {shown.map(([name, part]) => (
          <div key={name}>
            <dt>{SIGNALS[name] ?? name.replace(/[A-Z]/g, " $&").toLowerCase()}</dt>
            <dd>
              <span
                className={part < 0 ? "part against" : "part"}
                style={{ width: `${(55 * Math.abs(part)) / largest}%` }}
              />
              {part > 0 ? "+" : "−"}
              {Math.abs(part).toFixed(2)}
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}
