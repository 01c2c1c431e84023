/** Bar charts as one SVG, which brings its own background and follows the reader's colour scheme. */
import { figure } from "./report.ts";

export interface Panel {
  title: string;
  bars: [name: string, value: number][];
}

const WIDTH = 720;
const MARGIN = 20;
const BARS_FROM = 190;
const LONGEST_BAR = 430;
const LINE = 24;
const BAR = 16;

const STYLE = `
  svg { font: 13px system-ui, sans-serif; --paper: #ffffff; --ink: #1f2328; --ours: #2563eb; --other: #8c959f }
  @media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --ours: #60a5fa; --other: #6e7681 } }
  text { fill: var(--ink) } .title { font-weight: 600 }
  .paper { fill: var(--paper) } .ours { fill: var(--ours) } .other { fill: var(--other) }`;

/** Each panel has its own scale, from zero. */
export function chartOf(panels: Panel[]): string {
  const shapes: string[] = [];
  let y = MARGIN / 2;
  for (const { title, bars } of panels) {
    y += LINE;
    shapes.push(`<text class="title" x="${MARGIN}" y="${y}">${title}</text>`);
    const most = Math.max(...bars.map(([, value]) => value));
    for (const [name, value] of bars) {
      y += LINE;
      const width = Math.max(1, Math.round((LONGEST_BAR * value) / most));
      const colour = name === "Fanline" ? "ours" : "other";
      shapes.push(
        `<text x="${BARS_FROM - 10}" y="${y}" text-anchor="end">${name}</text>`,
        `<rect class="${colour}" x="${BARS_FROM}" y="${y - BAR + 3}" width="${width}" height="${BAR}" rx="2"/>`,
        `<text x="${BARS_FROM + width + 8}" y="${y}">${figure(value)}</text>`,
      );
    }
    y += LINE / 2;
  }
  const height = y + MARGIN / 2;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    "<title>Fanline against its baselines</title>",
    `<style>${STYLE}\n</style>`,
    `<rect class="paper" width="${WIDTH}" height="${height}" rx="8"/>`,
    ...shapes,
    "</svg>\n",
  ].join("\n");
}
