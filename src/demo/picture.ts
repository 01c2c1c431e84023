import { seededRandom } from "../ranking/random.js";

const WIDTH = 1200;
const HEIGHT = 600;
const RIDGES = 5;
const RIDGE_POINTS = 7;

/** Hues of the sky's top, its horizon and the land. */
const PALETTES = [
  [215, 30, 230],
  [195, 48, 165],
  [265, 15, 285],
  [205, 190, 205],
  [340, 36, 345],
  [180, 55, 130],
] as const;

/** A landscape, as SVG. The same number always gives the same picture. */
export function drawPicture(seed: number): string {
  const random = seededRandom(seed);
  const between = (least: number, most: number): number => Math.round(least + random() * (most - least));
  const [sky, horizon, land] = PALETTES[seed % PALETTES.length] as (typeof PALETTES)[number];
  const step = WIDTH / (RIDGE_POINTS - 1);

  const ridges = Array.from({ length: RIDGES }, (_, depth) => {
    const heights = Array.from({ length: RIDGE_POINTS }, () => 290 + depth * 62 + between(-55, 45));
    const curves = heights.slice(1).map((y, index) => `S${(index + 0.55) * step} ${y} ${(index + 1) * step} ${y}`);
    const fill = `hsl(${land} ${28 + depth * 3}% ${70 - depth * 13}%)`;
    return `<path d="M0 ${heights[0]}${curves.join("")}V${HEIGHT}H0z" fill="${fill}"/>`;
  });
  const sun = `cx="${between(300, 900)}" cy="${between(150, 240)}" fill="hsl(${horizon} 100% 96%)"`;

  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}">
<linearGradient id="sky" x2="0" y2="1">
<stop stop-color="hsl(${sky} 55% 68%)"/><stop offset=".55" stop-color="hsl(${horizon} 90% 84%)"/>
</linearGradient>
<rect width="${WIDTH}" height="${HEIGHT}" fill="url(#sky)"/>
<circle ${sun} r="96" opacity=".25"/><circle ${sun} r="56"/>
${ridges.join("\n")}
</svg>`;
}
