import { messageOf } from '../../api/errors.ts';
import { Unreadable } from '../formats/unreadable.ts';
import type { Logger, SourceBatch, SourceContext, SourceReader } from '../sdk/connector.ts';
import type { Clock } from '../state/state-host.ts';
import type { EventTime, SourceNode } from './graph.ts';
import type { Output } from './operator.ts';
import { emptyHand, inHand } from './origins.ts';
import type { Repairs } from './repairs.ts';
import { SourceSplits, type Split, type SplitState } from './source-splits.ts';
import { StepError } from './step-error.ts';
import { Task } from './task.ts';

const NONE_PAUSED: ReadonlySet<string> = new Set();
/** The first records always carry their position, so a job that fails at once needs no replay to say where. */
const ALWAYS_TRACED = 10_000;

export interface SourceHost {
  readonly clock: Clock;
  wake(): void;
  fail(error: unknown): void;
  /** The least watermark of any split with a backlog, in the whole job. */
  slowestWatermark(): number;
}

/** Feeds one worker's share of a source into the steps fused behind it, and derives watermarks and barriers. */
export class SourceTask extends Task {
  readonly node: SourceNode;
  output!: Output;
  /** Takes the records that cannot be read. */
  deadLetters: Output | undefined;
  splits!: SourceSplits;
  private repairs!: Repairs;
  private passesUnreadable = false;
  /** The position that was last skipped in this batch. One message may hold several records. */
  private skipped: string | undefined;
  private reader!: SourceReader<unknown>;
  recordsIn = 0;
  /** A barrier is due at the next point where every position is known. */
  barrierDue = false;
  /** Ignore back-pressure on the way to that point. */
  hurry = false;
  private readonly host: SourceHost;
  private batches: { batch: SourceBatch<unknown>; split: Split }[] = [];
  private nextBatch = 0;
  private nextRecord = 0;
  private reading = false;
  private hasRead = false;
  /** No barrier goes out before the first read is processed, as that fixes where each split starts. */
  private settled = false;
  private exhausted = false;
  private loaded = false;
  private telling: Promise<void> | undefined;

  constructor(node: SourceNode, host: SourceHost) {
    super();
    this.node = node;
    this.host = host;
  }

  async open(
    context: Omit<SourceContext, 'restored'>,
    states: ReadonlyMap<string, SplitState> | undefined,
    repairs: Repairs,
  ): Promise<void> {
    const passesUnreadable = this.deadLetters !== undefined || repairs.hasSkips(this.node.uid);
    this.repairs = repairs;
    this.passesUnreadable = passesUnreadable;
    const restored = states && new Map(states.entries().map(([split, state]) => [split, state.position]));
    this.splits = new SourceSplits(states ?? new Map(), this.node.eventTime);
    this.reader = await StepError.around(`source "${this.node.name}"`, () =>
      this.node.source.open({ ...context, restored, passesUnreadable, acceptLoss: repairs.acceptLoss }),
    );
    if (typeof this.reader?.read !== 'function')
      throw new TypeError(`source "${this.node.name}": its connector is no source, as open() gave no read function`);
  }

  /** Tells the reader in the background, since that serves only outside observers. */
  checkpointed(splits: ReturnType<SourceSplits['snapshot']>, log: Logger): void {
    this.splits.dropForgotten(splits);
    const positions = new Map(splits.flatMap(([split, state]) => (state ? [[split, state.position] as const] : [])));
    this.telling ??= StepError.around(`source "${this.node.name}"`, () => this.reader.checkpointed?.(positions))
      .catch((error: unknown) => log.warn(messageOf(error)))
      .finally(() => {
        this.telling = undefined;
      });
  }

  async close(): Promise<void> {
    await this.telling;
    await this.reader.close?.();
  }

  /** The least watermark among the splits with a backlog, which is unknown before the first read. */
  get slowest(): number {
    if (this.ended) return Number.POSITIVE_INFINITY;
    return this.settled ? this.splits.slowest() : Number.NEGATIVE_INFINITY;
  }

  /** Treats the input as ended once what has been read is processed. */
  drain(): void {
    this.exhausted = true;
  }

  override resume(): void {
    super.resume();
    this.barrierDue = false;
    this.hurry = false;
  }

  run(deadline: number): boolean {
    if (this.passedBarrier) return false;
    if (this.barrierDue && this.canCut()) {
      this.passBarrier();
      return true;
    }
    const next = this.batches[this.nextBatch];
    if (next !== undefined) {
      if (this.blocked) return false;
      this.feed(next.batch, next.split, deadline);
      if (this.nextBatch < this.batches.length) return true;
    }
    if (this.hasRead) {
      this.endOfRead();
      if (!this.exhausted && !this.barrierDue) this.read();
      return true;
    }
    if (this.ended) return false;
    if (this.exhausted) {
      this.advance(Number.POSITIVE_INFINITY);
      this.emitSignal('end');
      return true;
    }
    if (!this.reading) this.read();
    return false;
  }

  /** Whether it has more to read, and can get that only in the event loop's next turn. */
  get awaitsBacklog(): boolean {
    return this.reading && !this.splits.allCaughtUp;
  }

  override get blocked(): boolean {
    return !this.hurry && super.blocked;
  }

  private canCut(): boolean {
    if (!this.settled && !this.ended) return false;
    if (this.nextRecord === 0) return true;
    const { batch, split } = this.batches[this.nextBatch]!;
    const position = batch.positionAfter?.(this.nextRecord - 1);
    if (position === undefined) return false;
    split.position = position;
    return true;
  }

  private read(): void {
    const maxDriftMs = this.node.eventTime?.maxDriftMs;
    const limit = maxDriftMs === undefined ? undefined : this.host.slowestWatermark() + maxDriftMs;
    // When even its slowest split is too far ahead the source waits as a whole, whether or not its reader can pause.
    if (limit !== undefined && this.slowest > limit && this.watermark > limit) return;
    const paused = limit === undefined ? NONE_PAUSED : this.splits.aheadOf(limit);
    this.reading = true;
    this.reader.read(paused).then(
      (batches) => this.accept(batches),
      (error: unknown) => this.host.fail(this.readFailure(error)),
    );
  }

  private readFailure(error: unknown): StepError {
    const record = error instanceof Unreadable ? { source: this.node.uid, position: error.letter.position } : undefined;
    return new StepError(`source "${this.node.name}"`, error, record);
  }

  private accept(batches: readonly SourceBatch<unknown>[] | undefined): void {
    this.reading = false;
    if (this.exhausted) return;
    const now = this.host.clock.now();
    this.exhausted = batches === undefined;
    this.batches = (batches ?? []).map((batch) => ({ batch, split: this.splits.announce(batch, now) }));
    this.nextBatch = 0;
    this.hasRead = batches !== undefined;
    this.host.wake();
  }

  private feed(batch: SourceBatch<unknown>, split: Split, deadline: number): void {
    const { records } = batch;
    const { output } = this;
    const { eventTime } = this.node;
    const start = this.nextRecord;
    const others = eventTime === undefined ? 0 : this.splits.least(this.host.clock.now(), split);
    if (records.length > 0) this.setIdle(eventTime === undefined);
    const { repairs, passesUnreadable } = this;
    const source = this.node.uid;
    const locates =
      batch.locate !== undefined &&
      records.length > 0 &&
      (repairs.isTracing || this.recordsIn < ALWAYS_TRACED || this.skipped !== undefined || repairs.hasSkips(source));
    let at = start;
    try {
      while (at < records.length) {
        if (locates) inHand.origin = { source, position: batch.locate!(at) };
        const isSetAside = passesUnreadable && this.setAside(records[at]);
        if (!isSetAside && eventTime !== undefined) this.pushTimed(batch, at, split, eventTime, others);
        else if (!isSetAside) output.push(records[at], Number.NaN, batch.kinds?.[at] ?? '+I');
        at++;
        if (this.mustPause(deadline)) break;
      }
    } catch (error) {
      if (error instanceof Unreadable) throw this.readFailure(error);
      if (batch.locate && !inHand.isReleasing) throw StepError.handling({ source, position: batch.locate(at) }, error);
      throw new StepError(`while processing split ${batch.split} from source "${source}"`, error);
    } finally {
      emptyHand();
    }
    this.recordsIn += at - start;
    this.nextRecord = at;
    if (at < records.length) return;
    this.splits.processed(batch, split, this.host.clock.now());
    this.nextRecord = 0;
    this.nextBatch++;
    this.skipped = undefined;
  }

  /** Whether the record is skipped or goes to the dead letters. */
  private setAside(record: unknown): boolean {
    const { origin } = inHand;
    if (origin !== undefined && (origin.position === this.skipped || this.repairs.takeSkip(origin))) {
      this.skipped = origin.position;
      return true;
    }
    if (!(record instanceof Unreadable)) return false;
    if (this.deadLetters === undefined) throw record;
    this.deadLetters.push(record.letter, Number.NaN, '+I');
    return true;
  }

  /** The watermark follows each record, so what counts as late does not depend on batches or timing. */
  private pushTimed(batch: SourceBatch<unknown>, at: number, split: Split, eventTime: EventTime, others: number): void {
    const record = batch.records[at];
    const timestamp = eventTime.timestampOf(record);
    const watermark = eventTime.watermarkAfter(record, timestamp);
    this.output.push(record, timestamp, batch.kinds?.[at] ?? '+I');
    if (watermark === undefined || watermark <= split.watermark) return;
    split.watermark = watermark;
    // What a watermark sets off is not the record's doing.
    inHand.origin = undefined;
    this.advance(Math.min(watermark, others));
  }

  private endOfRead(): void {
    const { splits } = this;
    this.settled = true;
    this.hasRead = false;
    // A source without event time counts as idle, so that it does not hold back a stream that it is connected to.
    const least = this.node.eventTime === undefined ? Number.POSITIVE_INFINITY : splits.least(this.host.clock.now());
    const noneActive = least === Number.POSITIVE_INFINITY;
    if (!noneActive) this.setIdle(false);
    this.advance(noneActive ? splits.greatest : least);
    if (!this.isBetweenSplits) this.setIdle(noneActive);
    if (!this.loaded && splits.allCaughtUp) {
      this.loaded = true;
      this.emitSignal('loaded');
    }
  }

  /** Were it idle then, other inputs would move event time past its next split, or past what its end is to fire. */
  private get isBetweenSplits(): boolean {
    const { source, eventTime } = this.node;
    if (eventTime === undefined || !this.splits.allFinished) return false;
    return source.bounded === true || (source.expectsSplits === true && !this.splits.areSilent(this.host.clock.now()));
  }

  private advance(watermark: number): void {
    if (watermark <= this.watermark) return;
    this.watermark = watermark;
    this.emitWatermark(watermark);
  }
}
