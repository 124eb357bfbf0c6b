import type { Key } from '../../codec/key-codec.ts';
import type { Operator, Output, StepContext } from '../../dataflow/operator.ts';
import { type Accumulators, accumulatorsFor } from './accumulators.ts';
import { isPartial, PartialResult, unpackPartial, unpackRecord } from './partials.ts';
import type { WindowPlan } from './plan.ts';
import { Timeline } from './timeline.ts';

/** What all kinds of window share: taking records and partial results, setting late ones aside, and emitting. */
export abstract class WindowOperator implements Operator {
  protected readonly plan: WindowPlan;
  protected readonly accumulators: Accumulators;
  private readonly step: StepContext;
  private readonly timeline: Timeline;
  private readonly lateRecords: { value: number };
  private readonly lateOutput: Output | undefined;

  constructor(step: StepContext, plan: WindowPlan) {
    const { lateTo } = plan;
    this.step = step;
    this.plan = plan;
    this.accumulators = accumulatorsFor(step.keyed, plan);
    this.timeline = new Timeline(step, plan, (time, start) => this.onTimer(time, start));
    this.lateRecords = step.metric('counter', 'late_records');
    this.lateOutput = lateTo === undefined ? undefined : step.sideOutput(lateTo);
    if (lateTo !== undefined && this.lateOutput === undefined) {
      throw new Error(`nothing reads the late records of step "${plan.uid}": call sideOutput('${lateTo}') on it`);
    }
  }

  /** Adds input with timestamps from `first` to `last` to its windows, and tells whether any of them was still there. */
  protected abstract accept(input: unknown, first: number, last: number): boolean;

  /** Timers outlive merged sessions and dropped state, so a timer only asks for a look at what begins at `start`. */
  protected abstract onTimer(time: number, start: number): void;

  push(item: unknown, timestamp: number): void {
    if (isPartial(item)) {
      this.pushPartial(unpackPartial(item, this.plan));
      return;
    }
    const record = unpackRecord(item);
    const time = this.timeline.timeOf(timestamp);
    // A record in the gap between two windows is skipped too, but need not be late.
    if (this.accept(record, time, time) || time + this.plan.latenessMs > this.now) return;
    this.lateRecords.value++;
    this.lateOutput?.push(record, timestamp, '+I');
  }

  private pushPartial(partial: PartialResult | undefined): void {
    if (partial === undefined || this.accept(partial, partial.first, partial.last)) return;
    this.lateRecords.value += partial.count;
  }

  protected get now(): number {
    return this.timeline.passed;
  }

  /** The watermark at which a window is forgotten. */
  protected expiry(end: number): number {
    return Math.min(end - 1 + this.plan.latenessMs, Number.MAX_SAFE_INTEGER);
  }

  /** Merges one accumulator into another, as the later of the two. */
  protected move(from: number, to: number): void {
    const moved = new PartialResult(this.step.keyed.scope.key!, from);
    moved.accumulator = this.accumulators.get(from);
    if (moved.accumulator === undefined) return;
    this.accumulators.remove(from);
    this.accumulators.add(to, moved);
  }

  protected setTimer(time: number, start: number): void {
    this.timeline.setTimer(time, start);
  }

  /** For when the window is to fire or, if it has fired, to be forgotten. */
  protected setNextTimer(start: number, end: number): void {
    this.setTimer(end - 1 > this.now ? end - 1 : this.expiry(end), start);
  }

  /** Downstream code may change the accumulator, so it must be stored first. */
  protected emit(start: number, end: number, accumulator: unknown): void {
    const current = this.step.keyed.scope.key!;
    const key: Key = Array.isArray(current) ? current.slice() : current;
    this.step.output.push(
      { key, start, end, value: this.plan.fold.result(accumulator) },
      this.timeline.timestampOf(end - 1),
      '+I',
    );
  }
}
