export interface Trend {
  series: string;
  /** The means of the run's three thirds. The first is the warm-up, in which caches and heaps fill. */
  thirds: [number, number, number];
  isFlat: boolean;
}

/** How far the last third may lie above the second. Under light load, V8 is still compiling after 20 minutes. */
const TOLERANCE = 0.1;

export function trendOf(series: string, values: number[]): Trend {
  const mean = (third: number): number => {
    const part = values.slice((third * values.length) / 3, ((third + 1) * values.length) / 3);
    return part.reduce((sum, value) => sum + value, 0) / part.length;
  };
  return { series, thirds: [mean(0), mean(1), mean(2)], isFlat: mean(2) <= mean(1) * (1 + TOLERANCE) };
}
