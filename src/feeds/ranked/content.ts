/** What ranking reads in posts. Scores can be read, so it reads only what the viewer may see. */
import type { Caller } from "../../core/caller.js";
import type { PostFacts } from "../../core/facts.js";
import { timeMsOf } from "../../core/positions.js";
import { textIn } from "../../core/present.js";
import { maySee } from "../../core/visibility.js";
import type { Engine } from "../../engine.js";
import type { ActionRow } from "../../postgres/ranking/facts.js";
import { type Action, type Content, contentOf } from "../../ranking/facts.js";
import { loadScene } from "../scene.js";

/** In order, without those on posts that the viewer may not see. Words and verdict come from one scene, so one state. */
export async function visibleActions(
  engine: Engine,
  caller: Pick<Caller, "tenant" | "account">,
  rows: ActionRow[],
): Promise<Action[]> {
  const ids = rows.filter(({ kind }) => kind !== "visit").map(({ subject }) => subject);
  const { viewer, entries } = await loadScene(engine, caller, ids, { withMarks: false });
  let next = 0;
  return rows.flatMap(({ kind, created, subject }): Action | Action[] => {
    const atMs = timeMsOf(created);
    if (kind === "visit") return { kind, atMs, target: Number(subject), post: undefined };
    const entry = entries[next++];
    return maySee(viewer, entry) ? { kind, atMs, target: entry.post.author, post: readContent(entry.post) } : [];
  });
}

export function readContent({ id, author, type, hasMedia, json }: PostFacts): Content {
  return contentOf(timeMsOf(id), author, type, hasMedia, textIn(json));
}
