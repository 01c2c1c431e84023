const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

export function whole(value: number): string {
  return Math.round(value).toLocaleString("en");
}

export function brief(value: number): string {
  return compact.format(value < 1 ? Number(value.toFixed(2)) : value);
}

export function size(bytes: number): string {
  const unit = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(bytes || 1) / 3));
  return `${brief(bytes / 1000 ** unit)} ${BYTE_UNITS[unit]}`;
}

export function duration(seconds: number): string {
  return seconds < 1 ? `${brief(1000 * seconds)} ms` : `${brief(seconds)} s`;
}

export function percent(share: number): string {
  return `${brief(100 * share)}%`;
}
