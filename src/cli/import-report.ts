/** What `fanline import` shows. All of it goes to standard error, but for the counts. */
import { closeSync, openSync, writeFileSync } from "node:fs";
import { SingleBar } from "cli-progress";
import type { ImportCounts, Notice } from "../contract/records.js";
import { SetupError } from "../core/settings.js";
import type { ImportOptions } from "../transfer/import.js";

export interface Report {
  listeners: ImportOptions;
  /** `total` is 0 when it isn't known. */
  showReading(bytes: number, total: number): void;
  showCounts(counts: ImportCounts): void;
  close(): void;
}

const SHOWN_FAILURES = 100;
const BYTES_PER_MEGABYTE = 1_000_000;

const number = (value: number): string => value.toLocaleString("en-US");

export function createReport(flags: { failed?: string; json?: boolean; dryRun?: boolean }): Report {
  function toFailedFile<Result>(action: (path: string) => Result): Result | undefined {
    try {
      return flags.failed === undefined ? undefined : action(flags.failed);
    } catch (error) {
      throw new SetupError(`Can't write the failed rows: ${(error as Error).message}.`);
    }
  }

  const failedFile = toFailedFile((path) => openSync(path, "w", 0o600));
  // It draws only on a terminal.
  const bar = new SingleBar({ format: "{bar} {label}", clearOnComplete: true, barsize: 30 });
  bar.start(1, 0, { label: "Reading" });
  let failures = 0;

  function show(done: number, total: number, label: string): void {
    bar.update(total > 0 ? done / total : 0, { label });
  }

  function onNotice({ file, line, outcome, reason, row }: Notice): void {
    bar.stop();
    if (outcome === "skipped" || ++failures <= SHOWN_FAILURES) console.error(`${file}:${line}: ${outcome}: ${reason}`);
    if (row !== undefined) toFailedFile(() => writeFileSync(failedFile as number, `${row}\n`));
  }

  return {
    listeners: {
      onNotice,
      onSkips: (reason, rows) => console.error(`${number(rows)} skipped: ${reason}`),
      onProgress({ step, done, total }) {
        const what = step === "name" ? "named accounts" : `${step}s`;
        show(done, total, total > 0 ? `Writing ${what}: ${number(done)} of ${number(total)}` : `Checking ${what}`);
      },
    },
    showReading: (bytes, total) => show(bytes, total, `Reading: ${(bytes / BYTES_PER_MEGABYTE).toFixed(1)} MB`),
    showCounts({ imported, skipped, failed }) {
      bar.stop();
      if (failures > SHOWN_FAILURES) console.error(`${number(failures - SHOWN_FAILURES)} more failed.`);
      if (imported + skipped + failed === 0) console.error("The input has no rows.");
      if (failed > 0) {
        console.error(
          flags.failed
            ? `The failed rows are in ${flags.failed}: mend them, and import that file.`
            : "With --failed FILE, the failed rows are written out, to mend and import again.",
        );
      }
      const counts = `${number(imported)} imported, ${number(skipped)} skipped, ${number(failed)} failed`;
      if (flags.json) console.log(JSON.stringify({ imported, skipped, failed }));
      else console.log(flags.dryRun ? `Dry run, so nothing has changed. It would end with ${counts}.` : `${counts}.`);
    },
    close() {
      bar.stop();
      if (failedFile !== undefined) closeSync(failedFile);
    },
  };
}
