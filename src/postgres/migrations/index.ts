import { feeds } from "./001-feeds.js";
import { ranking } from "./002-ranking.js";
import { imports } from "./003-imports.js";

/** In order: a migration's version is its place in this list. */
export const MIGRATIONS: string[] = [feeds, ranking, imports];
