import { ByteWriter } from '../codec/bytes.ts';
import type { TimerHeap } from './timer-heap.ts';

const MOST_TIMERS = 64;

/** The timers that were last taken off a heap, in order, so that their entries can be fetched together. */
export class NextTimers {
  /** The entry of timer `i` lies between `bounds[i]` and `bounds[i + 1]`. */
  readonly entries = new ByteWriter();
  readonly bounds = new Int32Array(MOST_TIMERS + 1);
  count = 0;
  private readonly times = new Float64Array(MOST_TIMERS);
  private next = 0;

  get earliest(): number {
    return this.next < this.count ? this.times[this.next]! : Number.POSITIVE_INFINITY;
  }

  /** Call once all have been shifted. */
  takeFrom(heap: TimerHeap): void {
    this.clear();
    for (; this.count < MOST_TIMERS && heap.size > 0; this.count++) {
      this.times[this.count] = heap.earliest;
      heap.pop(this.entries);
      this.bounds[this.count + 1] = this.entries.length;
    }
  }

  /** Appends the first timer's entry to `out`. */
  shift(out: ByteWriter): void {
    const start = this.bounds[this.next++]!;
    out.copy(this.entries, start, this.bounds[this.next]! - start);
  }

  clear(): void {
    this.entries.length = 0;
    this.count = 0;
    this.next = 0;
  }
}
