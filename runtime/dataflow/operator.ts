import type { Key } from '../codec/key-codec.ts';
import type { Logger, RowKind } from '../sdk/connector.ts';
import type { KeyedState } from '../state/keyed-state.ts';
import type { OperatorState } from '../state/operator-state.ts';
import type { Clock } from '../state/state-host.ts';
import type { TimerQueue } from '../state/timer-queue.ts';
import type { Batch } from './batch.ts';

/** Takes records by plain calls. The timestamp is NaN for a record that has none. */
export interface Output {
  push(value: unknown, timestamp: number, kind: RowKind): void;
}

/** One worker's slice of a step. */
export interface Operator {
  /** A keyed step's current key is already set. A fused step gets neither `port` nor `key`. */
  push(value: unknown, timestamp: number, kind: RowKind, port?: number, key?: Key): void;
  /** Awaited after the state is restored and before the first record. */
  open?(): void | Promise<void>;
  /** Awaited after the last checkpoint of a job that stops or finishes. */
  close?(): void | Promise<void>;
  /**
   * For a queued step that works ahead: the index up to which the items of the batch, from `from` on, can be pushed now.
   * If that is `from`, the step must call `wake` once it can go on. Items not yet pushed are the queue's to checkpoint.
   */
  ready?(batch: Batch, from: number): number;
  /** The watermark is about to move on downstream. Event-time timers up to it have fired. */
  watermark?(time: number): void;
  /** All sources behind this port have caught up once. Called again in each epoch. */
  loaded?(port: number): void;
  /**
   * For a queued step that puts records aside until this port has loaded. The task then fires all of these timers before
   * it takes more input. Until they have fired, it passes on no watermark and is neither idle nor loaded.
   */
  readonly waitsFor?: { port: number; timers: TimerQueue };
  /** For a queued step: its output's watermark stays this many milliseconds behind its input's. */
  readonly watermarkDelay?: number;
  /** Whether it holds output back only to gather more. It is released when the worker runs out of work, or soon anyway. */
  readonly isBatching?: boolean;
  /** The task has become idle, so the steps behind its exchanges may run ahead of its watermark from now on. */
  wentIdle?(): void;
  /** Emit whatever is held outside state: a barrier, idleness or the end of input follows, or a batch is due. */
  release?(): void;
}

/** What a step is created with. State is declared during `create`, and can be used from `open` on. */
export interface StepContext {
  readonly uid: string;
  readonly workerIndex: number;
  readonly parallelism: number;
  readonly log: Logger;
  readonly clock: Clock;
  readonly output: Output;
  /** Undefined when nothing consumes it. */
  sideOutput(tag: string): Output | undefined;
  /** Usable only by a step with a keyed input. */
  readonly keyed: KeyedState;
  /** State that belongs to the worker rather than to a key. */
  readonly operatorState: OperatorState;
  /** The step's input watermark. While timers fire, it is already the one that makes them due. */
  readonly progress: { readonly watermark: number };
  /** A figure that the step counts up or sets in place, exported as a metric. */
  metric(type: 'counter' | 'gauge', name: string): { value: number };
  wake(): void;
}
