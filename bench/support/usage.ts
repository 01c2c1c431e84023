/** What processes use, from Linux's /proc. */
import { readdirSync, readFileSync } from "node:fs";

const MICROS_PER_TICK = 10_000;

/** Of these processes and their children, the ones that have ended included. */
export function cpuMicrosOf(pids: readonly number[]): number {
  let ticks = 0;
  for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
    const fields = statOf(pid);
    // This process's children are the servers, which count only when they are named.
    const isChild = fields[1] !== process.pid && pids.includes(fields[1] as number);
    if (isChild || pids.includes(pid)) for (const spent of fields.slice(11, 15)) ticks += spent;
  }
  return ticks * MICROS_PER_TICK;
}

/** The numbers that follow the command's name. None if the process has just ended. */
function statOf(pid: number): number[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    return stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ", 15)
      .map(Number);
  } catch {
    return [];
  }
}

export function memoryOf(pid: number): { megabytes: number; peakMegabytes: number } {
  const status = readFileSync(`/proc/${pid}/status`, "latin1");
  const megabytesIn = (field: string): number => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  return { megabytes: megabytesIn("VmRSS"), peakMegabytes: megabytesIn("VmHWM") };
}
