import type { Command } from "commander";
import { checkRoutes, type Fault, type Findings } from "../contract/check-routes.js";
import { callRoute } from "./call-route.js";
import { type Deployment, withDeployment } from "./deployment.js";
import { withSettings } from "./settings.js";

interface Flags {
  repair?: true;
  json?: true;
}

function describe({ kind, tenant, account, post, detail }: Fault): string {
  const subject = post
    ? `Post ${post}`
    : `${kind === "timeline" ? "Timeline of" : "Account"} ${JSON.stringify(account)}`;
  return `${subject} in tenant ${JSON.stringify(tenant)}: ${detail}`;
}

function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

async function check(deployment: Deployment, { repair, json }: Flags): Promise<void> {
  const { checked, faults }: Findings = { checked: { accounts: 0, timelines: 0, posts: 0 }, faults: [] };
  let found = 0;
  let cursor: string | undefined;
  do {
    const batch = await callRoute(deployment, checkRoutes.check, { repair, cursor });
    for (const name of ["accounts", "timelines", "posts"] as const) checked[name] += batch.checked[name];
    found += batch.faults.length;
    if (json) faults.push(...batch.faults);
    else for (const fault of batch.faults) console.log(describe(fault));
    cursor = batch.nextCursor ?? undefined;
  } while (cursor);

  if (found > 0 && !repair) process.exitCode = 1;
  if (json) return console.log(JSON.stringify({ checked, faults, repaired: repair ? found : 0 }));
  const { accounts, timelines, posts } = checked;
  const outcome = found === 0 ? "" : repair ? ", now mended" : ". Run it again with --repair";
  console.log(
    `Checked ${counted(accounts, "account")}, ${counted(timelines, "timeline")} and ${counted(posts, "post")}: ` +
      `${counted(found, "fault")}${outcome}.`,
  );
}

export function addCheck(program: Command): void {
  withSettings(program.command("check"))
    .description("compare timelines and counts with the truth; exits with 1 if a fault remains")
    .option("--repair", "drop each faulty timeline, and count again")
    .option("--json", "print {checked, faults, repaired}")
    .action((flags: Flags) => withDeployment(flags, (deployment) => check(deployment, flags)));
}
