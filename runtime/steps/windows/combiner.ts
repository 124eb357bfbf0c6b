import { copyValue } from '../../codec/plain-data.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import { releasing } from '../../dataflow/origins.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { ListState } from '../../sdk/state.ts';
import { CombiningTrial } from './combining-trial.ts';
import { type Holder, PaneHolder, SessionHolder } from './holders.ts';
import { type PartialResult, packPartial, packRecord } from './partials.ts';
import type { WindowPlan } from './plan.ts';
import { CumulatingWindows, SessionWindows } from './shapes.ts';

const MOST_ENTRIES = 16_384;
/** Bounds accumulators that grow with their records. */
const MOST_RECORDS = 65_536;
/** A held string may be a slice that keeps a whole block of input alive, so behind a filter only time bounds the heap. */
const LONGEST_HOLD_MS = 250;
const RECORDS_PER_CLOCK_READING = 64;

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
  private enabled: boolean;
  private readonly trial: CombiningTrial;
  /** A watermark that the window step may have reached although this worker has not, as after a restore. */
  private floor = Number.NEGATIVE_INFINITY;
  private newest = Number.NEGATIVE_INFINITY;
  private held = 0;
  private untilClockReading = RECORDS_PER_CLOCK_READING;
  private dueAt: number | undefined;

  constructor(step: StepContext, plan: WindowPlan, findDownstream: () => Downstream) {
    const { windows } = plan;
    const send = (partial: PartialResult): void => step.output.push(packPartial(partial, plan), partial.last, '+I');
    this.step = step;
    this.plan = plan;
    this.findDownstream = findDownstream;
    this.holder =
      windows instanceof SessionWindows
        ? new SessionHolder(windows.gap, send)
        : new PaneHolder(windows instanceof CumulatingWindows ? windows.steps : windows, send);
    this.enabled = plan.combine;
    this.trial = new CombiningTrial(step, () => this.sendAll());
  }

  open(): void {
    this.downstream = this.findDownstream();
    for (const { horizon, newest } of this.downstream.marks.get()) {
      this.floor = Math.max(this.floor, horizon);
      this.newest = Math.max(this.newest, newest);
    }
  }

  push(record: unknown, timestamp: number, kind: RowKind): void {
    const { time: domain, wallClock } = this.plan;
    if (domain === 'processing') {
      this.step.output.push(packRecord(record), timestamp, '+I');
      return;
    }
    if (Number.isNaN(timestamp) || kind === '-U' || kind === '-D') throw this.refusal(timestamp);
    const time = wallClock === undefined ? timestamp : wallClock.timeAt(timestamp);
    const isHeld = this.enabled && this.trial.admits() && this.hold(record, time);
    if (!isHeld) this.step.output.push(packRecord(record), timestamp, '+I');
    if (time > this.newest) this.newest = time;
  }

  watermark(time: number): void {
    if (this.passedAt(time) >= this.holder.deadline) this.sendAll();
  }

  /**
   * It can no longer know how far the other workers' windows have come, so a partial result may turn out late there.
   * That is the same as for its records only where a late record is merely dropped.
   */
  wentIdle(): void {
    const { windows, lateTo, latenessMs } = this.plan;
    const judgesEach = windows instanceof SessionWindows || lateTo !== undefined || latenessMs > 0;
    if (judgesEach && this.step.parallelism > 1) this.enabled = false;
  }

  release(): void {
    this.sendAll();
    // The end of input is not kept: a restored job may be given more to read.
    const { horizon, newest } = this;
    this.downstream.marks.update([{ horizon: horizon === Number.POSITIVE_INFINITY ? this.floor : horizon, newest }]);
  }

  /** Records of windows that fire by this watermark may be late. */
  private get horizon(): number {
    const watermark = Math.max(this.step.progress.watermark, this.downstream.progress.watermark);
    return Math.max(this.passedAt(watermark), this.floor);
  }

  private passedAt(watermark: number): number {
    const { wallClock } = this.plan;
    return wallClock === undefined ? watermark : wallClock.passedAt(watermark);
  }

  private hold(record: unknown, timestamp: number): boolean {
    const { holder, horizon, plan } = this;
    const isFull = holder.size >= MOST_ENTRIES || this.held >= MOST_RECORDS;
    if (horizon >= holder.deadline || isFull || this.isOverdue()) this.sendAll();
    const partial = holder.partialFor(plan.keyOf(record), timestamp, horizon, this.newest);
    if (partial === undefined) return false;
    // `add` may keep or change the record, and so may the code that emitted it.
    partial.accumulator = plan.fold.add(partial.accumulator, plan.recordsNeverChange ? record : copyValue(record));
    if (timestamp < partial.first) partial.first = timestamp;
    if (timestamp > partial.last) partial.last = timestamp;
    if (partial.count++ > 0) this.trial.saved();
    this.held++;
    return true;
  }

  private isOverdue(): boolean {
    if (--this.untilClockReading > 0) return false;
    this.untilClockReading = RECORDS_PER_CLOCK_READING;
    const now = this.step.clock.now();
    this.dueAt ??= now + LONGEST_HOLD_MS;
    return now >= this.dueAt;
  }

  private sendAll(): void {
    releasing(() => this.holder.release());
    this.held = 0;
    this.dueAt = undefined;
  }

  private refusal(timestamp: number): Error {
    const problem = Number.isNaN(timestamp)
      ? 'a record without a timestamp. Give its source an eventTime, and do not emit it from a processing-time timer'
      : 'a record that takes back an earlier one, and an aggregate can only add';
    return new TypeError(`the windows of step "${this.plan.uid}" got ${problem}`);
  }
}
