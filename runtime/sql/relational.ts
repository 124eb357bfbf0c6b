/** The stateful steps that SQL adds to the job API's. Expressions refer to the input row. */
import type { AggregateCall, Expression, ExpressionEnvironment, SortKey } from './expression.ts';
import type { SqlType } from './types.ts';

export interface StepPlan {
  /** The same only for a step with the same meaning, so that its stored state fits. */
  uid: string;
  /** For people. */
  name: string;
  environment: ExpressionEnvironment;
  inputTypes: SqlType[];
  /** Whether the input has -U and -D rows. An upsert stream is first turned into a retract stream by `Normalize`. */
  updating: boolean;
  /** What rows are grouped or partitioned by. With none, all rows are one group. */
  keys: Expression[];
  ttlMs?: number;
}

/** Emits the keys and then the aggregates, as a retract stream. */
export interface GroupAggregate extends StepPlan {
  aggregates: AggregateCall[];
}

export type WindowShape = { offsetMs: number } & (
  | { type: 'tumble'; sizeMs: number }
  | { type: 'hop'; sizeMs: number; slideMs: number }
  | { type: 'cumulate'; sizeMs: number; stepMs: number }
  | { type: 'session'; gapMs: number }
);

/**
 * Windows go by the record's timestamp or by the clock. Emits the keys, the aggregates, and then the window's start and
 * end as TIMESTAMP(3), as an append stream with the timestamp end - 1.
 */
export interface WindowAggregate extends StepPlan {
  window: WindowShape;
  time: 'event' | 'processing';
  /** Set when the time column is a TIMESTAMP_LTZ, whose windows follow the local time zone. */
  local: boolean;
  aggregates: AggregateCall[];
}

/** Takes an append stream, and emits each row followed by its aggregates, as an append stream. */
export interface OverAggregate extends StepPlan {
  time: 'event' | 'processing';
  /** Up to the current row, from this many rows or milliseconds before it, or from the beginning. */
  frame: { unit: 'rows' | 'range'; preceding?: number };
  aggregates: AggregateCall[];
}

/** Keeps the first or last row of each key. Only the first by arrival or by event time is an append stream. */
export interface Deduplicate extends StepPlan {
  keep: 'first' | 'last';
  time: 'event' | 'processing';
}

/** Keeps the rows with ranks `from` to `to`, counted from 1, as a retract stream. Ties go by arrival. */
export interface TopN extends StepPlan {
  order: SortKey[];
  /** Whether a tie goes to the later row. */
  newestFirst?: boolean;
  from: number;
  to: number;
  /** Whether each row is followed by its rank, a BIGINT. */
  withRank: boolean;
  /** For a rank within windows: the column with the window's end. The result is then appended once, as each closes. */
  windowEnd?: number;
  /** With `windowEnd`: as `WindowAggregate.local`. */
  local?: boolean;
}

/** Turns an upsert stream with these keys into a retract stream. */
export type Normalize = StepPlan;

/** Turns a retract stream, whose rows of one key may arrive out of order, into an upsert stream with these keys. */
export type Materialize = StepPlan;
