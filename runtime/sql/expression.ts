/** A typed expression over one row. It is plain data, with every implicit cast spelled out. */
import type { SqlType } from './types.ts';

export type Expression = { type: SqlType } & (
  | { kind: 'column'; index: number }
  | { kind: 'literal'; value: unknown }
  /** A keyword among a call's arguments, such as the unit of EXTRACT or the side of TRIM. Its type is NULL. */
  | { kind: 'symbol'; name: string }
  /** An operator or built-in function, by its upper-case name, or one of the job's own functions. */
  | { kind: 'call'; name: string; args: Expression[]; userDefined?: true }
);

export interface AggregateCall {
  /** In upper case. COUNT(*) has no arguments. */
  name: string;
  args: Expression[];
  distinct: boolean;
  filter?: Expression;
  type: SqlType;
}

export interface SortKey {
  expression: Expression;
  descending: boolean;
  nullsFirst: boolean;
}

/** A scalar function written in TypeScript. */
export interface UserFunction {
  parameters: SqlType[];
  returns: SqlType;
  /** Takes and gives ordinary JavaScript values, such as a Date for a timestamp, rather than the held ones. */
  run(...args: never[]): unknown;
}

/** What resolving and compiling an expression depend on. */
export interface ExpressionEnvironment {
  /** `table.local-time-zone`. */
  timeZone: string;
  /** By upper-case name. */
  functions: ReadonlyMap<string, UserFunction>;
}
