import type { Post } from "fanline/client";
import type { ReactNode } from "react";
import { Icon } from "../ui/icon";

const TITLES = new Map([
  ["campaign.milestone", "Milestone"],
  ["campaign.progress", "Progress"],
]);

/** A typed post, drawn from its `data`. Only the server key can set a custom type, so users can't forge one. */
export function CampaignEvent({ post: { type, data } }: { post: Post }): ReactNode {
  const title = TITLES.get(type);
  const { planted, goal } = data;
  if (!title || typeof planted !== "number" || typeof goal !== "number") return null;
  return (
    <div className="event">
      <p>
        <span className="kind">
          <Icon name="flag" /> {title}
        </span>
        <span>
          <strong>{planted.toLocaleString("en")}</strong> of {goal.toLocaleString("en")} trees
        </span>
      </p>
      <progress value={planted} max={goal} aria-label="Trees planted" />
    </div>
  );
}
