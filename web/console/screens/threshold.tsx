import { hashKey, keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Answer, Body } from "fanline/client";
import { type FormEvent, type ReactNode, useState } from "react";
import { counted } from "../../app/format";
import { Empty } from "../../app/ui/states";
import { Distribution } from "../distribution";
import { brief, duration, size, whole } from "../format";
import { Awaiting, Figure, fieldsOf, Heading } from "../parts";
import { useServer } from "../session";

type Plan = Answer<"plan">;

/** A plan reads every account, so it is not made again on each visit. */
const FRESH_MS = 300_000;

const RATES: [name: keyof Plan["workload"], label: string][] = [
  ["postsPerDay", "Posts a day"],
  ["readsPerDay", "Reads a day"],
  ["writesPerDay", "Other writes a day"],
  ["active", "Share that reads"],
  ["peak", "Peak to average"],
  ["days", "Days of growth"],
];

export function Threshold(): ReactNode {
  const { admin } = useServer();
  const [input, setInput] = useState<Body<"plan">>({});
  const query = useQuery({
    queryKey: ["plan", input],
    queryFn: ({ signal }) => admin.plan(input, { signal }),
    placeholderData: keepPreviousData,
    staleTime: FRESH_MS,
  });
  // A rate that is refused must leave the form in place, to be mended.
  const [plan, setPlan] = useState(query.data);
  if (query.data && query.data !== plan) setPlan(query.data);

  function update(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const rates = Object.entries(fieldsOf(event.currentTarget)).map(([name, value]) => [name, Number(value)]);
    const next = Object.fromEntries(rates);
    if (hashKey([next]) === hashKey([input])) void query.refetch();
    else setInput(next);
  }

  return (
    <>
      <Heading
        title="Threshold"
        about="An account with more followers is merged in on read. The rest are pushed on write."
      />
      {!plan && <Awaiting query={query} />}
      {plan?.accounts === 0 && (
        <div className="card">
          <Empty icon="person" title="No accounts yet">
            <p>
              Import your follows, or try a model with <code>fanline plan --accounts 1000000</code>.
            </p>
          </Empty>
        </div>
      )}
      {plan && plan.accounts > 0 && (
        <>
          <Dial plan={plan} />
          <form className="card padded stack" onSubmit={update}>
            <h2>The average account</h2>
            <div className="rates">
              {RATES.map(([name, label]) => (
                <label key={name} className="field">
                  {label}
                  <input
                    className="input"
                    name={name}
                    type="number"
                    min={0}
                    step="any"
                    required
                    defaultValue={plan.workload[name]}
                  />
                </label>
              ))}
              <button type="submit" className="button">
                {query.isFetching ? "Working…" : "Plan again"}
              </button>
            </div>
            {query.error && (
              <p className="error" role="alert">
                {query.error.message}
              </p>
            )}
            {plan.primary.limitAccounts !== null && (
              <p className="muted small">
                At these rates, one PostgreSQL primary runs out at about {brief(plan.primary.limitAccounts)} accounts.
              </p>
            )}
          </form>
        </>
      )}
    </>
  );
}

function Dial({ plan }: { plan: Plan }): ReactNode {
  const { thresholds, current, recommended } = plan;
  const [tried, setTried] = useState(current);
  // A later plan may have other thresholds, as after the setting has changed.
  const chosen = thresholds.some(({ threshold }) => threshold === tried) ? tried : current;
  const index = thresholds.findIndex(({ threshold }) => threshold === chosen);
  const row = thresholds[index] as Plan["thresholds"][number];
  const lists = row.pulledListsPerReader;

  return (
    <>
      <section className="card padded stack">
        <div className="dial-head">
          <h2>
            Pull above <output htmlFor="dial">{counted(chosen, "follower")}</output>
          </h2>
          {chosen === current && <span className="badge">Set now</span>}
          {chosen === recommended.threshold && <span className="badge good">Recommended</span>}
          <p className="muted small">
            {counted(plan.accounts, "account")} · {counted(plan.follows, "follow")}
          </p>
        </div>
        <Distribution plan={plan} threshold={chosen} />
        <div className="dial">
          <label className="field" htmlFor="dial">
            Try a threshold
          </label>
          <input
            id="dial"
            type="range"
            aria-valuetext={counted(chosen, "follower")}
            max={thresholds.length - 1}
            value={index}
            onChange={({ target }) => setTried(thresholds[target.valueAsNumber]?.threshold ?? current)}
          />
          <div aria-hidden="true">
            {thresholds.map(({ threshold }) => (
              <span key={threshold}>{brief(threshold)}</span>
            ))}
          </div>
        </div>
        <p className="advice">
          <strong>{whole(recommended.threshold)} is recommended.</strong> {recommended.reason}{" "}
          {chosen !== current && (
            <>
              The dial changes nothing: to apply it, set <code>FANLINE_PULL_THRESHOLD={chosen}</code>.
            </>
          )}
        </p>
      </section>
      <dl className="card figures six">
        <Figure label="Pulled accounts" value={whole(row.pulledAccounts)} note={`of ${brief(plan.accounts)}`} />
        <Figure
          label="Writes a day"
          value={brief(row.timelineWritesPerDay)}
          note={`${brief(row.peakWritesPerSecond)}/s at peak`}
        />
        <Figure label="Largest burst" value={whole(row.largestBurst)} note={`takes ${duration(row.burstSeconds)}`} />
        <Figure
          label="Lists a read"
          value={row.pulledListsPerRead.toFixed(1)}
          note={lists && `p99 ${lists.p99}, most ${lists.max}`}
        />
        <Figure label="Redis memory" value={size(row.redisBytes)} note={counted(row.redisShards, "shard")} />
        <Figure
          label="Cores at peak"
          value={row.peakCores < 0.01 ? "< 0.01" : brief(row.peakCores)}
          note="without PostgreSQL"
        />
      </dl>
    </>
  );
}
