import type { Answer } from "fanline/client";
import type { ReactNode } from "react";
import { counted } from "../app/format";
import { brief, whole } from "./format";

type Plan = Answer<"plan">;

/** Decades along the axis. Accounts with no followers, and with one, take half a decade each. */
function decadesTo(followers: number): number {
  return followers < 1 ? (followers + 1) / 2 : 1 + Math.log10(followers);
}

/** Accounts by followers, on two logarithmic axes, with the threshold across them. */
export function Distribution({ plan, threshold }: { plan: Plan; threshold: number }): ReactNode {
  const { distribution, thresholds } = plan;
  const reach = 3 * Math.max(distribution.at(-1)?.to ?? 1, thresholds.at(-1)?.threshold ?? 1);
  const along = (followers: number): number => (100 * decadesTo(followers)) / decadesTo(reach);
  const tallest = Math.log10(1 + Math.max(...distribution.map(({ accounts }) => accounts)));
  const ticks = [...Array(Math.ceil(Math.log10(reach))).keys()].map((power) => 10 ** power);
  const cut = threshold === 0 ? 0 : along(threshold);

  return (
    <figure className="distribution">
      <div className="zones" aria-hidden="true">
        <span style={{ width: `${cut}%` }}>{cut > 0 && "Pushed"}</span>
        <span>Pulled</span>
      </div>
      <ol aria-label="Accounts by followers">
        {distribution
          .filter(({ accounts }) => accounts > 0)
          .map(({ from, to, accounts }) => {
            const range = from === to ? whole(to) : `${whole(from)} to ${whole(to)}`;
            const label = `${range} followers: ${counted(accounts, "account")}`;
            return (
              <li
                key={from}
                title={label}
                className={threshold === 0 || from > threshold ? "pulled" : undefined}
                style={{
                  left: `${along(from - 1)}%`,
                  width: `${along(to) - along(from - 1)}%`,
                  height: `${(100 * Math.log10(1 + accounts)) / tallest}%`,
                }}
              >
                <span aria-hidden="true">{brief(accounts)}</span>
                <span className="visually-hidden">{label}</span>
              </li>
            );
          })}
      </ol>
      <div className="ticks" aria-hidden="true">
        {ticks.map((tick) => (
          <span key={tick} style={{ left: `${along(tick)}%` }}>
            {brief(tick)}
          </span>
        ))}
      </div>
      <figcaption className="muted small">Accounts by followers, on log scales</figcaption>
    </figure>
  );
}
