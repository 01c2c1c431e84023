import type { Command } from "commander";
import { jobRoutes } from "../contract/job-routes.js";
import { SetupError } from "../core/settings.js";
import { callRoute } from "./call-route.js";
import { type Deployment, withDeployment } from "./deployment.js";
import { withSettings } from "./settings.js";

interface Flags {
  retry?: true | string[];
  json?: true;
}

async function list(deployment: Deployment, { json }: Flags): Promise<void> {
  const answer = await callRoute(deployment, jobRoutes.listJobs);
  if (json) return console.log(JSON.stringify(answer));
  const { pending, dead, deadLetters } = answer;
  console.log(`${pending} pending, ${dead} dead.`);
  for (const { id, job, data, error, failedAt } of deadLetters) {
    console.log(`${id}  ${failedAt}  ${job} ${JSON.stringify(data)}  ${JSON.stringify(error)}`);
  }
  if (dead > deadLetters.length) console.log(`These are the oldest ${deadLetters.length}.`);
  if (dead > 0) console.log("Retry them all with --retry, or some with --retry ID...");
}

async function retry(deployment: Deployment, { retry, json }: Flags): Promise<void> {
  const ids = Array.isArray(retry) ? [...new Set(retry)] : undefined;
  const answer = await callRoute(deployment, jobRoutes.retryJobs, { ids });
  console.log(json ? JSON.stringify(answer) : `${answer.retried} queued again.`);
  if (ids && answer.retried < ids.length) {
    throw new SetupError(`${ids.length - answer.retried} of those ids named no dead letter.`);
  }
}

export function addJobs(program: Command): void {
  withSettings(program.command("jobs"))
    .description("list the jobs that failed for good, or retry them")
    .option("--retry [ids...]", "queue these dead letters again, or all of them")
    .option("--json", "print JSON")
    .action((flags: Flags) => withDeployment(flags, (deployment) => (flags.retry ? retry : list)(deployment, flags)));
}
