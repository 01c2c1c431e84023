import { relative } from "node:path";
import type { Reporter } from "vitest/node";
import { findProgram } from "./processes.ts";

const NEEDS = {
  PostgreSQL: ["initdb"],
  Redis: ["redis-server", "valkey-server"],
  PgBouncer: ["pgbouncer"],
  Chromium: ["chromium", "chromium-browser", "google-chrome"],
  promtool: ["promtool"],
};

/** Says what was skipped and what is not installed. With CI=true, a skipped test fails the run. */
export const skipReporter: Reporter = {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => {
      const tests = [...module.children.allTests("skipped")];
      return tests.length > 0 ? [`  ${relative(".", module.moduleId)}: ${tests.length} skipped`] : [];
    });
    if (skipped.length === 0) return;
    const missing = Object.entries(NEEDS).flatMap(([name, programs]) => (findProgram(...programs) ? [] : [name]));
    const reason = missing.length > 0 ? ` for want of ${missing.join(", ")}` : "";
    console.log(`Some tests were skipped${reason}:\n${skipped.join("\n")}\n`);
    if (process.env.CI === "true") {
      console.error("With CI=true, a skipped test is a failure.");
      process.exitCode = 1;
    }
  },
};
