import Type from "typebox";
import type { Route } from "./route.js";
import { Exact, Time } from "./schemas.js";

/** The most dead letters that one request lists or names. */
export const DEAD_JOBS_AT_ONCE = 1000;

const admin = { tag: "Administration", access: "server" } as const;
const JobId = Type.String({ pattern: "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", description: "A UUID." });

export const jobRoutes = {
  listJobs: {
    ...admin,
    method: "GET",
    path: "/v1/admin/jobs",
    summary: `Count slow jobs, and list the oldest ${DEAD_JOBS_AT_ONCE} dead letters`,
    response: Type.Object({
      pending: Type.Integer(),
      dead: Type.Integer(),
      deadLetters: Type.Array(
        Type.Object({ id: JobId, job: Type.String(), data: Type.Unknown(), error: Type.String(), failedAt: Time }),
      ),
    }),
  },
  retryJobs: {
    ...admin,
    method: "POST",
    path: "/v1/admin/jobs/retry",
    summary: "Retry these dead letters, or without `ids` all of them",
    body: Exact({ ids: Type.Optional(Type.Array(JobId, { maxItems: DEAD_JOBS_AT_ONCE })) }),
    response: Type.Object({ retried: Type.Integer() }),
  },
} as const satisfies Record<string, Route>;
