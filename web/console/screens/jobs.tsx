import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { counted } from "../../app/format";
import { Empty } from "../../app/ui/states";
import { Time } from "../../app/ui/time";
import { whole } from "../format";
import { Awaiting, Heading } from "../parts";
import { useServer } from "../session";

const POLL_MS = 5000;

export function Jobs(): ReactNode {
  const { admin } = useServer();
  const jobs = useQuery({ queryKey: ["jobs"], queryFn: () => admin.jobs(), refetchInterval: POLL_MS });
  const retry = useMutation({
    mutationFn: (ids: string[] | undefined) => admin.retryJobs({ ids }),
    onSettled: () => jobs.refetch(),
  });
  const { pending = 0, dead = 0, deadLetters = [] } = jobs.data ?? {};
  const error = retry.error ?? (jobs.data && jobs.error);

  return (
    <>
      <Heading
        title="Jobs"
        about="Slow work, such as purges. A job that uses up its retries waits here as a dead letter."
      >
        {dead > 1 && (
          <button
            type="button"
            className="button primary"
            disabled={retry.isPending}
            onClick={() => retry.mutate(undefined)}
          >
            Retry all
          </button>
        )}
      </Heading>
      {error && (
        <p className="notice" role="alert">
          {error.message}
        </p>
      )}
      {jobs.data ? (
        <section className="card">
          <div className="card-head">
            <h2>Dead letters</h2>
            <p className="muted" role="status">
              {retry.data && `${counted(retry.data.retried, "job")} queued again · `}
              {whole(dead)} dead · {whole(pending)} pending
              {dead > deadLetters.length && ` · the oldest ${whole(deadLetters.length)} are shown`}
            </p>
          </div>
          {dead === 0 && (
            <Empty icon="check" title="No dead letters">
              <p>No job has used up its retries.</p>
            </Empty>
          )}
          <ul className="rows">
            {deadLetters.map(({ id, job, data, error, failedAt }) => (
              <li key={id}>
                <div className="what">
                  <p>
                    <strong>{job}</strong>{" "}
                    <span className="muted small">
                      failed <Time at={failedAt} exact />
                    </span>
                  </p>
                  <p className="error">{error}</p>
                  {data !== null && <code className="muted">{JSON.stringify(data)}</code>}
                </div>
                <button type="button" className="button" disabled={retry.isPending} onClick={() => retry.mutate([id])}>
                  Retry<span className="visually-hidden"> {job}</span>
                </button>
              </li>
            ))}
          </ul>
        </section>
      ) : (
        <Awaiting query={jobs} />
      )}
    </>
  );
}
