import { setImmediate } from 'node:timers/promises';
import type { Gradual } from './entry-cache.ts';

const SLICE_MS = 2;

/** Runs the work to its end in short slices, between which records flow. */
export async function gradually(work: Gradual): Promise<void> {
  let deadline = performance.now() + SLICE_MS;
  while (!work.next().done) {
    if (performance.now() < deadline) continue;
    await setImmediate();
    deadline = performance.now() + SLICE_MS;
  }
}
