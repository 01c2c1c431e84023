import { feeds } from "./001-feeds.js";
import { ranking } from "./002-ranking.js";

/** In order: a migration's version is its place in this list. */
export const MIGRATIONS: string[] = [feeds, ranking];
