import type { KeyedState } from '../../state/keyed-state.ts';
import { SortedIndex } from '../../state/sorted-index.ts';

export interface Span {
  start: number;
  end: number;
}

/** The spans of time, none overlapping another, in which the current key has records. */
export class SpanIndex {
  private readonly index: SortedIndex<[start: number], [start: number, end: number]>;

  constructor(keyed: KeyedState, name: string) {
    this.index = new SortedIndex(keyed, name, { keyWidth: 1, compare: (a, b) => a[0] - b[0], leafEntries: 16 });
  }

  get isEmpty(): boolean {
    return this.index.open().first() === undefined;
  }

  /** In order, the spans that overlap or touch `[from, to]`. */
  touching(from: number, to: number): Span[] {
    const found: Span[] = [];
    this.index.open().descend([to], ([start, end]) => {
      if (end >= from) found.push({ start, end });
      return end < from;
    });
    return found.reverse();
  }

  /** Adds a span, or moves the end of the one with this start. */
  put(start: number, end: number): void {
    const spans = this.index.open();
    spans.put([start, end]);
    spans.save();
  }

  remove(start: number): void {
    const spans = this.index.open();
    spans.remove([start]);
    spans.save();
  }
}
