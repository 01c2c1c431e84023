export type { FanlineRecord, ImportCounts, Notice } from "./contract/records.js";
export { SetupError } from "./core/settings.js";
export type { TokenRequest } from "./core/tokens.js";
export type { Features } from "./ranking/features.js";
export { type Candidate, formulaScorer, type Score, type Scorer, type ScoringContext } from "./ranking/scorers.js";
export { createFanline, type Fanline, type FanlineOptions } from "./server.js";
export type { ExportOptions } from "./transfer/export.js";
export type { ImportOptions } from "./transfer/import.js";
