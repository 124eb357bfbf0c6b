/** What the planner and the connectors know of each other. */
import type { Sink, Source } from '../sdk/connector.ts';
import type { Position } from './sql-error.ts';
import type { Field, Row } from './types.ts';

/** The part of a CREATE TABLE that concerns its connector. */
export interface TableDefinition {
  name: string;
  position: Position;
  /** The physical and metadata columns, in their declared order. Computed ones are the planner's. */
  columns: (Field & { metadata?: { key: string; virtual: boolean } })[];
  /** Indexes into `columns`. */
  primaryKey?: number[];
  /** With params filled in. They may hold secrets, so no plan, uid or message repeats a value that could be one. */
  options: ReadonlyMap<string, { value: string; position: Position }>;
  timeZone: string;
}

/**
 * Which row kinds a stream has. `append`: only +I. `retract`: each update is a -U with the whole old row and then a +U.
 * `upsert`: +I and +U replace the row with the same key, there is no -U, and a -D may hold only the key.
 */
export type ChangeMode = 'append' | 'retract' | 'upsert';

export interface TableSource {
  changes: ChangeMode;
  /** Whether its input ends. */
  bounded: boolean;
  /** `scan.watermark.idle-timeout`, which takes the place of `table.exec.source.idle-timeout`. */
  idleTimeoutMs?: number;
  /** Gives rows that hold just these columns, in this order. It may leave the `unused` fields within them NULL. */
  create(columns: readonly number[], unused?: ReadonlySet<Field>): Source<Row>;
}

export interface TableSink {
  /** An `upsert` sink, which has a primary key, is given no -U. Every sink also takes an `append` stream. */
  accepts: ChangeMode;
  /** Takes rows of all columns but the virtual ones. */
  create(): Sink<Row>;
}

export interface TableLookup {
  cache?: { size: number; ttlMs?: number };
  retries: number;
  /** Finds the rows, with just `columns`, whose `keyColumns` equal the given values, none of which is null. */
  create(keyColumns: readonly number[], columns: readonly number[]): RowFinder;
}

export interface RowFinder {
  find(key: Row): Promise<Row[]>;
  close(): Promise<void>;
}

/** Each throws a `SqlError` when the table cannot be used that way, or its options for that use are wrong. No I/O. */
export interface TableConnector {
  source(): TableSource;
  sink(): TableSink;
  /** Absent unless the connector can look rows up. */
  lookup?(): TableLookup;
}
