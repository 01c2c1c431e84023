/** The memory of a process that has been up for long enough to fill every cache, and goes on replacing what they hold. */
import assert from "node:assert/strict";
import { scrape } from "../../test/support/metrics.ts";
import type { Lab } from "../support/lab.ts";
import { drive } from "../support/load.ts";
import type { Report, Rows } from "../support/report.ts";
import { homePage, profilePage } from "../support/traffic.ts";
import { memoryOf } from "../support/usage.ts";
import { pareto } from "../support/workloads.ts";

const POSTS_PER_ACCOUNT = 8;
const CACHE_MEGABYTES = 512;

export async function fullCaches(lab: Lab, report: Report): Promise<void> {
  const workload = pareto(lab.sized(200_000), POSTS_PER_ACCOUNT);
  const cacheMegabytes = lab.sized(CACHE_MEGABYTES);
  const server = await (await lab.site(workload)).start(["serve"], { cacheMegabytes });
  const phases: Record<string, [share: number, request: (account: string) => Buffer]> = {
    "Every account reads its profile": [1, (account) => profilePage(account, account)],
    "A fifth read their home feed": [1 / 5, homePage],
    "A twentieth read it ranked": [1 / 20, (account) => homePage(account, "?order=top")],
  };

  const rows: Rows = {};
  for (const [name, [share, request]] of Object.entries(phases)) {
    await drive({ url: server.url, count: Math.floor(share * workload.accounts), next: (n) => request(String(n)) });
    rows[name] = memoryOf(server.pid);
  }
  const figures = Object.entries<number>(await scrape(server.api));
  const cached = figures.reduce((sum, [name, bytes]) => sum + (name.startsWith("fanline_cache_bytes") ? bytes : 0), 0);
  assert(cached > 0.8 * cacheMegabytes * 2 ** 20, `The caches hold only ${cached} bytes.`);

  report.table("Filling every cache", ["megabytes", "peakMegabytes"], rows);
  report.atMost("Every cache full, the API's peak MB", memoryOf(server.pid).peakMegabytes, 1024);
}
