import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { ValueState } from '../../sdk/state.ts';
import type { Stream } from '../../sdk/stream.ts';
import type { TimerQueue } from '../../state/timer-queue.ts';
import { SLICE, type Timed, TimeIndex } from '../../steps/joins/time-index.ts';
import type { Slots } from '../aggregates/aggregate-function.ts';
import { Aggregation, ROWS } from '../aggregates/aggregation.ts';
import { refuseLag } from '../aggregates/calls.ts';
import { StoredTotals } from '../aggregates/stored-totals.ts';
import type { OverAggregate } from '../relational.ts';
import { SqlError } from '../sql-error.ts';
import type { Row } from '../types.ts';
import { keyedStep } from './keyed-step.ts';
import type { Stamped } from './latest-rows.ts';

/** The namespace of the timer that frees a bounded frame. */
const EXPIRY = 'expiry';

type Partition = [
  total: Slots,
  /** The time of the last row that went out. */
  reached: number,
  /** When a bounded frame is freed, if ever. */
  expiresAt: number | null,
];

export function overAggregate(input: Stream<Row>, plan: OverAggregate): Stream<Row> {
  if (plan.updating) throw new SqlError('OVER cannot take rows that are updated or deleted. Use GROUP BY');
  const isBounded = plan.frame.preceding !== undefined;
  if (isBounded) refuseLag(plan.aggregates);
  const aggregation = new Aggregation(plan.aggregates, isBounded, plan.environment);
  return keyedStep(input, plan, (step) => new OverOperator(step, plan, aggregation));
}

/**
 * Rows wait until their time has passed, and then enter their partition's total in order. A bounded frame keeps its
 * rows to take them back later, so it cannot expire entry by entry: a timer frees it as a whole.
 */
class OverOperator implements Operator {
  private readonly step: StepContext;
  private readonly plan: OverAggregate;
  private readonly aggregation: Aggregation;
  private readonly totals: StoredTotals;
  private readonly partition: ValueState<Partition>;
  private readonly waiting: TimeIndex<Stamped>;
  private readonly frame: TimeIndex<Row>;
  private readonly timers: TimerQueue;
  private readonly expiries: TimerQueue;
  private readonly lateRecords: { value: number };
  /** How many milliseconds the frame reaches back, if that is what bounds it. */
  private readonly reachMs: number | undefined;

  constructor(step: StepContext, plan: OverAggregate, aggregation: Aggregation) {
    const { keyed } = step;
    const { unit, preceding } = plan.frame;
    const ttlMs = preceding === undefined ? plan.ttlMs : undefined;
    const onTimer = (time: number, namespace: unknown): void =>
      namespace === EXPIRY ? this.expire(time) : this.emitWaiting(plan.time === 'event' ? time : time - 1);
    this.step = step;
    this.plan = plan;
    this.aggregation = aggregation;
    this.reachMs = unit === 'range' ? preceding : undefined;
    this.totals = new StoredTotals(keyed, aggregation, { retracts: preceding !== undefined, ttlMs });
    this.partition = keyed.value('partition', { ttl: ttlMs });
    this.waiting = new TimeIndex(keyed, 'waiting rows', false);
    this.frame = new TimeIndex(keyed, 'frame', false);
    this.timers = keyed.timers(plan.time, onTimer);
    const expiresByClock = plan.time === 'event' && this.reachMs === undefined;
    this.expiries = expiresByClock ? keyed.timers('processing', onTimer) : this.timers;
    this.lateRecords = step.metric('counter', 'late_records');
  }

  push(row: Row, timestamp: number): void {
    const { plan, step } = this;
    if (plan.time === 'processing') {
      const now = step.clock.now();
      if (this.reachMs === undefined) this.emitPeers(now, [[row, timestamp]]);
      else this.wait(now, [row, timestamp]);
    } else if (this.isLate(timestamp)) {
      this.lateRecords.value++;
    } else {
      this.wait(timestamp, [row, timestamp]);
    }
  }

  /** The end of input stops the clock, and the rows of its last millisecond would stay behind. */
  watermark(time: number): void {
    if (time !== Number.POSITIVE_INFINITY || this.plan.time === 'event') return;
    const until = this.step.clock.now() + 1;
    while (this.timers.fireNext(until));
  }

  /** As in Flink, a bounded frame takes a row behind the watermark unless its partition has gone past it. */
  private isLate(timestamp: number): boolean {
    if (timestamp > this.step.progress.watermark) return false;
    if (this.plan.frame.preceding === undefined) return true;
    return timestamp <= (this.partition.value()?.[1] ?? Number.NEGATIVE_INFINITY);
  }

  /** Only a partition's earliest row has a timer. */
  private wait(time: number, row: Stamped): void {
    if (this.waiting.add(time, row)) this.setTimer(time);
  }

  private setTimer(time: number): void {
    this.timers.add(this.plan.time === 'event' ? time : time + 1);
  }

  private emitWaiting(time: number): void {
    const peers: Stamped[] = [];
    const next = drain(
      this.waiting,
      ([other]) => other <= time,
      (row) => peers.push(row),
    );
    if (next !== undefined) this.setTimer(next[0]);
    if (peers.length > 0) this.emitPeers(time, peers);
  }

  /** In a frame of RANGE, rows with the same time all see one another. */
  private emitPeers(time: number, peers: Stamped[]): void {
    const { aggregation, reachMs } = this;
    const { unit, preceding } = this.plan.frame;
    const partition = this.partition.value() ?? [aggregation.createTotal(), time, null];
    const [total] = partition;
    const emit = ([row, timestamp]: Stamped): void =>
      this.step.output.push(aggregation.appendResults(row.slice(), total), timestamp, '+I');
    if (reachMs !== undefined) this.takeBack(total, ([other]) => other < time - reachMs);
    partition[1] = Math.max(partition[1], time);
    for (const peer of peers) {
      if (unit === 'rows' && preceding !== undefined) {
        let surplus = (total[ROWS] as number) - preceding;
        if (surplus > 0) this.takeBack(total, () => surplus-- > 0);
      }
      if (preceding !== undefined) this.frame.add(partition[1], peer[0]);
      this.totals.add(total, peer[0], 1);
      if (unit === 'rows') emit(peer);
    }
    if (unit === 'range') peers.forEach(emit);
    if (preceding !== undefined) this.prolong(partition, time);
    this.partition.update(partition);
  }

  private takeBack(total: Slots, isDue: (entry: Timed<Row>) => boolean): void {
    drain(this.frame, isDue, (row) => this.totals.add(total, row, -1));
  }

  /** The timer stays, and finds the new time when it is due. A range lingers by half its length, as in Flink. */
  private prolong(partition: Partition, time: number): void {
    const { reachMs } = this;
    const { ttlMs } = this.plan;
    const before = partition[2];
    if (reachMs === undefined) partition[2] = ttlMs === undefined ? null : this.step.clock.now() + ttlMs;
    else if (before === null || before <= time + reachMs + 1) partition[2] = time + Math.floor(reachMs * 1.5) + 1;
    if (before === null && partition[2] !== null) this.expiries.add(partition[2], EXPIRY);
  }

  private expire(time: number): void {
    const partition = this.partition.value();
    if (partition?.[2] == null) return;
    if (time < partition[2]) {
      this.expiries.add(partition[2], EXPIRY);
      return;
    }
    this.takeBack(partition[0], () => true);
    // While rows wait, the partition still knows which others are late.
    if (this.waiting.floor(Number.POSITIVE_INFINITY) === undefined) this.partition.clear();
    else this.partition.update([this.aggregation.createTotal(), partition[1], null]);
  }
}

/** Removes all that is due from the front, and gives the first entry that stays. */
function drain<T>(
  index: TimeIndex<T>,
  isDue: (entry: Timed<T>) => boolean,
  use: (item: T) => void,
): Timed<T> | undefined {
  for (;;) {
    const { taken, next } = index.take(isDue);
    for (const entry of taken) use(entry[2]);
    if (taken.length < SLICE) return next;
  }
}
