/** The rows that OVER keeps for the current key. Each is an entry of its own, which is written once and read once. */
import type { KeyedState, NamespacedState } from '../../state/keyed-state.ts';
import type { AggregateCall } from '../expression.ts';
import { columnsIn } from '../planner/expression-tree.ts';
import { operandsOf } from '../planner/grouping.ts';
import type { Row } from '../types.ts';
import type { Stamped } from './latest-rows.ts';

/** Rows whose time has not yet passed. */
export class WaitingRows {
  private readonly counts: NamespacedState<number>;
  private readonly rows: NamespacedState<Stamped>;

  constructor(keyed: KeyedState) {
    this.counts = keyed.namespaced('numbers of waiting rows');
    this.rows = keyed.namespaced('waiting rows');
  }

  /** Tells whether it is the first with this time. */
  add(time: number, row: Stamped): boolean {
    const earlier = this.counts.get(time) ?? 0;
    this.counts.set(time, earlier + 1);
    this.rows.set([time, earlier], row);
    return earlier === 0;
  }

  /** In order of arrival. */
  take(time: number): Stamped[] {
    const peers: Stamped[] = [];
    for (let left = this.counts.get(time) ?? 0; left > 0; left--) {
      const path = [time, peers.length];
      peers.push(this.rows.get(path)!);
      this.rows.remove(path);
    }
    this.counts.remove(time);
    return peers;
  }
}

/** The rows of a bounded frame, by their position in the partition, with only the columns that the aggregates read. */
export class FrameRows {
  private readonly entries: NamespacedState<[time: number, ...values: unknown[]]>;
  private readonly columns: number[];

  constructor(keyed: KeyedState, aggregates: readonly AggregateCall[]) {
    this.entries = keyed.namespaced('frame');
    this.columns = [...new Set(columnsIn(aggregates.flatMap(operandsOf)))];
  }

  put(position: number, time: number, row: Row): void {
    const entry: [number, ...unknown[]] = [time];
    for (const column of this.columns) entry.push(row[column]);
    this.entries.set(position, entry);
  }

  /** Removes the row and gives it, if it is there and earlier than `time`. */
  takeIfBefore(position: number, time: number): Row | undefined {
    const entry = this.entries.get(position);
    if (entry === undefined || entry[0] >= time) return undefined;
    this.entries.remove(position);
    const row: Row = [];
    for (const [at, column] of this.columns.entries()) row[column] = entry[at + 1];
    return row;
  }
}
