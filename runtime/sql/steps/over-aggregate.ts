import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { ValueState } from '../../sdk/state.ts';
import type { Stream } from '../../sdk/stream.ts';
import type { TimerQueue } from '../../state/timer-queue.ts';
import type { Slots } from '../aggregates/aggregate-function.ts';
import { Aggregation, ROWS } from '../aggregates/aggregation.ts';
import { refuseLag } from '../aggregates/calls.ts';
import { StoredTotals } from '../aggregates/stored-totals.ts';
import type { OverAggregate } from '../relational.ts';
import type { Row } from '../types.ts';
import { keyedStep } from './keyed-step.ts';
import type { Stamped } from './latest-rows.ts';
import { FrameRows, WaitingRows } from './over-rows.ts';

/** The namespace of the timer that frees a bounded frame. */
const EXPIRY = 'expiry';

type Partition = [
  total: Slots,
  /** The time of the last row that went out. */
  reached: number,
  /** When a bounded frame is freed, if ever. */
  expiresAt: number | null,
  /** The position of a bounded frame's oldest row. */
  oldest: number,
];

export function overAggregate(input: Stream<Row>, plan: OverAggregate): Stream<Row> {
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
  private readonly waiting: WaitingRows;
  private readonly frame: FrameRows;
  private readonly timers: TimerQueue;
  private readonly expiries: TimerQueue;
  private readonly lateRecords: { value: number };
  /** How many milliseconds the frame reaches back, if that is what bounds it. */
  private readonly reachMs: number | undefined;
  /** By the clock, a row's peers can arrive until its millisecond is over. */
  private readonly delayMs: number;

  constructor(step: StepContext, plan: OverAggregate, aggregation: Aggregation) {
    const { keyed } = step;
    const { unit, preceding } = plan.frame;
    const ttlMs = preceding === undefined ? plan.ttlMs : undefined;
    const onTimer = (time: number, namespace: unknown): void =>
      namespace === EXPIRY ? this.expire(time) : this.emitWaiting(time - this.delayMs);
    this.step = step;
    this.plan = plan;
    this.aggregation = aggregation;
    this.reachMs = unit === 'range' ? preceding : undefined;
    this.delayMs = plan.time === 'event' ? 0 : 1;
    this.totals = new StoredTotals(keyed, aggregation, { retracts: preceding !== undefined, ttlMs });
    this.partition = keyed.value('partition', { ttl: ttlMs });
    this.waiting = new WaitingRows(keyed);
    this.frame = new FrameRows(keyed, plan.aggregates);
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
    const until = this.step.clock.now() + this.delayMs;
    while (this.timers.fireNext(until));
  }

  /** As in Flink, a bounded frame takes a row behind the watermark unless its partition has gone past it. */
  private isLate(timestamp: number): boolean {
    if (timestamp > this.step.progress.watermark) return false;
    if (this.plan.frame.preceding === undefined) return true;
    return timestamp <= (this.partition.value()?.[1] ?? Number.NEGATIVE_INFINITY);
  }

  private wait(time: number, row: Stamped): void {
    if (this.waiting.add(time, row)) this.timers.add(time + this.delayMs);
  }

  private emitWaiting(time: number): void {
    this.emitPeers(time, this.waiting.take(time));
  }

  /** In a frame of RANGE, rows with the same time all see one another. */
  private emitPeers(time: number, peers: Stamped[]): void {
    const { aggregation, reachMs } = this;
    const { unit, preceding } = this.plan.frame;
    const partition = this.partition.value() ?? [aggregation.createTotal(), time, null, 0];
    const [total] = partition;
    const emit = ([row, timestamp]: Stamped): void =>
      this.step.output.push(aggregation.appendResults(row.slice(), total), timestamp, '+I');
    if (reachMs !== undefined) this.trim(partition, 0, time - reachMs);
    partition[1] = Math.max(partition[1], time);
    for (const peer of peers) {
      if (unit === 'rows' && preceding !== undefined) this.trim(partition, preceding);
      if (preceding !== undefined) this.frame.put(partition[3] + (total[ROWS] as number), time, peer[0]);
      this.totals.add(total, peer[0], 1);
      if (unit === 'rows') emit(peer);
    }
    if (unit === 'range') peers.forEach(emit);
    if (preceding !== undefined) this.prolong(partition, time);
    this.partition.update(partition);
  }

  /** Takes back the frame's oldest rows while they are earlier than `time` and more than `kept` remain. */
  private trim(partition: Partition, kept: number, time = Number.POSITIVE_INFINITY): void {
    const [total] = partition;
    while ((total[ROWS] as number) > kept) {
      const row = this.frame.takeIfBefore(partition[3], time);
      if (row === undefined) return;
      partition[3]++;
      this.totals.add(total, row, -1);
    }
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
    this.trim(partition, 0);
    this.partition.clear();
  }
}
