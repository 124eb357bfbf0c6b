import type { KeyedState } from '../../state/keyed-state.ts';
import { type SortedEntries, SortedIndex } from '../../state/sorted-index.ts';

type Moment = [time: number, serial: number];
/** `serial` grows in order of arrival for as long as the key's index is not empty. */
export type Timed<T> = [time: number, serial: number, item: T];

/** The most entries that a step takes out in one call, so that it can pause in between. */
export const SLICE = 256;
const AFTER_ALL = Number.MAX_SAFE_INTEGER;

/** The current key's items, ordered by time and then by arrival. Items leave only from the front. */
export class TimeIndex<T> {
  private readonly index: SortedIndex<Moment, Timed<T>>;

  constructor(keyed: KeyedState, name: string) {
    const compare = (a: Moment, b: Moment): number => a[0] - b[0] || a[1] - b[1];
    this.index = new SortedIndex(keyed, name, { keyWidth: 2, compare, leafEntries: 8 });
  }

  /** Tells whether the item is now the first. */
  add(time: number, item: T): boolean {
    const entries = this.index.open();
    const isFirst = entries.last([time, AFTER_ALL]) === undefined;
    entries.put([time, entries.nextSerial(), item]);
    entries.save();
    return isFirst;
  }

  addAll(items: readonly [time: number, item: T][]): void {
    const entries = this.index.open();
    for (const [time, item] of items) entries.put([time, entries.nextSerial(), item]);
    entries.save();
  }

  /** Visits the entries from `from` to `to`, inclusive. A visitor that has changed its entry's item returns true. */
  visit(from: number, to: number, visitor: (entry: Timed<T>) => boolean): void {
    const entries = this.index.open();
    entries.ascend([from, 0], (entry) => {
      if (entry[0] <= to && visitor(entry)) entries.put(entry);
      return entry[0] > to;
    });
    entries.save();
  }

  /** The floor is the last entry at or before `time`. */
  lookUp(time: number): { floor: Timed<T> | undefined; holdsSeveral: boolean } {
    const entries = this.index.open();
    return { floor: entries.last([time, AFTER_ALL]), holdsSeveral: entries.holdsSeveral };
  }

  /** Removes a slice of the entries that come before the floor of `time`, and tells whether there may be more. */
  dropBeforeFloor(time: number): boolean {
    const entries = this.index.open();
    const floor = entries.last([time, AFTER_ALL]);
    return floor !== undefined && takeFrom(entries, (entry) => entry !== floor).taken.length === SLICE;
  }

  /** Removes up to `SLICE` entries from the front while they are due. `next` is the first that remains. */
  take(isDue: (entry: Timed<T>) => boolean): Taken<T> {
    return takeFrom(this.index.open(), isDue);
  }
}

interface Taken<T> {
  taken: Timed<T>[];
  next: Timed<T> | undefined;
}

function takeFrom<T>(entries: SortedEntries<Moment, Timed<T>>, isDue: (entry: Timed<T>) => boolean): Taken<T> {
  const taken: Timed<T>[] = [];
  const next = entries.ascend(undefined, (entry) => {
    const stays = taken.length === SLICE || !isDue(entry);
    if (!stays) taken.push(entry);
    return stays;
  });
  for (const entry of taken) entries.remove(entry);
  entries.save();
  return { taken, next };
}
