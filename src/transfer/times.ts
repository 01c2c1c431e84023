/** Times as programs and people write them. One without a zone is in UTC. */
import type { DateOrder } from "../contract/records.js";
import { invalid } from "../contract/validate.js";
import { quote } from "./rows.js";

const MONTHS = "january february march april may june july august september october november december".split(" ");
const LONGEST_TIME = 80;
const UNIX_SECONDS = /^\d{9,10}(\.\d+)?$/;
const UNIX_MS = /^\d{12,13}$/;
const DAY_NUMBER = /^\d{5}([.,]\d+)?$/;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/i;
const CLOCK =
  /(?:T|,? +(?:at +)?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *(?:([ap])\.?m\.?)? *(?:Z|UTC|GMT)? *(?:([+-])(\d\d):?(\d\d)?)?(?= |$)/i;

type Day = [year: string, month: string, day: string];

function readDay(text: string, order: DateOrder | undefined, whole: string): Day | undefined {
  const parts = /^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1) ?? text.split(/[ ,./-]+/).filter(Boolean);
  if (parts.length !== 3) return undefined;
  const [a, b, c] = parts.map((part) => part.replace(/(?<=^\d\d?)(st|nd|rd|th)$/i, "")) as Day;
  const month = (name: string): string =>
    /^\d+$/.test(name)
      ? name
      : String(name.length < 3 ? 0 : MONTHS.findIndex((full) => full.startsWith(name.toLowerCase())) + 1);
  const readings = { ymd: [a, month(b), c], dmy: [c, month(b), a], mdy: [c, month(a), b] } satisfies Record<
    string,
    Day
  >;

  if (/^\d{4}$/.test(a)) return readings.ymd;
  if (/^\D/.test(a)) return readings.mdy;
  if (/^\D/.test(b)) return order === "ymd" && c.length === 2 ? readings.ymd : readings.dmy;
  if (order) return readings[order];
  if (c.length === 4 && (Number(a) > 12 || Number(a) === Number(b))) return readings.dmy;
  if (c.length === 4 && Number(b) > 12) return readings.mdy;
  if (!/^\d\d?,\d\d?,(\d\d){1,2}$/.test([a, b, c].join())) return undefined;
  throw invalid(`The date ${quote(whole)} can be read in more than one way. Say which with --date-order dmy or mdy.`);
}

function readSpelled(text: string, order: DateOrder | undefined): number | undefined {
  const clock = CLOCK.exec(text);
  const day = readDay(text.replace(WEEKDAY, "").replace(CLOCK, " "), order, text);
  if (!day || !/^(\d\d){1,2},\d\d?,\d\d?$/.test(day.join())) return undefined;
  const [written, month, date] = day.map(Number) as [number, number, number];
  const year = day[0].length === 4 ? written : written + (written < 70 ? 2000 : 1900);
  const midnight = new Date(0);
  midnight.setUTCFullYear(year, month - 1, date);
  if (midnight.getUTCMonth() !== month - 1) return undefined;

  const [, h = 0, m = 0, s = 0, fraction = "", half, sign = "+", zoneH = 0, zoneM = 0] = clock ?? [];
  if (+h > (half ? 12 : 23) || +m > 59 || +s > 59 || +zoneH > 23 || +zoneM > 59) return undefined;
  const hour = half ? (+h % 12) + (half.toLowerCase() === "p" ? 12 : 0) : +h;
  const minutes = hour * 60 + +m - (sign === "-" ? -1 : 1) * (+zoneH * 60 + +zoneM);
  return midnight.getTime() + (minutes * 60 + +s) * 1000 + Number(fraction.padEnd(3, "0").slice(0, 3));
}

/** The common case, at a tenth of the cost. Days that a month may lack are left out: `Date.parse` takes February 30. */
const PLAIN_UTC = /^\d{4}-(?!02-29|02-30)\d\d-([0-2]\d|30)T([01]\d|2[0-3]):\d\d:\d\d(\.\d{3})?Z$/;

function read(text: string, order: DateOrder | undefined): number | undefined {
  if (PLAIN_UTC.test(text)) return Date.parse(text);
  if (UNIX_SECONDS.test(text)) return Math.round(Number(text) * 1000);
  if (UNIX_MS.test(text)) return Number(text);
  return text.length > LONGEST_TIME ? undefined : readSpelled(text.replace(/\s/g, " ").trim(), order);
}

/** Gives Unix milliseconds, or throws a Problem that names `field`. */
export function readTimeMs(text: string, field: string, order?: DateOrder): number {
  const timeMs = read(text, order);
  if (timeMs === undefined || Number.isNaN(timeMs)) {
    const hint = DAY_NUMBER.test(text) ? " If it is from a spreadsheet, format its column as dates." : "";
    throw invalid(`"${field}" must be a time such as 2024-03-01T10:00:00Z, and ${quote(text)} is not one.${hint}`);
  }
  if (timeMs < 0) throw invalid(`"${field}" is before 1970: ${quote(text)}.`);
  if (timeMs > Date.now()) throw invalid(`"${field}" is in the future: ${quote(text)}.`);
  return timeMs;
}
