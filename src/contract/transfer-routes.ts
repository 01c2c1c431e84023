import Type, { type Static } from "typebox";
import { ImportCounts, ImportRules, Notice, ReadOptions } from "./records.js";
import type { Route } from "./route.js";
import { Exact, Id, type ProblemBody } from "./schemas.js";

export const JSON_LINES = "application/x-ndjson";
export const REPORTED_NOTICES = 100;

/** How far the writing of one kind of record has come. */
export interface Progress {
  step: string;
  done: number;
  total: number;
}

/** A line of the answer to an import with `events=true`. The last is `counts` or `error`. */
export type ImportEvent =
  | { progress: Progress }
  | { notice: Notice }
  | { skips: { reason: string; rows: number } }
  | { counts: ImportCounts }
  | { error: ProblemBody };

export type ImportQuery = Static<typeof ImportQuery>;
export const ImportQuery = Exact({
  ...ImportRules.properties,
  ...ReadOptions.properties,
  bundle: Type.Optional(Type.Boolean({ description: "The body holds several files, as `fanline import` sends them." })),
  events: Type.Optional(Type.Boolean({ description: "Answer in JSON Lines, with progress and every failed row." })),
});

const transfer = { tag: "Import and export", access: "server" } as const;

export const transferRoutes = {
  importRecords: {
    ...transfer,
    method: "POST",
    path: "/v1/admin/import",
    summary: "Import the body: JSON Lines or a table, gzipped or not, of any size",
    query: ImportQuery,
    consumes: JSON_LINES,
    response: Type.Object({
      ...ImportCounts.properties,
      notices: Type.Array(Notice, { description: `The first ${REPORTED_NOTICES}.` }),
    }),
  },
  exportRecords: {
    ...transfer,
    method: "GET",
    path: "/v1/admin/export",
    summary: "Export the tenant, or one account's own data, from one snapshot",
    query: Exact({ account: Type.Optional(Id) }),
    response: Type.String(),
    produces: JSON_LINES,
  },
} as const satisfies Record<string, Route>;
