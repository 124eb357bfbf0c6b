import { copyValue } from '../../codec/plain-data.ts';
import type { Operator, Output, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { TimerQueue } from '../../state/timer-queue.ts';
import { checkTimestamp, isOuter, JoinOutput, type JoinSettings, LEFT, RIGHT, SIDES } from './join-output.ts';
import { RowRuns } from './row-runs.ts';
import { type Timed, TimeIndex } from './time-index.ts';

export interface IntervalJoinSettings extends JoinSettings {
  /** Inclusive: `left + lowerMs <= right <= left + upperMs`. */
  lowerMs: number;
  upperMs: number;
  allowedLatenessMs: number;
  joinLate: boolean;
  delayWatermark: boolean;
  byClock: boolean;
  /** By port. */
  lateTags: (string | undefined)[];
}

/** Only an outer side keeps `matched` up to date. */
type Buffered = [row: unknown, matched: boolean];

interface Side {
  port: number;
  outer: boolean;
  buffer: TimeIndex<Buffered>;
  /** Where a row's partners are, relative to its time. */
  from: number;
  to: number;
  /** A row is freed once the watermark is this far past its time. */
  keptMs: number;
  late: Output | undefined;
  unmatched: { value: number } | undefined;
}

/** Joins rows whose times are close. A key has one timer for each side, for the row that is to be freed first. */
export class IntervalJoin implements Operator {
  readonly sides: Side[];
  readonly watermarkDelay: number;
  private readonly settings: IntervalJoinSettings;
  private readonly progress: StepContext['progress'];
  protected readonly output: JoinOutput;
  private readonly runs: RowRuns<Buffered>;
  protected readonly timers: TimerQueue;
  private readonly lateRows: { value: number };

  constructor(step: StepContext, settings: IntervalJoinSettings) {
    const { lowerMs, upperMs, type, meaning, lateTags } = settings;
    this.settings = settings;
    this.progress = settings.byClock ? clockProgress(step) : step.progress;
    this.output = new JoinOutput(step, settings);
    this.runs = new RowRuns(step.keyed.scope);
    this.lateRows = step.metric('counter', 'late_records');
    this.sides = SIDES.map((name, port) => {
      const [from, to] = port === LEFT ? [lowerMs, upperMs] : [-upperMs, -lowerMs];
      const outer = isOuter(type, port);
      return {
        ...{ port, outer, from, to },
        buffer: new TimeIndex<Buffered>(step.keyed, `${name} rows of ${meaning}`),
        keptMs: Math.max(to, 0) + settings.allowedLatenessMs,
        late: lateOutput(step, lateTags[port]),
        unmatched: outer ? step.metric('counter', `unmatched_${name}_rows`) : undefined,
      };
    });
    const domain = settings.byClock ? 'processing' : 'event';
    this.timers = step.keyed.timers(domain, (_time, port) => this.free(this.sides[port === LEFT ? LEFT : RIGHT]!));
    this.watermarkDelay = settings.delayWatermark ? Math.max(...this.sides.map((side) => side.keptMs)) : 0;
  }

  get isBatching(): boolean {
    return this.runs.isWaiting;
  }

  release(): void {
    this.runs.end();
  }

  push(row: unknown, timestamp: number, kind: RowKind, port = 0): void {
    const { watermark } = this.progress;
    const time = this.settings.byClock ? watermark : timestamp;
    checkTimestamp(time, port);
    if (kind !== '+I') {
      throw new TypeError(
        `an interval join takes only inserts, and a ${SIDES[port]} row is of kind ${kind}: for an updating input use join()`,
      );
    }
    const side = this.sides[port]!;
    if (time + this.settings.allowedLatenessMs < watermark) {
      this.lateRows.value++;
      side.late?.push(copyValue(row), time, kind);
      if (!this.settings.joinLate) return;
    }
    const partners = this.partners(side, row, time);
    const isKept = time + side.keptMs >= watermark;
    const isFirst = isKept && this.runs.add(side.buffer, time, [row, partners.length > 0]);
    if (isFirst) this.timers.add(time + side.keptMs, port);
    if (!isKept && side.outer && partners.length === 0) this.pad(side, row, time);
    let remaining = partners.length;
    for (const [partnerTime, , [partner]] of partners) {
      this.output.emit(port, --remaining > 0 ? copyValue(row) : row, partner, Math.max(time, partnerTime), '+I');
    }
  }

  private partners(side: Side, row: unknown, time: number): Timed<Buffered>[] {
    const other = this.sides[1 - side.port]!;
    const partners: Timed<Buffered>[] = [];
    this.runs.endIn(other.buffer);
    other.buffer.visit(time + side.from, time + side.to, (entry) => {
      const buffered = entry[2];
      if (!this.output.matches(side.port, row, buffered[0])) return false;
      partners.push(entry);
      if (!other.outer || buffered[1]) return false;
      buffered[1] = true;
      return true;
    });
    return partners;
  }

  private free(side: Side): void {
    const { watermark } = this.progress;
    this.runs.endIn(side.buffer);
    const { taken, next } = side.buffer.take(([time]) => time + side.keptMs <= watermark);
    if (next !== undefined) this.timers.add(next[0] + side.keptMs, side.port);
    if (side.outer) for (const [time, , [row, matched]] of taken) if (!matched) this.pad(side, row, time);
  }

  /** The result has the time at which the row is freed, since the watermark has long passed the row's own. */
  private pad(side: Side, row: unknown, time: number): void {
    side.unmatched!.value++;
    this.output.emit(side.port, row, null, time + side.keptMs, '+I');
  }
}

function clockProgress({ clock }: StepContext): StepContext['progress'] {
  return {
    get watermark(): number {
      return clock.now();
    },
  };
}

function lateOutput(step: StepContext, tag: string | undefined): Output | undefined {
  if (tag === undefined) return undefined;
  const output = step.sideOutput(tag);
  if (output !== undefined) return output;
  throw new Error(`nothing reads the late rows of step "${step.uid}": call sideOutput('${tag}') on it`);
}
