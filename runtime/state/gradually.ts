import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Gradual } from './entry-cache.ts';

const SLICE_MS = 2;

/** Runs the work to its end in short slices, between which records flow. It takes no more than `share` of the time. */
export async function gradually(work: Gradual, share = 1): Promise<void> {
  let began = performance.now();
  while (!work.next().done) {
    const spent = performance.now() - began;
    if (spent < SLICE_MS) continue;
    await (share < 1 ? setTimeout(spent / share - spent) : setImmediate());
    began = performance.now();
  }
}
