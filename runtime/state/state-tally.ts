import { COLLECTION_BIT } from './entry-key.ts';

export interface StateSize {
  entries: number;
  /** Of keys and values. */
  bytes: number;
}

/** Entries and bytes by state id. Memory that is never touched costs nothing, so there is room for every id. */
export class StateTally {
  private readonly counts = new Float64Array(2 * COLLECTION_BIT);

  add(stateId: number, entries: number, bytes: number): void {
    const at = 2 * (stateId & (COLLECTION_BIT - 1));
    this.counts[at]! += entries;
    this.counts[at + 1]! += bytes;
  }

  of(stateId: number): StateSize {
    const at = 2 * (stateId & (COLLECTION_BIT - 1));
    return { entries: this.counts[at]!, bytes: this.counts[at + 1]! };
  }
}
