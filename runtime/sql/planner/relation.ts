/**
 * The plan of a query. Relations are immutable and made only by the functions of this folder, which push filters down
 * and work out each relation's traits as they go. Expressions refer to the input's columns, or to both inputs' in a row.
 */
import type { JoinType } from '../../sdk/join-options.ts';
import type { AggregateCall, Expression, SortKey } from '../expression.ts';
import type { OverAggregate, WindowShape } from '../relational.ts';
import { type Position, SqlError } from '../sql-error.ts';
import type { TableDefinition, TableLookup, TableSource } from '../table.ts';
import type { Field } from '../types.ts';

export type TimeKind = 'event' | 'processing';

export interface Windowing {
  shape: WindowShape;
  time: TimeKind;
  /** Whether the time is a TIMESTAMP_LTZ, so that the bounds are local times. */
  local: boolean;
}

export const WINDOW_EDGES = ['start', 'end', 'time'] as const;
export type WindowEdge = (typeof WINDOW_EDGES)[number];

export interface Column extends Field {
  /** Set for a time attribute. Rows are not later than the watermark by an `event` column. */
  time?: TimeKind;
  /** Set for a window's bound, as long as no row comes after the watermark has passed its window. */
  window?: { edge: WindowEdge; of: Windowing };
}

export interface Traits {
  columns: Column[];
  /** What makes it update or delete rows. Without it, rows are only inserted. */
  updatedBy?: string;
  /** Sets of columns that identify a row, and for which the changes of one row stay in order. */
  keys: number[][];
  /** Whether each -U is followed by a +U with the same keys, so that whoever goes by a key can do without it. */
  paired: boolean;
  /** Whether its rows are those of a table, rather than all the events of a stream. */
  finite: boolean;
}

/** A table as one query reads it. */
export interface SourceTable {
  definition: TableDefinition;
  /** Tells apart the readings of one table with different OPTIONS hints. Empty without one. */
  variant: string;
  /** Expressions over `definition.columns`. */
  watermark?: { time: Expression; value: Expression };
  source(): TableSource;
  lookup?(): TableLookup;
}

export interface KeyPair {
  left: Expression;
  /** Over the right input's own columns. */
  right: Expression;
  /** Whether NULL matches NULL. */
  nullSafe: boolean;
}

export type JoinMethod =
  | { name: 'regular' }
  /** `columns` are each side's time column, and rows match where `left + lowerMs <= right <= left + upperMs`. */
  | { name: 'interval'; time: TimeKind; columns: [number, number]; lowerMs: number; upperMs: number }
  /** `columns` are each side's window end. */
  | { name: 'window'; columns: [number, number] }
  | { name: 'temporal'; columns: [number, number] }
  | { name: 'latest' }
  | { name: 'lookup'; table: SourceTable; keyColumns: number[] };

export interface JoinClause {
  at: Position;
  type: JoinType;
  left: Relation;
  right: Relation;
  conditions: Expression[];
  /** What follows FOR SYSTEM_TIME AS OF, over the left input. */
  asOf?: Expression;
  /** From the STATE_TTL hint, for each side. */
  ttls?: (number | undefined)[];
  /** Set for a join in a view, which is the same for all who read it. */
  sealed?: boolean;
}

export interface Ranking {
  at: Position;
  input: Relation;
  partition: Expression[];
  order: SortKey[];
  from: number;
  /** Undefined until a filter has limited the rank. */
  to?: number;
}

export interface OverWindow {
  at: Position;
  input: Relation;
  partition: Expression[];
  time: Expression;
  frame: OverAggregate['frame'];
  aggregates: AggregateCall[];
}

export interface Grouping {
  at: Position;
  input: Relation;
  groupBy: (Expression | WindowEdge)[];
  aggregates: AggregateCall[];
  ttlMs?: number;
  /** Either the step makes the windows from `time`, or the rows already have theirs, which ends at the column `end`. */
  window?: { of: Windowing; time: Expression } | { end: number };
}

export interface WindowAssignment {
  at: Position;
  input: Relation;
  of: Windowing;
  time: Expression;
  partition: Expression[];
}

export interface Unnesting {
  input: Relation;
  collection: Expression;
  ordinality: boolean;
  /** Whether a row with an empty collection is kept, with NULLs. */
  outer: boolean;
}

export type Operation =
  | { kind: 'scan'; table: SourceTable }
  | { kind: 'values'; rows: Expression[][] }
  /** `rowtime` is the column that a table's WATERMARK makes a time attribute. */
  | { kind: 'project'; input: Relation; expressions: Expression[]; rowtime?: number }
  | { kind: 'filter'; input: Relation; conditions: Expression[] }
  | { kind: 'union'; inputs: Relation[] }
  /** `normalize` gives an upsert stream its -U rows. `upserts` and `materialize` make one, without and with state. */
  | { kind: 'normalize' | 'upserts' | 'materialize'; input: Relation; key: number[] }
  | ({ kind: 'unnest' } & Unnesting)
  | ({ kind: 'windows' } & WindowAssignment)
  | ({ kind: 'aggregate' } & Grouping)
  | ({ kind: 'over' } & OverWindow)
  | ({ kind: 'rank'; method: 'numbering' | 'deduplicate' | 'window' | 'top'; windowEnd?: number } & Ranking)
  /** `inputs` are `left` and `right` as the step reads them, and `residual` is what is left of the conditions. */
  | ({ kind: 'join'; method: JoinMethod; pairs: KeyPair[]; residual: Expression[]; inputs: Relation[] } & JoinClause);

export type Relation = Operation & Traits & { size: number };
export type RelationOf<Kind extends Operation['kind']> = Relation & { kind: Kind };

const LARGEST = 1500;

export function inputsOf(operation: Operation): Relation[] {
  return 'inputs' in operation ? operation.inputs : 'input' in operation ? [operation.input] : [];
}

/** Passes over a plan recurse, and a view counts once for each use, so the size of its tree is limited. */
export function relation(operation: Operation, traits: Traits): Relation {
  const size = inputsOf(operation).reduce((sum, input) => sum + input.size, 1);
  if (size > LARGEST)
    throw new SqlError(`with its views, this query has more than ${LARGEST} steps: split it into jobs`);
  const { columns, updatedBy, keys, paired, finite } = traits;
  return { ...operation, columns, updatedBy, keys, paired, finite, size };
}

export function plainColumn({ name, type }: Field): Column {
  return { name, type };
}

/** For rows that leave a step with no regard for the watermark. The clock can still be read. */
export function withoutEventTime(column: Column): Column {
  return column.time === 'processing' && !column.window ? column : plainColumn(column);
}
