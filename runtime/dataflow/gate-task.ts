import { KeySampler } from '../observe/key-sampler.ts';
import type { KeyedState } from '../state/keyed-state.ts';
import type { Clock } from '../state/state-host.ts';
import type { StateTable } from '../state/state-table.ts';
import type { TimerQueue } from '../state/timer-queue.ts';
import { type Batch, isRecord, type Signal } from './batch.ts';
import type { InputChannel } from './input-channel.ts';
import { applySignal, combinedWatermark, isActive } from './input-progress.ts';
import type { Operator } from './operator.ts';
import { emptyHand, inHand } from './origins.ts';
import { describeKey, StepError } from './step-error.ts';
import { Task } from './task.ts';

const PAUSED = Number.MAX_SAFE_INTEGER;
/** In a row, for the slowest input. Equal turns would let a backlog's inputs drift apart, and state grow with the gap. */
const MOST_FAVOURED_TURNS = 4;

/** How far a step's event time has come. The second lags while timers are still to fire. Absent means "not begun". */
export interface Watermarks {
  current?: number;
  emitted?: number;
}

/** A step that takes its input from queues. It aligns barriers and watermarks, and fires the step's timers. */
export class GateTask extends Task {
  readonly id: string;
  readonly channels: InputChannel[] = [];
  /** In-flight records of the restored checkpoint, which go ahead of all else, in this order. */
  readonly restored: InputChannel[] = [];
  /** The queued step itself. */
  head!: Operator;
  /** Whether input behind a barrier is processed before the snapshot, which gives up exactly-once. */
  atLeastOnce = false;
  recordsIn = 0;
  readonly keySampler = new KeySampler();
  readonly name: string;
  private readonly keyed: KeyedState;
  private readonly clock: Clock;
  private table!: StateTable;
  private turn = 0;
  private favouredTurns = 0;
  private lastFinite = Number.NEGATIVE_INFINITY;
  private readonly loadedPorts = new Set<number>();
  /** The timers of `head.waitsFor`, from when its port has loaded until they have all fired. */
  private backlog: TimerQueue | undefined;

  constructor(id: string, name: string, keyed: KeyedState, clock: Clock) {
    super();
    this.id = id;
    this.name = name;
    this.keyed = keyed;
    this.clock = clock;
  }

  start(table: StateTable, watermarks: Watermarks | undefined): void {
    this.table = table;
    this.lastFinite = watermarks?.current ?? Number.NEGATIVE_INFINITY;
    this.watermark = this.lastFinite;
    this.emitted = watermarks?.emitted ?? Number.NEGATIVE_INFINITY;
  }

  /** The end of input is not kept: a restored source reports it again, unless it has been given more to read. */
  get watermarks(): Watermarks {
    const finite = (time: number): number | undefined => (Number.isFinite(time) ? time : undefined);
    return { current: finite(this.lastFinite), emitted: finite(Math.min(this.emitted, this.lastFinite)) };
  }

  /** When the next processing-time timer may be due. */
  get nextWakeUp(): number {
    const waiting = this.ended || this.passedBarrier || this.blocked;
    return (waiting ? undefined : this.keyed.timerQueues.processing?.nextTime) ?? Number.POSITIVE_INFINITY;
  }

  override resume(): void {
    super.resume();
    for (const channel of this.channels) channel.atBarrier = false;
  }

  run(deadline: number): boolean {
    return !this.passedBarrier && this.asStep(() => this.work(deadline));
  }

  override releaseBatches(now: number, isOutOfWork: boolean): boolean {
    return this.asStep(() => super.releaseBatches(now, isOutOfWork));
  }

  /** A failure names the step and the key. */
  private asStep(action: () => boolean): boolean {
    const { scope } = this.keyed;
    try {
      return action();
    } catch (error) {
      const key = scope.key === undefined ? '' : `, key ${describeKey(scope.key)}`;
      const failure = new StepError(`step "${this.name}"${key}`, error);
      throw inHand.origin === undefined ? failure : StepError.handling(inHand.origin, failure);
    } finally {
      emptyHand();
      scope.key = undefined;
    }
  }

  /** Whether timers have to fire before the task takes more input. */
  private get isBehind(): boolean {
    return this.emitted < this.watermark || this.backlog !== undefined;
  }

  private get isWaiting(): boolean {
    const { waitsFor } = this.head;
    return waitsFor !== undefined && !this.loadedPorts.has(waitsFor.port);
  }

  private work(deadline: number): boolean {
    if (this.isBehind) {
      if (this.blocked) return false;
      this.fireEventTimers(deadline);
      return true;
    }
    let worked =
      !this.blocked && !this.ended && this.fire(this.keyed.timerQueues.processing, this.clock.now(), deadline) > 0;
    const { channels, restored } = this;
    if (restored.length > 0) {
      const batch = restored[0]!.head(true);
      if (batch === undefined) restored.shift();
      return batch === undefined || (!this.blocked && this.consume(restored[0]!, batch, deadline)) || worked;
    }
    const slowest = this.favouredTurns++ < MOST_FAVOURED_TURNS ? this.slowestChannel() : undefined;
    if (slowest !== undefined && this.serve(slowest, deadline)) return true;
    this.favouredTurns = 0;
    for (let tried = 0; tried < channels.length && !this.isBehind; tried++) {
      worked = this.serve(channels[this.turn++ % channels.length]!, deadline) || worked;
      if (worked && performance.now() >= deadline) break;
    }
    if (this.isBehind || !channels.every((channel) => channel.atBarrier)) return worked;
    this.passBarrier();
    return true;
  }

  /** An input with work that holds event time back while another is ahead. */
  private slowestChannel(): InputChannel | undefined {
    const { channels, watermark } = this;
    if (!channels.some((channel) => channel.watermark > watermark)) return undefined;
    return channels.find((channel) => channel.watermark <= watermark && isActive(channel) && !channel.isEmpty);
  }

  private serve(channel: InputChannel, deadline: number): boolean {
    const batch = channel.head(this.atLeastOnce);
    return batch !== undefined && !this.blocked && this.consume(channel, batch, deadline);
  }

  private consume(channel: InputChannel, batch: Batch, deadline: number): boolean {
    const { head, table } = this;
    const { scope, readAhead } = this.keyed;
    const { kinds, values, times, keys, origins } = batch;
    const { port } = channel.edge;
    const start = channel.position;
    const end = head.ready?.(batch, start) ?? batch.length;
    const { reads, misses } = table;
    const { recordsIn } = this;
    if (start === 0) readAhead.fetch(table, keys);
    let at = start;
    while (at < end) {
      const kind = kinds[at]!;
      const index = at++;
      if (isRecord(kind)) {
        const key = keys[index];
        if (key === undefined) scope.key = undefined;
        else scope.set(key);
        this.recordsIn++;
        if (origins !== undefined) inHand.origin = origins.get(index);
        head.push(values[index], times[index]!, kind, port, key);
        if (origins !== undefined) inHand.origin = undefined;
      } else {
        this.take(channel, kind, times[index]!);
        if (this.isBehind && !this.fireEventTimers(deadline)) break;
      }
      if (this.mustPause(deadline)) break;
    }
    readAhead.learn(this.recordsIn - recordsIn, table.reads - reads, table.misses - misses);
    channel.position = at;
    channel.records += this.recordsIn - recordsIn;
    this.keySampler.offer(keys, start, at);
    if (at === batch.length) channel.finishHead();
    return at > start;
  }

  /** Event time never goes back, even when an input that was idle returns with an older watermark. */
  private take(channel: InputChannel, signal: Signal, time: number): void {
    const { channels } = this;
    applySignal(channel, signal, time);
    this.lastFinite = Math.max(this.lastFinite, this.restored.length > 0 ? time : combinedWatermark(channels));
    this.watermark = this.lastFinite;
    if (signal === 'watermark') return;
    if (signal === 'loaded' || signal === 'end') {
      channel.loaded = true;
      this.noteLoaded(channel.edge.port);
    }
    if (channels.every(({ ended }) => ended)) this.watermark = Number.POSITIVE_INFINITY;
    // While timers are due, their output is still to come.
    this.setIdle(!this.isBehind && !this.isWaiting && !channels.some(isActive));
  }

  private noteLoaded(port: number): void {
    if (this.loadedPorts.has(port) || this.channels.some(({ edge, loaded }) => edge.port === port && !loaded)) return;
    this.loadedPorts.add(port);
    this.keyed.scope.key = undefined;
    this.head.loaded?.(port);
    if (this.head.waitsFor?.port === port) this.backlog = this.head.waitsFor.timers;
    else this.passLoaded();
  }

  private passLoaded(): void {
    if (this.channels.every((channel) => channel.loaded)) this.emitSignal('loaded');
  }

  /** Tells whether it got through all that are due, in which case the watermark has moved on downstream. */
  private fireEventTimers(deadline: number): boolean {
    if (this.backlog !== undefined) {
      if (this.fire(this.backlog, Number.POSITIVE_INFINITY, deadline) === PAUSED) return false;
      this.backlog = undefined;
      this.passLoaded();
    }
    const queue = this.keyed.timerQueues.event;
    if (
      queue !== undefined &&
      queue.nextTime <= this.watermark &&
      this.fire(queue, this.watermark, deadline) === PAUSED
    ) {
      return false;
    }
    this.keyed.scope.key = undefined;
    const { watermark, isWaiting } = this;
    this.emitWatermark(watermark, isWaiting ? Number.NEGATIVE_INFINITY : watermark - (this.head.watermarkDelay ?? 0));
    if (this.watermark === Number.POSITIVE_INFINITY) this.emitSignal('end');
    else if (!isWaiting && !this.channels.some(isActive)) this.setIdle(true);
    return true;
  }

  /** How many steps it took, or `PAUSED`. */
  private fire(queue: TimerQueue | undefined, until: number, deadline: number): number {
    let fired = 0;
    while (queue?.fireNext(until)) {
      fired++;
      if (this.mustPause(deadline)) return PAUSED;
    }
    return fired;
  }
}
