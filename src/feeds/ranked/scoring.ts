/** The second stage: features for each candidate, and a scorer's verdict on them. */
import type { Actor } from "../../core/caller.js";
import { newestFirst } from "../../core/positions.js";
import type { ScoredFacts } from "../../ranking/facts.js";
import { featuresOf, type Vector } from "../../ranking/features.js";
import type { Score, Scorer } from "../../ranking/scorers.js";
import type { Outlook } from "./knowledge.js";
import type { Nominee } from "./nominee.js";

/** Sorts the nominees newest first, and gives each its score. */
export async function scoreAll(
  scorer: Scorer,
  actor: Actor,
  outlook: Outlook,
  nominees: Nominee[],
  explain: boolean,
): Promise<void> {
  if (nominees.length === 0) return;
  const unknown = nominees.filter(({ facts }) => !facts);
  if (unknown.length > 0) {
    const loaded = await outlook.load(unknown.map(({ subject }) => subject));
    for (const [index, facts] of loaded.entries()) unknown[index]?.learn(facts);
  }

  nominees.sort((a, b) => newestFirst(a.id, b.id));
  const vectors = featuresOf(
    nominees.map(({ facts }) => facts as ScoredFacts),
    outlook.viewer.taste,
    Date.now(),
  );
  nominees.forEach((nominee, index) => {
    nominee.vector = vectors[index] as Vector;
  });

  const scores = await scorer.score([...nominees], { tenant: actor.tenant.name, viewer: actor.account.id, explain });
  nominees.forEach((nominee, index) => {
    const given = scores[index] as Score;
    nominee.score = typeof given === "number" ? given : given.score;
    if (explain) nominee.explain = { score: nominee.score, parts: typeof given === "number" ? {} : given.parts };
  });
}
