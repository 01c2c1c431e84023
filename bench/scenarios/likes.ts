/** First pages that begin with a post which is being liked 2,000 times a second. */
import assert from "node:assert/strict";
import type { Lab } from "../support/lab.ts";
import { drive } from "../support/load.ts";
import { inTurns, measure } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { homePages, idle, like, visit } from "../support/traffic.ts";
import { POST_TEXT, standard } from "../support/workloads.ts";

const LIKES_PER_SECOND = 2000;

export async function likes(lab: Lab, report: Report): Promise<void> {
  const { scale, seconds, rounds } = lab.options;
  const workload = standard(scale);
  const server = await (await lab.site(workload)).start();
  const next = homePages(workload.readers);
  const rate = lab.sized(LIKES_PER_SECOND);
  await visit(server, workload.readers);

  async function readBeside(count: number): Promise<Record<"perSecond" | "likesPerSecond", number>> {
    // Nearly every reader follows this account.
    const { id } = await server.api.as("0").post("/v1/posts", { text: POST_TEXT });
    await idle(server);
    const [{ perSecond }, liked] = await Promise.all([
      measure(server, { seconds, next }),
      drive({ url: server.url, count, rate, next: (index) => like(String(index), id) }),
    ]);
    await idle(server);
    assert.equal((await server.api.get(`/v1/posts/${id}`)).counts.reactions.like ?? 0, count, "A like was lost.");
    return { perSecond, likesPerSecond: count && count / liked.seconds };
  }

  const counts = { Quiet: 0, Liked: Math.min(workload.accounts, Math.ceil(rate * seconds)) };
  await inTurns(1, counts, readBeside);
  const rows = await inTurns(rounds, counts, readBeside);

  report.table("First pages with a popular post", ["perSecond", "likesPerSecond"], rows);
  report.atLeast("Likes a second on one post", rows.Liked.likesPerSecond, 0.95 * LIKES_PER_SECOND);
  report.atLeast("Pages under those likes, × quiet", rows.Liked.perSecond / rows.Quiet.perSecond, 2 / 3);
}
