import { LIMITS } from "../contract/limits.js";
import { invalid } from "../contract/validate.js";
import type { Actor } from "../core/caller.js";
import { type TypeQuery, typeFilterOf } from "../core/type-filter.js";
import type { Engine } from "../engine.js";
import { readMarker } from "../postgres/markers.js";
import { homeFeed, pastHead } from "./home.js";
import { type Feed, scan } from "./pipeline.js";

export interface NewPosts {
  count: number;
  accounts: number;
  capped: boolean;
}

/** Counts the posts by others that `?since=` would return, by walking that very feed. */
export async function countNew(
  engine: Engine,
  actor: Actor,
  query: TypeQuery & { since?: string; marker?: string },
): Promise<NewPosts> {
  const { since, marker } = query;
  if ((since === undefined) === (marker === undefined)) throw invalid("Give either `since` or `marker`.");
  const after =
    since === undefined
      ? ((await readMarker(engine.database, actor.account.number, marker as string)) ?? 0n)
      : pastHead(engine, since);

  const home = homeFeed(engine, actor, { after, filter: typeFilterOf(query), fromTop: true });
  const byOthers: Feed = {
    ...home,
    admits(entry, viewer) {
      if (!home.admits(entry, viewer)) return false;
      if (entry.author.number !== actor.account.number) return true;
      // The viewer's own repost isn't counted, but it still stands in for its original.
      home.shown?.(entry);
      return false;
    },
  };
  const { entries, rest } = await scan(engine, actor, byOthers, { after, upTo: engine.log.position }, LIMITS.newCount);
  return {
    count: entries.length,
    accounts: new Set(entries.map(({ author }) => author.number)).size,
    capped: rest !== undefined,
  };
}
