import type { Key } from '../../codec/key-codec.ts';
import type { StepContext } from '../../dataflow/operator.ts';
import type { TimerQueue } from '../../state/timer-queue.ts';
import type { WindowPlan } from './plan.ts';

/** The time that windows are cut from, where that is not epoch time. It may skip an hour or repeat one. */
export interface WallClock {
  timeAt(instant: number): number;
  /** The last instant at which the clock shows this time or an earlier one. */
  lastInstantOf(time: number): number;
  /** The latest time that the clock will not show again after this instant. */
  passedAt(instant: number): number;
}

/** Gives a window step its times and timers, whichever time its windows go by. */
export class Timeline {
  private readonly step: StepContext;
  private readonly wallClock: WallClock | undefined;
  private readonly byClock: boolean;
  private readonly timers: TimerQueue;
  /** When the current record arrived. */
  private arrival = 0;

  constructor(step: StepContext, plan: WindowPlan, onTimer: (time: number, start: number) => void) {
    this.step = step;
    this.wallClock = plan.wallClock;
    this.byClock = plan.time === 'processing';
    this.timers = step.keyed.timers(plan.time ?? 'event', (due: number, namespace: Key | undefined) => {
      if (Array.isArray(namespace)) onTimer(namespace[0], namespace[1]);
      else onTimer(this.byClock ? due - 1 : due, namespace as number);
    });
  }

  /** Call once for each record, before `passed`. */
  timeOf(timestamp: number): number {
    if (this.byClock) this.arrival = this.step.clock.now();
    const instant = this.byClock ? this.arrival : timestamp;
    return this.wallClock === undefined ? instant : this.wallClock.timeAt(instant);
  }

  /** Windows that end by the millisecond after this one have fired, or are about to. */
  get passed(): number {
    const instant = this.byClock ? this.arrival - 1 : this.step.progress.watermark;
    return this.wallClock === undefined ? instant : this.wallClock.passedAt(instant);
  }

  timestampOf(time: number): number {
    return this.wallClock === undefined ? time : this.wallClock.lastInstantOf(time);
  }

  /** By the clock, more records can arrive until the millisecond is over. */
  setTimer(time: number, start: number): void {
    const due = this.timestampOf(time) + (this.byClock ? 1 : 0);
    this.timers.add(due, this.wallClock === undefined ? start : [time, start]);
  }
}
