/** What the functions of a `process` step are given. */
import type { Logger, RowKind } from './connector.ts';

export interface ProcessContext<Out> {
  /** The record's event time, or an event-time timer's time. Undefined when there is none. */
  readonly timestamp: number | undefined;
  /** Event time has come this far. It starts at minus infinity. */
  readonly watermark: number;
  /** The current processing time. */
  readonly now: number;
  readonly kind: RowKind;
  /** The record inherits the timestamp. It may be changed or reused once the call returns. */
  emit(record: Out, kind?: RowKind): void;
  /** Emits to the stream that `sideOutput(tag)` gives. */
  emitTo(tag: string, record: unknown): void;
}

/** Timers belong to the current key. Setting the same one twice makes it fire once. */
export interface Timers {
  onEventTime(time: number): void;
  onProcessingTime(time: number): void;
  deleteEventTime(time: number): void;
  deleteProcessingTime(time: number): void;
}

export interface KeyedContext<K, Out> extends ProcessContext<Out> {
  readonly key: K;
  readonly timers: Timers;
}

export interface TimerContext<K, Out> extends KeyedContext<K, Out> {
  readonly timeDomain: 'event' | 'processing';
}

/** The step's place in the job, for use while it is set up. */
export interface StepInfo {
  readonly workerIndex: number;
  readonly parallelism: number;
  readonly log: Logger;
  counter(name: string): { inc(amount?: number): void };
  gauge(name: string): { set(value: number): void };
}

export interface Lifecycle {
  /** Awaited before the first record, each time the job starts or restarts. */
  open?(): void | Promise<void>;
  /** Awaited when the job stops or finishes, and not after a failure. */
  close?(): void | Promise<void>;
}

export interface Handlers<In, Out> extends Lifecycle {
  onRecord(record: In, context: ProcessContext<Out>): void;
}

export interface TimerHandlers<K, Out> extends Lifecycle {
  onTimer?(time: number, context: TimerContext<K, Out>): void;
}

export interface KeyedHandlers<K, In, Out> extends TimerHandlers<K, Out> {
  onRecord(record: In, context: KeyedContext<K, Out>): void;
}

export interface ConnectedHandlers<K, Left, Right, Out> extends TimerHandlers<K, Out> {
  onLeft(record: Left, context: KeyedContext<K, Out>): void;
  onRight(record: Right, context: KeyedContext<K, Out>): void;
}

export interface BroadcastHandler<Rule, Out> {
  /** Runs on every worker for every record of the broadcast stream, with no current key. */
  onBroadcast(record: Rule, context: ProcessContext<Out>): void;
}
