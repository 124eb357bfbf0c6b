import type { Output, StepContext } from '../../dataflow/operator.ts';
import type { ValueState } from '../../sdk/state.ts';
import type { StepPlan } from '../relational.ts';
import type { Row } from '../types.ts';
import { rowsEqual } from '../values/order.ts';

export type Stamped = [row: Row, timestamp: number];

/** One row for each key, whose changes go out as a retract stream. */
export class LatestRows {
  private readonly rows: ValueState<Stamped>;
  private readonly output: Output;
  /** Under a TTL even an unchanged row goes out, which keeps it alive in later steps. */
  private readonly skipsUnchanged: boolean;

  constructor(step: StepContext, { ttlMs }: StepPlan) {
    this.rows = step.keyed.value('latest row', { ttl: ttlMs });
    this.output = step.output;
    this.skipsUnchanged = ttlMs === undefined;
  }

  current(): Stamped | undefined {
    return this.rows.value();
  }

  replace(current: Stamped | undefined, row: Row, timestamp: number): void {
    const isUnchanged = current !== undefined && this.skipsUnchanged && rowsEqual(current[0], row);
    if (isUnchanged && Object.is(current[1], timestamp)) return;
    this.rows.update([row, timestamp]);
    if (isUnchanged) return;
    if (current !== undefined) this.output.push(current[0], current[1], '-U');
    this.output.push(row, timestamp, current === undefined ? '+I' : '+U');
  }

  delete(): void {
    const current = this.current();
    if (current === undefined) return;
    this.rows.clear();
    this.output.push(current[0], current[1], '-D');
  }
}
