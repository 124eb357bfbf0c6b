import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { clock, type Format } from './format.ts';
import { Empty } from './parts.tsx';

const HEIGHT = 160;
const COLOURS = 6;
/** Ticks that are round in KiB, MiB and so on. */
const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);

export interface Series<T> {
  label: string;
  value(point: T): number | undefined;
  /** The number of a `--series-N` colour. By default, its position. */
  colour?: number;
  /** For a line that often lies on another. */
  dash?: number[];
}

interface ChartProps<T> {
  points: T[];
  time(point: T): number;
  series: Series<T>[];
  format: Format;
  scale?: 'share' | 'bytes';
}

/** A canvas knows no style sheet, so it asks at each drawing, and follows a change of theme. */
function themed(name: string, alpha = ''): () => string {
  return () => getComputedStyle(document.body).getPropertyValue(name).trim() + alpha;
}

function optionsOf<T>({ series, format, scale }: ChartProps<T>, width: number): uPlot.Options {
  const axis = { stroke: themed('--muted'), font: '11px Inter, system-ui, sans-serif', ticks: { show: false }, gap: 7 };
  const top = (most: number): number => (scale === 'share' ? 1 : Math.max(most * 1.1, 4));
  const colourOf = (position: number): string => `--series-${series[position]?.colour ?? position % COLOURS}`;
  /** The legend has the newest values until the pointer picks others. */
  const shown = (plot: uPlot, index: number, at: number | null): number | undefined =>
    plot.data[index]?.[at ?? plot.data[0].length - 1] ?? undefined;
  return {
    width,
    height: HEIGHT,
    ms: 1,
    padding: [8, 24, 0, 0],
    legend: { markers: { width: 0, fill: (_plot, index) => `var(${colourOf(index - 1)})` } },
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_plot, _least, most) => [0, top(most)] } },
    axes: [
      { ...axis, size: 24, space: 90, grid: { show: false }, values: (_plot, ticks) => ticks.map(clock) },
      {
        ...axis,
        size: 60,
        grid: { stroke: themed('--line'), width: 1 },
        values: (_plot, ticks) => ticks.map((tick) => format(tick)),
        ...(scale === 'bytes' && { incrs: BINARY_STEPS }),
      },
    ],
    series: [
      { label: 'At', value: (_plot, time, _index, at) => (at === null ? '' : clock(time)) },
      ...series.map(({ label, dash }, position): uPlot.Series => {
        const name = colourOf(position);
        return {
          label,
          stroke: themed(name),
          fill: themed(name, '1a'),
          width: 2,
          dash,
          spanGaps: true,
          points: { show: false },
          value: (plot, _value, index, at) => format(shown(plot, index, at)),
        };
      }),
    ],
  };
}

function Plot<T>(props: ChartProps<T>): VNode {
  const { points, time, series } = props;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const data: uPlot.AlignedData = [
    points.map(time),
    ...series.map(({ value }) => points.map((point) => value(point) ?? null)),
  ];
  useEffect(() => {
    const element = holder.current!;
    const made = new uPlot(optionsOf(props, element.clientWidth), data, element);
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    plot.current = made;
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [JSON.stringify(series.map(({ label }) => label))]);
  useEffect(() => plot.current?.setData(data), [points]);
  return <div class="chart" ref={holder} />;
}

/** Lines over time. */
export function Chart<T>(props: ChartProps<T>): VNode {
  return props.points.length < 2 ? <Empty>Not enough has been measured yet.</Empty> : <Plot {...props} />;
}
