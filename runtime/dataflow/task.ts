import type { Signal } from './batch.ts';
import type { Operator } from './operator.ts';
import { Stopwatch } from './stopwatch.ts';

/** Where a task's records leave it: an edge to another task, or a sink. */
export interface Exit {
  /** While it is, the task takes no more input. */
  readonly blocked: boolean;
  watermark?(time: number): void;
  signal?(signal: Exclude<Signal, 'watermark'>): void;
  barrier?(): void;
  /** Called whenever the task pauses, so that nothing waits for a batch to fill. */
  flush(): void;
}

/** Reading the clock costs as much as a cheap record, so a task does so after up to this many. */
const LONGEST_STRIDE = 32;
const SLOW_STRIDE_MS = 0.5;
/** How long a step may batch its output while the worker stays busy. */
const LONGEST_BATCH_MS = 200;

/** A source or an input queue, together with the steps that are fused behind it. */
export abstract class Task {
  /** Of the task's input. */
  watermark = Number.NEGATIVE_INFINITY;
  /** Whether the current checkpoint's barrier has gone out. If so, the task waits for `resume`. */
  passedBarrier = false;
  ended = false;
  /** The time that it has run, and the time that an exit has held it back. */
  busyMs = 0;
  readonly backPressure = new Stopwatch();
  /** As the steps behind the task's first see it. */
  readonly downstream = { watermark: Number.NEGATIVE_INFINITY };
  /** Upstream ones first. */
  readonly operators: Operator[] = [];
  readonly exits: Exit[] = [];
  /** The watermark that has gone downstream. */
  protected emitted = Number.NEGATIVE_INFINITY;
  private idle = false;
  private stride = 1;
  private untilCheck = 1;
  private checkedAt = 0;
  private batchDueAt: number | undefined;

  /** Works until the deadline (in `performance.now()` time) at the latest, and tells whether it did anything. */
  abstract run(deadline: number): boolean;

  get blocked(): boolean {
    for (const exit of this.exits) if (exit.blocked) return true;
    return false;
  }

  get isIdle(): boolean {
    return this.idle;
  }

  get isBatching(): boolean {
    return this.operators.some((operator) => operator.isBatching);
  }

  /** Releases the steps that are batching, if they have waited enough, and tells whether it did. */
  releaseBatches(now: number, isOutOfWork: boolean): boolean {
    this.batchDueAt = this.isBatching ? (this.batchDueAt ?? now + LONGEST_BATCH_MS) : undefined;
    if (this.batchDueAt === undefined || (now < this.batchDueAt && !isOutOfWork) || this.blocked) return false;
    for (const operator of this.operators) if (operator.isBatching) operator.release?.();
    this.batchDueAt = undefined;
    return true;
  }

  flush(): void {
    for (const exit of this.exits) exit.flush();
  }

  resume(): void {
    this.passedBarrier = false;
  }

  passBarrier(): void {
    this.release();
    for (const exit of this.exits) exit.barrier?.();
    this.passedBarrier = true;
  }

  /** Call after each record or timer. */
  protected mustPause(deadline: number): boolean {
    if (--this.untilCheck > 0) return false;
    const now = performance.now();
    this.stride =
      now - this.checkedAt > SLOW_STRIDE_MS ? (this.stride + 1) >> 1 : Math.min(this.stride + 1, LONGEST_STRIDE);
    this.untilCheck = this.stride;
    this.checkedAt = now;
    return now >= deadline || this.blocked;
  }

  protected emitWatermark(reached: number, time = reached): void {
    this.emitted = reached;
    if (time === Number.NEGATIVE_INFINITY) return;
    for (const operator of this.operators) operator.watermark?.(time);
    this.downstream.watermark = time;
    // The end of input has its own signal: an infinite watermark would overrule inputs that are merely idle.
    if (time !== Number.POSITIVE_INFINITY) for (const exit of this.exits) exit.watermark?.(time);
  }

  protected setIdle(idle: boolean): void {
    if (idle === this.idle) return;
    this.idle = idle;
    this.emitSignal(idle ? 'idle' : 'active');
    if (idle) for (const operator of this.operators) operator.wentIdle?.();
  }

  protected emitSignal(signal: Exclude<Signal, 'watermark'>): void {
    this.release();
    for (const exit of this.exits) exit.signal?.(signal);
    if (signal === 'end') this.ended = true;
  }

  private release(): void {
    for (const operator of this.operators) operator.release?.();
  }
}
