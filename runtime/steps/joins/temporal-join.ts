import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { ValueState } from '../../sdk/state.ts';
import type { TimerQueue } from '../../state/timer-queue.ts';
import { checkTimestamp, isRetraction, type JoinSettings, LEFT } from './join-output.ts';
import { ProbeOutput } from './probe-output.ts';
import { type Timed, TimeIndex } from './time-index.ts';

export interface TemporalJoinSettings extends JoinSettings {
  idleRetention: { minMs: number; maxMs: number } | undefined;
}

type Probe = [row: unknown, kind: RowKind];

const always = (): boolean => true;

/**
 * Joins each left row with the version that the table had at the row's time, once the watermark shows that version to
 * be final. As in Flink, a key has one event-time timer, and its versions are cleaned up only when that fires.
 */
export class TemporalJoin implements Operator {
  private readonly step: StepContext;
  private readonly retention: TemporalJoinSettings['idleRetention'];
  private readonly output: ProbeOutput;
  /** Undefined stands for a retraction. */
  private readonly versions: TimeIndex<unknown>;
  private readonly waiting: TimeIndex<Probe>;
  /** Where more rows are due than one slice holds, they pass through here to get back into their order of arrival. */
  private readonly due: TimeIndex<Timed<Probe>>;
  private readonly timer: ValueState<[time: number, hasDue: boolean]>;
  private readonly timers: TimerQueue;
  private readonly expiry: ValueState<number>;
  private readonly expiryTimers: TimerQueue;

  constructor(step: StepContext, settings: TemporalJoinSettings) {
    const { keyed } = step;
    const { meaning } = settings;
    this.step = step;
    this.retention = settings.idleRetention;
    this.output = new ProbeOutput(step, settings);
    this.versions = new TimeIndex(keyed, `versions of ${meaning}`);
    this.waiting = new TimeIndex(keyed, `waiting rows of ${meaning}`);
    this.due = new TimeIndex(keyed, `due rows of ${meaning}`);
    this.timer = keyed.value(`timer of ${meaning}`);
    this.timers = keyed.timers('event', (time) => this.onEventTime(time));
    // Declared even without a retention, so that one can be taken away again.
    this.expiry = keyed.value(`expiry of ${meaning}`);
    this.expiryTimers = keyed.timers('processing', (time) => this.onExpiry(time));
  }

  push(row: unknown, time: number, kind: RowKind, port = 0): void {
    checkTimestamp(time, port);
    if (port === LEFT) this.waiting.add(time, [row, kind]);
    else this.versions.add(time, isRetraction(kind) ? undefined : row);
    const timer = this.timer.value();
    if (timer === undefined || time < timer[0]) {
      if (timer !== undefined) this.timers.remove(timer[0]);
      this.setTimer(time, timer?.[1] ?? false);
    }
    this.retain();
  }

  private setTimer(time: number, hasDue: boolean): void {
    this.timers.add(time);
    this.timer.update([time, hasDue]);
  }

  /** Does one slice of the key's work. A timer at the same time fires again before the watermark moves on. */
  private onEventTime(time: number): void {
    const { watermark } = this.step.progress;
    const { taken, next } = this.waiting.take((probe) => probe[0] <= watermark);
    const moreIsDue = next !== undefined && next[0] <= watermark;
    let hasDue = moreIsDue || this.timer.value()?.[1] === true;
    let mayHaveOld = true;
    if (hasDue) {
      for (const probe of taken) this.due.add(probe[1], probe);
      if (!moreIsDue) hasDue = this.joinDue();
    } else {
      if (taken.length > 1) taken.sort((a, b) => a[1] - b[1]);
      for (const probe of taken) mayHaveOld = this.join(probe);
    }
    if (hasDue || (mayHaveOld && this.versions.dropBeforeFloor(watermark))) this.setTimer(time, hasDue);
    else if (next !== undefined) this.setTimer(next[0], false);
    else this.timer.clear();
    this.retain();
  }

  /** Tells whether more remain. */
  private joinDue(): boolean {
    const { taken, next } = this.due.take(always);
    for (const [, , probe] of taken) this.join(probe);
    return next !== undefined;
  }

  /** Tells whether the key has several versions. */
  private join([time, , [row, kind]]: Timed<Probe>): boolean {
    const { floor, holdsSeveral } = this.versions.lookUp(time);
    this.output.emit(row, floor?.[2], time, kind);
    return holdsSeveral;
  }

  /** Moves the key's expiry only when it has come closer than the least retention, which saves most timer writes. */
  private retain(): void {
    const { retention } = this;
    if (retention === undefined) return;
    const now = this.step.clock.now();
    const expiry = this.expiry.value();
    if (expiry !== undefined && expiry >= now + retention.minMs) return;
    if (expiry !== undefined) this.expiryTimers.remove(expiry);
    this.expiryTimers.add(now + retention.maxMs);
    this.expiry.update(now + retention.maxMs);
  }

  private onExpiry(time: number): void {
    if (this.expiry.value() !== time) return;
    // Flink would drop the waiting rows too. Here they keep their key alive.
    const isNeeded =
      this.waiting.lookUp(Number.POSITIVE_INFINITY).floor !== undefined || this.timer.value()?.[1] === true;
    if (!isNeeded && this.retention !== undefined && this.versions.take(always).next !== undefined) {
      this.expiryTimers.add(time);
      return;
    }
    this.expiry.clear();
    if (isNeeded) this.retain();
  }
}
