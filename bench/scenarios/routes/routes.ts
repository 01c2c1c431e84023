/** Every route and command at 10,000 accounts and at 100,000, to find what grows faster than its job. */
import assert from "node:assert/strict";
import type { Lab } from "../../support/lab.ts";
import { median, secondsFor } from "../../support/measure.ts";
import type { Report } from "../../support/report.ts";
import { idle } from "../../support/traffic.ts";
import { type Call, COMMANDS, ERASURES, HTTP, SDK } from "./calls.ts";
import { createFixture, type Fixture } from "./fixture.ts";

type Growth = Record<"usualMs" | "tenfoldMs" | "growth", number>;

const USUAL_ACCOUNTS = 10_000;
/** Growth is flagged when it is twice what the job calls for, and more than noise. */
const TOLERANCE = 2;
const NOISE_MS = 2;

export async function routes(lab: Lab, report: Report): Promise<void> {
  const size = Math.max(1000, lab.sized(USUAL_ACCOUNTS));
  const [usual, tenfold] = [await createFixture(lab, size), await createFixture(lab, 10 * size)];
  const flagged: Record<string, Growth> = {};

  async function timeAll<Job>(
    title: string,
    jobs: Record<string, Job>,
    secondsOf: (job: Job, fixture: Fixture) => Promise<number>,
  ): Promise<void> {
    const rows: Record<string, Growth> = {};
    for (const [name, job] of Object.entries(jobs)) {
      const [usualMs, tenfoldMs] = [1000 * (await secondsOf(job, usual)), 1000 * (await secondsOf(job, tenfold))];
      const row = { usualMs, tenfoldMs, growth: tenfoldMs / usualMs };
      const due = jobs === COMMANDS && COMMANDS[name]?.readsAll ? 10 : 1;
      if (tenfoldMs > TOLERANCE * due * usualMs + NOISE_MS) flagged[name] = row;
      rows[name] = row;
    }
    report.table(title, ["usualMs", "tenfoldMs", "growth"], rows);
  }

  async function medianOfTurns(call: Call, { turns }: Fixture, before?: () => Promise<void>): Promise<number> {
    const times: number[] = [];
    for (const turn of turns) {
      await before?.();
      times.push(await secondsFor(() => call(turn)));
    }
    return median(times);
  }

  await timeAll("HTTP", HTTP, medianOfTurns);
  await timeAll("The SDK", SDK, medianOfTurns);
  await timeAll("Commands", COMMANDS, ({ args }, fixture) => secondsFor(() => fixture.server.site.run(args(fixture))));
  // Otherwise each would be timed behind the purge of the last.
  await timeAll("Erasures", ERASURES, (call, fixture) => medianOfTurns(call, fixture, () => idle(fixture.server)));
  if (Object.keys(flagged).length > 0)
    report.table("Grows faster than its job", ["usualMs", "tenfoldMs", "growth"], flagged);
  report.atMost("Routes and commands that grow faster than their job", Object.keys(flagged).length, 0);

  const timed = new Set([
    ...Object.keys({ ...HTTP, ...ERASURES }).map((name) => name.split(",")[0]),
    ...Object.values(COMMANDS).map(({ route }) => route),
  ]);
  const paths: Record<string, object> = (await usual.server.api.get("/openapi.json")).paths;
  const served = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  assert.deepEqual(
    served.filter((route) => !timed.has(route)),
    [],
    "Some routes are not timed.",
  );
}
