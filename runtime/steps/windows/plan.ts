import type { Key } from '../../codec/key-codec.ts';
import type { Aggregate, OperatorStateOptions } from '../../sdk/state.ts';
import { synchronous } from '../stateless.ts';
import type { Windows } from './shapes.ts';
import type { WallClock } from './timeline.ts';

/** All that defines a windowed aggregation. */
export interface WindowPlan {
  uid: string;
  keyOf(record: unknown): Key;
  windows: Windows;
  latenessMs: number;
  /** The tag of the side output for records that come too late. */
  lateTo: string | undefined;
  combine: boolean;
  fold: Fold;
  state: OperatorStateOptions<unknown>;
  /** Event time by default. */
  time?: 'event' | 'processing';
  wallClock?: WallClock | undefined;
  /** For accumulators that grow with their records: about how many values one holds. `state` does not apply to them. */
  weigh?(accumulator: unknown): number;
  /** Set when neither the aggregate nor any step changes a record, so that the combiner needs no copy. */
  recordsNeverChange?: boolean;
}

/** The job's aggregate, with its results checked. Undefined stands for an accumulator that has seen no record. */
export class Fold {
  private readonly aggregate: Aggregate<unknown, unknown, unknown>;

  constructor(aggregate: Aggregate<unknown, unknown, unknown>) {
    this.aggregate = aggregate;
  }

  add(accumulator: unknown, record: unknown): unknown {
    const { aggregate } = this;
    const before = accumulator === undefined ? synchronous(aggregate.create(), 'create') : accumulator;
    return returned(aggregate.add(before, record), 'add');
  }

  merge(earlier: unknown, later: unknown): unknown {
    if (earlier === undefined) return later;
    return later === undefined ? earlier : returned(this.aggregate.merge(earlier, later), 'merge');
  }

  result(accumulator: unknown): unknown {
    return synchronous(this.aggregate.result(accumulator), 'result');
  }
}

function returned(accumulator: unknown, name: string): unknown {
  if (accumulator === undefined) throw new TypeError(`a window's ${name} function must return the accumulator`);
  return synchronous(accumulator, name);
}
