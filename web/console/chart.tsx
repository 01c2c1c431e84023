import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import uPlot from "uplot";
import type { Interval } from "./scrape";

export interface ChartSpec {
  title: string;
  /** Said over an empty chart. */
  quiet: string;
  format(value: number): string;
  /** The axis reaches at least this high, so that noise doesn't look like a peak. */
  top: number;
  series: Record<string, (interval: Interval) => number | undefined>;
}

const HEIGHT = 170;
const HALF_LABEL_WIDTH = 20;
const LEAST_SPAN_SECONDS = 60;
const clock = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });

function optionsFor({ series, format, top }: ChartSpec, card: HTMLElement): Omit<uPlot.Options, "width"> {
  // A canvas knows nothing of the theme, so each drawing takes its colours from the card's own parts.
  const styleOf = (selector: string, index = 0): CSSStyleDeclaration =>
    getComputedStyle(card.querySelectorAll(selector)[index] as Element);
  const axis: uPlot.Axis = {
    font: `11px ${getComputedStyle(card).fontFamily}`,
    stroke: () => styleOf("dt").color,
    ticks: { show: false },
    grid: { stroke: () => getComputedStyle(card).borderTopColor, width: 1 },
  };
  return {
    height: HEIGHT,
    padding: [10, 6, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false } },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - LEAST_SPAN_SECONDS), last] },
      y: { range: (_, _least, most) => [0, most > top ? 1.1 * most : top] },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 26,
        space: 100,
        values: timeLabels,
      },
      { ...axis, size: 56, space: 34, values: (_, values) => values.map(format) },
    ],
    series: [
      {},
      ...Object.keys(series).map((_, index): uPlot.Series => {
        const colour = (): string => styleOf(".swatch", index).backgroundColor;
        return { stroke: colour, width: 2, points: { show: false, size: 4, fill: colour, filter: lonePoints } };
      }),
    ],
  };
}

/** A label that would run off the right edge is left out. */
function timeLabels(plot: uPlot, times: number[]): string[] {
  const room = plot.bbox.width / uPlot.pxRatio - HALF_LABEL_WIDTH;
  return times.map((seconds) => (plot.valToPos(seconds, "x") < room ? clock.format(1000 * seconds) : ""));
}

/** A value between two gaps has no line, so it gets a dot. */
function lonePoints({ data }: uPlot, series: number): number[] {
  const values = [...(data[series] ?? [])];
  return [...values.keys()].filter((at) => values[at] != null && values[at - 1] == null && values[at + 1] == null);
}

export function Chart({ spec, intervals }: { spec: ChartSpec; intervals: Interval[] }): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointedAt, setPointedAt] = useState<number | null>(null);
  const columns = useMemo(
    () => Object.values(spec.series).map((read) => intervals.map((interval) => read(interval) ?? null)),
    [spec, intervals],
  );

  useEffect(() => {
    const element = host.current as HTMLElement;
    const hooks = { setCursor: [({ cursor }: uPlot) => setPointedAt(cursor.idx ?? null)] };
    const options = optionsFor(spec, element.closest(".card") as HTMLElement);
    const made = new uPlot({ ...options, width: element.clientWidth, hooks }, undefined, element);
    plot.current = made;
    const resizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizes.observe(element);
    const themes = new MutationObserver(() => made.redraw(false));
    themes.observe(document.documentElement, { attributes: true });
    return () => {
      resizes.disconnect();
      themes.disconnect();
      made.destroy();
    };
  }, [spec]);

  useEffect(() => {
    plot.current?.setData([intervals.map(({ now }) => now.seconds), ...columns]);
  }, [intervals, columns]);

  const isEmpty = columns.flat().every((value) => value === null);
  return (
    <section className="card chart" aria-label={spec.title}>
      <h2>{spec.title}</h2>
      <dl className="legend">
        {Object.keys(spec.series).map((label, index) => {
          const value = columns[index]?.at(pointedAt ?? -1) ?? null;
          return (
            <div key={label}>
              <dt>
                <span className="swatch" /> {label}
              </dt>
              <dd>{value === null ? "–" : spec.format(value)}</dd>
            </div>
          );
        })}
      </dl>
      <div className="plot">
        <div ref={host} aria-hidden="true" />
        {isEmpty && <p className="muted">{intervals.length === 0 ? "Taking the first readings…" : spec.quiet}</p>}
      </div>
    </section>
  );
}
