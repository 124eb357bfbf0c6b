import { detached } from '../../codec/detached.ts';
import type { Key } from '../../codec/key-codec.ts';
import type { StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import { IntervalJoin, type IntervalJoinSettings } from '../../steps/joins/interval-join.ts';
import type { Row } from '../types.ts';
import { KeyNode, weightOf } from './mini-batch.ts';

/** About 4 MiB of values. */
const MOST_WEIGHT = 262_144;

interface Meeting {
  key: Key;
  /** By port. */
  rows: [Row[], Row[]];
}

interface OpenWindow {
  byKey: KeyNode<Meeting>;
  meetings: Meeting[];
  weight: number;
}

/** An inner window join. As in `HeapHops`, a key without stored rows keeps its rows on the heap until a barrier comes. */
export class HeapWindowJoin extends IntervalJoin {
  private readonly context: StepContext;
  /** By their last instant, which is their rows' time. */
  private readonly windows = new Map<number, OpenWindow>();
  private earliest = Number.POSITIVE_INFINITY;
  private weight = 0;

  constructor(step: StepContext, settings: IntervalJoinSettings) {
    super(step, settings);
    this.context = step;
  }

  /** No output is held back, so a lull is no reason to store anything. */
  override get isBatching(): boolean {
    return false;
  }

  override push(row: Row, time: number, kind: RowKind, port = 0): void {
    const window = time > this.context.progress.watermark ? this.windowAt(time) : undefined;
    const meeting = window && this.meetingIn(window, time);
    if (meeting === undefined) {
      super.push(row, time, kind, port);
      return;
    }
    const { output } = this;
    meeting.rows[port]!.push(detached(row));
    for (const other of meeting.rows[1 - port]!) {
      if (output.matches(port, row, other)) output.emit(port, row, other, time, '+I');
    }
    const weight = weightOf(row);
    window!.weight += weight;
    this.weight += weight;
    if (this.weight > MOST_WEIGHT) this.release();
  }

  watermark(watermark: number): void {
    if (watermark < this.earliest) return;
    this.earliest = Number.POSITIVE_INFINITY;
    this.windows.forEach(({ weight }, time) => {
      if (time > watermark) this.earliest = Math.min(this.earliest, time);
      else if (this.windows.delete(time)) this.weight -= weight;
    });
  }

  override release(): void {
    super.release();
    this.watermark(this.context.progress.watermark);
    for (const [time, { meetings }] of this.windows) for (const meeting of meetings) this.store(meeting, time);
    this.watermark(Number.POSITIVE_INFINITY);
  }

  private windowAt(time: number): OpenWindow {
    let window = this.windows.get(time);
    if (window === undefined) {
      window = { byKey: new KeyNode(), meetings: [], weight: 1 };
      this.windows.set(time, window);
      this.weight++;
      this.earliest = Math.min(this.earliest, time);
    }
    return window;
  }

  private meetingIn({ byKey, meetings }: OpenWindow, time: number): Meeting | undefined {
    const key = this.context.keyed.scope.key!;
    const known = byKey.find(key)?.pending;
    if (known !== undefined || this.sides.some(({ buffer }) => buffer.lookUp(time).floor !== undefined)) return known;
    const meeting: Meeting = { key: detached(key), rows: [[], []] };
    byKey.make(meeting.key).pending = meeting;
    meetings.push(meeting);
    return meeting;
  }

  private store({ key, rows }: Meeting, time: number): void {
    this.context.keyed.scope.set(key);
    for (const { port, buffer } of this.sides) {
      if (rows[port]!.length === 0) continue;
      buffer.addAll(rows[port]!.map((row) => [time, [row, false]]));
      this.timers.add(time, port);
    }
  }
}
