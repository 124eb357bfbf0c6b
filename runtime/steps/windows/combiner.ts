import { copyValue } from '../../codec/plain-data.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { ListState } from '../../sdk/state.ts';
import { type Holder, PaneHolder, SessionHolder } from './holders.ts';
import { type PartialResult, packPartial, packRecord } from './partials.ts';
import type { WindowPlan } from './plan.ts';
import { SessionWindows } from './shapes.ts';

const MOST_ENTRIES = 16_384;
/** Bounds accumulators that grow with their records. */
const MOST_RECORDS = 65_536;
/** Combining rests for a while after a sample in which it saved less than a tenth of the records. */
const SAMPLE_RECORDS = 16_384;
const LEAST_SAVED = SAMPLE_RECORDS / 10;
const RESTING_RECORDS = 32 * SAMPLE_RECORDS;

/** What the window step on the same worker lends to its combiner. */
export interface Downstream {
  readonly progress: { readonly watermark: number };
  /** From every worker of the restored checkpoint. */
  readonly marks: ListState<{ horizon: number; newest: number }>;
}

/** Folds records into partial results ahead of the exchange, so that a hot key's work stays spread over the workers. */
export class Combiner implements Operator {
  private readonly step: StepContext;
  private readonly plan: WindowPlan;
  private readonly findDownstream: () => Downstream;
  private downstream!: Downstream;
  private readonly holder: Holder;
  private readonly enabled: boolean;
  private readonly combinedRecords: { value: number };
  /** A watermark that the window step may have reached although this worker has not, as after a restore. */
  private floor = Number.NEGATIVE_INFINITY;
  private newest = Number.NEGATIVE_INFINITY;
  private held = 0;
  private resting = 0;
  private sampled = 0;
  private combinedBeforeSample = 0;

  constructor(step: StepContext, plan: WindowPlan, findDownstream: () => Downstream) {
    const { windows } = plan;
    const send = (partial: PartialResult): void => step.output.push(packPartial(partial, plan), partial.last, '+I');
    this.step = step;
    this.plan = plan;
    this.findDownstream = findDownstream;
    this.holder =
      windows instanceof SessionWindows ? new SessionHolder(windows.gap, send) : new PaneHolder(windows, send);
    // A worker that returns from idleness cannot know how far the others' windows have come. A partial result of its
    // may turn out late there, and could not be turned back into records for the side output.
    this.enabled = plan.combine && (plan.lateTo === undefined || step.parallelism === 1);
    this.combinedRecords = step.metric('counter', 'combined_records');
  }

  open(): void {
    this.downstream = this.findDownstream();
    for (const { horizon, newest } of this.downstream.marks.get()) {
      this.floor = Math.max(this.floor, horizon);
      this.newest = Math.max(this.newest, newest);
    }
  }

  push(record: unknown, timestamp: number, kind: RowKind): void {
    if (Number.isNaN(timestamp) || kind === '-U' || kind === '-D') throw this.refusal(timestamp);
    const isHeld = this.enabled && --this.resting < 0 && this.hold(record, timestamp);
    if (!isHeld) this.step.output.push(packRecord(record), timestamp, '+I');
    if (timestamp > this.newest) this.newest = timestamp;
  }

  watermark(time: number): void {
    if (time >= this.holder.deadline) this.sendAll();
  }

  release(): void {
    this.sendAll();
    // The end of input is not kept: a restored job may be given more to read.
    const { horizon, newest } = this;
    this.downstream.marks.update([{ horizon: horizon === Number.POSITIVE_INFINITY ? this.floor : horizon, newest }]);
  }

  /** Records of windows that fire by this watermark may be late. */
  private get horizon(): number {
    return Math.max(this.step.progress.watermark, this.downstream.progress.watermark, this.floor);
  }

  private hold(record: unknown, timestamp: number): boolean {
    const { holder, horizon, plan } = this;
    if (++this.sampled > SAMPLE_RECORDS && !this.isWorthIt()) return false;
    if (horizon >= holder.deadline || holder.size >= MOST_ENTRIES || this.held >= MOST_RECORDS) this.sendAll();
    const partial = holder.partialFor(plan.keyOf(record), timestamp, horizon, this.newest);
    if (partial === undefined) return false;
    // `add` may keep or change the record, and so may the code that emitted it.
    partial.accumulator = plan.fold.add(partial.accumulator, copyValue(record));
    if (timestamp < partial.first) partial.first = timestamp;
    if (timestamp > partial.last) partial.last = timestamp;
    if (partial.count++ > 0) this.combinedRecords.value++;
    this.held++;
    return true;
  }

  private isWorthIt(): boolean {
    const saved = this.combinedRecords.value - this.combinedBeforeSample;
    this.combinedBeforeSample = this.combinedRecords.value;
    this.sampled = 0;
    if (saved >= LEAST_SAVED) return true;
    this.sendAll();
    this.resting = RESTING_RECORDS;
    return false;
  }

  private sendAll(): void {
    this.holder.release();
    this.held = 0;
  }

  private refusal(timestamp: number): Error {
    const problem = Number.isNaN(timestamp)
      ? 'a record without a timestamp. Give its source an eventTime, and do not emit it from a processing-time timer'
      : 'a record that takes back an earlier one, and an aggregate can only add';
    return new TypeError(`the windows of step "${this.plan.uid}" got ${problem}`);
  }
}
