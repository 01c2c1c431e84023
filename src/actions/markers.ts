import { LIMITS } from "../contract/limits.js";
import { Problem } from "../contract/problems.js";
import type { Actor } from "../core/caller.js";
import { earlier } from "../core/positions.js";
import type { Engine } from "../engine.js";
import { pastHead } from "../feeds/home.js";
import { advanceMarker } from "../postgres/markers.js";

/** Gives where the marker now stands, which is never further back than it was. */
export async function setMarker(engine: Engine, actor: Actor, name: string, given: string): Promise<string> {
  const head = String(earlier(pastHead(engine, given), engine.log.position));
  const stored = await engine.commit(advanceMarker, { account: actor.account.number, name, head });
  if (stored === null) throw new Problem("limit_exceeded", `An account may have at most ${LIMITS.markers} markers.`);
  return stored;
}
