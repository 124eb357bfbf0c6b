import type { Key } from '../../codec/key-codec.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { ValueState } from '../../sdk/state.ts';
import type { StepPlan } from '../relational.ts';
import type { Row } from '../types.ts';
import { rowsEqual } from '../values/order.ts';
import { signOf } from './keyed-step.ts';
import { BatchingStep, weightOf } from './mini-batch.ts';

export type Stamped = [row: Row, timestamp: number];

interface Latest {
  key: Key;
  row: Row | undefined;
  timestamp: number;
  isChanged: boolean;
}

/** One row for each key, whose changes go out at once as a retract stream. It is stored once for each batch. */
export class LatestRows extends BatchingStep<Latest> implements Operator {
  private readonly step: StepContext;
  private readonly rows: ValueState<Stamped>;
  /** Under a TTL even an unchanged row goes out, which keeps it alive in later steps. */
  private readonly skipsUnchanged: boolean;
  private readonly byEventTime: boolean;

  constructor(step: StepContext, { ttlMs }: StepPlan, order: 'event' | 'processing') {
    super();
    this.step = step;
    this.rows = step.keyed.value('latest row', { ttl: ttlMs });
    this.skipsUnchanged = ttlMs === undefined;
    this.byEventTime = order === 'event';
  }

  push(row: Row, timestamp: number, kind: RowKind, _port: number, key: Key): void {
    const { batch } = this;
    const latest = batch.get(key) ?? batch.begin(this.read(key));
    if (signOf(kind) < 0) this.delete(latest);
    else if (!this.byEventTime || latest.row === undefined || timestamp >= latest.timestamp)
      this.replace(latest, row, timestamp);
    batch.grew(weightOf(row));
  }

  protected finish({ key, row, timestamp, isChanged }: Latest): void {
    if (!isChanged) return;
    this.step.keyed.scope.set(key);
    this.rows.update(row && [row, timestamp]);
  }

  private read(key: Key): Latest {
    const stored = this.rows.value();
    return { key, row: stored?.[0], timestamp: stored?.[1] ?? Number.NaN, isChanged: false };
  }

  private replace(latest: Latest, row: Row, timestamp: number): void {
    const { output } = this.step;
    const { row: old, timestamp: since } = latest;
    const isSame = old !== undefined && this.skipsUnchanged && rowsEqual(old, row);
    if (isSame && Object.is(since, timestamp)) return;
    latest.row = row;
    latest.timestamp = timestamp;
    latest.isChanged = true;
    if (isSame) return;
    if (old !== undefined) output.push(old, since, '-U');
    output.push(row, timestamp, old === undefined ? '+I' : '+U');
  }

  private delete(latest: Latest): void {
    const { row, timestamp } = latest;
    if (row === undefined) return;
    latest.row = undefined;
    latest.isChanged = true;
    this.step.output.push(row, timestamp, '-D');
  }
}
