/** Import and export through a running server. */
import { Problem } from "../contract/problems.js";
import type { ImportCounts, ReadOptions } from "../contract/records.js";
import { type ImportEvent, transferRoutes } from "../contract/transfer-routes.js";
import { bundle, type File } from "../transfer/bundle.js";
import type { ExportOptions } from "../transfer/export.js";
import type { ImportOptions } from "../transfer/import.js";
import { problemFrom, streamRoute } from "./call-route.js";
import type { Deployment } from "./deployment.js";

export async function importThrough(
  deployment: Deployment,
  files: File[],
  { tenant, signal, onNotice, onSkips, onProgress, ...options }: ImportOptions & ReadOptions,
): Promise<ImportCounts> {
  const query = { ...options, bundle: true, events: true };
  let partial = "";
  for await (const text of streamRoute(deployment, transferRoutes.importRecords, {
    tenant,
    query,
    body: bundle(files),
    signal,
  })) {
    const lines = (partial + text).split("\n");
    partial = lines.pop() as string;
    for (const line of lines) {
      const event: ImportEvent = JSON.parse(line);
      if ("progress" in event) onProgress?.(event.progress);
      else if ("notice" in event) await onNotice?.(event.notice);
      else if ("skips" in event) onSkips?.(event.skips.reason, event.skips.rows);
      else if ("error" in event) throw problemFrom(event.error);
      else return event.counts;
    }
  }
  throw new Problem("unavailable", "The server stopped before the import ended. Run it again.");
}

export function exportThrough(deployment: Deployment, { tenant, account }: ExportOptions): AsyncGenerator<string> {
  return streamRoute(deployment, transferRoutes.exportRecords, { tenant, query: { account } });
}
