/** The jobs that follow an erasure. Each runs until nothing is left, so one that was cut short just runs again. */
import type { Commit } from "../postgres/committer.js";
import { type ErasedAccount, purgeAccountRows, purgePosts, purgeTenantRows } from "../postgres/purge.js";
import type { Job } from "./runner.js";

export function purgeJobs(commit: Commit): Job[] {
  async function purgeAccount(erased: ErasedAccount, signal: AbortSignal): Promise<void> {
    let after: string | null = "-1";
    while (after !== null) {
      signal.throwIfAborted();
      after = await commit(purgePosts, { ...erased, after });
    }
    while (!(await commit(purgeAccountRows, erased))) signal.throwIfAborted();
  }

  async function purgeTenant(erased: { tenant: number }, signal: AbortSignal): Promise<void> {
    while (!(await commit(purgeTenantRows, erased))) signal.throwIfAborted();
  }

  return [
    { name: "purge-account", run: purgeAccount },
    { name: "purge-tenant", run: purgeTenant },
  ];
}
