/** What the steady job's committed output shows. */
import { keyOf, type Load, type Result } from './load.ts';

/** Throws unless the results, in the order of `n`, are those of one uninterrupted run. */
export function checkExactlyOnce(results: readonly Result[], load: Load): void {
  const counts = new Uint32Array(load.keys).fill(1);
  let n = load.keys;
  for (const [index, result] of results.entries()) {
    const expected = load.keys + index * load.every;
    if (result.n !== expected) throw new Error(`The output has record ${result.n} where ${expected} belongs`);
    for (; n <= expected; n++) counts[keyOf(n, load)]!++;
    const count = counts[keyOf(expected, load)];
    if (result.count !== count) throw new Error(`Record ${expected} has the count ${result.count}, not ${count}`);
  }
}

export function firstTime(results: readonly Result[]): number {
  return results.reduce((time, { at }) => Math.min(time, at), Number.POSITIVE_INFINITY);
}

export function lastTime(results: readonly Result[]): number {
  return results.reduce((time, { at }) => Math.max(time, at), Number.NEGATIVE_INFINITY);
}

export function recordsPerSecond(results: readonly Result[]): number {
  return ((results.at(-1)!.n - results[0]!.n) * 1000) / (lastTime(results) - firstTime(results));
}

export function longestPause(results: readonly Result[]): number {
  const times = Float64Array.from(results, ({ at }) => at).sort();
  return times.reduce((longest, time, index) => Math.max(longest, time - (times[index - 1] ?? time)), 0);
}
