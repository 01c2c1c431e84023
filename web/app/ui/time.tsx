import { type ReactNode, useSyncExternalStore } from "react";

const MINUTE_MS = 60_000;
const HOUR_MINUTES = 60;
const DAY_MINUTES = 24 * HOUR_MINUTES;
const WEEK_MINUTES = 7 * DAY_MINUTES;

const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
const full = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

function everyMinute(listener: () => void): () => void {
  const timer = setInterval(listener, MINUTE_MS);
  return () => clearInterval(timer);
}

function ageOf(date: Date): string {
  const minutes = Math.floor((Date.now() - date.getTime()) / MINUTE_MS);
  if (minutes < 1) return "now";
  if (minutes < HOUR_MINUTES) return `${minutes}m`;
  if (minutes < DAY_MINUTES) return `${Math.floor(minutes / HOUR_MINUTES)}h`;
  return minutes < WEEK_MINUTES ? `${Math.floor(minutes / DAY_MINUTES)}d` : day.format(date);
}

export function Time({ at, exact = false }: { at: string; exact?: boolean }): ReactNode {
  const date = new Date(at);
  const age = useSyncExternalStore(everyMinute, () => ageOf(date));
  return (
    <time dateTime={at} title={full.format(date)}>
      {exact ? full.format(date) : age}
    </time>
  );
}
