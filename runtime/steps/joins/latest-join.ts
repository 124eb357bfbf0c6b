import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { ValueState } from '../../sdk/state.ts';
import type { TimerQueue } from '../../state/timer-queue.ts';
import { isRetraction, type JoinSettings, RIGHT } from './join-output.ts';
import { ProbeOutput } from './probe-output.ts';
import { TimeIndex } from './time-index.ts';

export interface LatestJoinSettings extends JoinSettings {
  idleRetentionMs: number | undefined;
  ignoreUpdateBefore: boolean;
}

/**
 * Joins each left row with the table's latest row. Left rows wait until the table has loaded, and do so again after
 * each restart: what changed in the table while the job was down is as missing as the whole table was at first.
 */
export class LatestJoin implements Operator {
  /** A timer for each key that has waiting rows. The task fires them all before it takes more input. */
  readonly waitsFor: { port: number; timers: TimerQueue };
  private readonly ignoreUpdateBefore: boolean;
  private readonly output: ProbeOutput;
  private readonly table: ValueState<unknown>;
  private readonly waiting: TimeIndex<[row: unknown, timestamp: number, kind: RowKind]>;
  private readonly loading: { value: number };
  private readonly deferredRows: { value: number };
  private isLoaded = false;
  /** Stands in for the timers' time, since a queue on disk is read back quickest where times differ. */
  private turn = 0;

  constructor(step: StepContext, settings: LatestJoinSettings) {
    const { keyed } = step;
    const { meaning, idleRetentionMs: time } = settings;
    this.ignoreUpdateBefore = settings.ignoreUpdateBefore;
    this.output = new ProbeOutput(step, settings);
    this.table = keyed.value(`table of ${meaning}`, time === undefined ? {} : { ttl: { time, refresh: 'read' } });
    this.waiting = new TimeIndex(keyed, `waiting rows of ${meaning}`);
    this.waitsFor = {
      port: RIGHT,
      timers: keyed.ownTimers(`waiting keys of ${meaning}`, (at) => this.joinWaiting(at)),
    };
    this.deferredRows = step.metric('counter', 'deferred_rows');
    this.loading = step.metric('gauge', 'table_loading');
    this.loading.value = 1;
  }

  push(row: unknown, timestamp: number, kind: RowKind, port?: number): void {
    if (port === RIGHT) {
      if (kind !== '-U' || !this.ignoreUpdateBefore) this.table.update(isRetraction(kind) ? undefined : row);
    } else if (this.isLoaded) {
      this.output.emit(row, this.table.value(), timestamp, kind);
    } else {
      this.deferredRows.value++;
      if (this.waiting.add(0, [row, timestamp, kind])) this.waitsFor.timers.add(this.turn++);
    }
  }

  loaded(port: number): void {
    if (port !== RIGHT) return;
    this.isLoaded = true;
    this.loading.value = 0;
  }

  private joinWaiting(turn: number): void {
    const { taken, next } = this.waiting.take(() => true);
    if (next !== undefined) this.waitsFor.timers.add(turn);
    for (const [, , [row, timestamp, kind]] of taken) this.output.emit(row, this.table.value(), timestamp, kind);
  }
}
