import { defineConfig } from "vitest/config";
import { SHORT_LIVED } from "./test/support/processes.ts";
import { skipReporter } from "./test/support/skip-reporter.ts";

export default defineConfig({
  test: {
    include: ["test/**/*.test.{ts,tsx}"],
    globalSetup: "test/support/global-setup.ts",
    reporters: ["default", skipReporter],
    // Tests run the built package as Node itself would load it.
    server: { deps: { external: [new RegExp(`^${RegExp.escape(import.meta.dirname)}/dist/`)] } },
    // Many tests wait for timers and servers, so two cores have time for a third.
    maxWorkers: 3,
    // Loading and warming up the server anew would cost each file seconds.
    isolate: false,
    execArgv: [SHORT_LIVED],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
