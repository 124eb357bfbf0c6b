import { setImmediate } from 'node:timers/promises';
import type { Gradual } from './entry-cache.ts';

const SLICE_MS = 2;
/** A turn of the event loop that is shorter than this had no records to handle. */
const IDLE_TURN_MS = 0.2;
/** With more, records would queue up in a worker at half load. */
export const UNFELT_SHARE = 0.2;

/** Runs the work to its end in short slices. It gets the time that records leave over, and `leastShare` in any case. */
export async function gradually(work: Gradual, leastShare = 0.5): Promise<void> {
  let began = performance.now();
  while (!work.next().done) {
    const now = performance.now();
    if (now - began < SLICE_MS) continue;
    const dueAt = began + (now - began) / leastShare;
    began = now;
    for (let wasBusy = true; wasBusy && began < dueAt; ) {
      await setImmediate();
      wasBusy = performance.now() - began > IDLE_TURN_MS;
      began = performance.now();
    }
  }
}
