/** A script as it was written. Nothing here is resolved or checked beyond its grammar. */
import type { JoinType } from '../../sdk/join-options.ts';
import type { LiteralKind } from '../expressions/index.ts';
import type { Position } from '../sql-error.ts';
import type { Field, SqlType } from '../types.ts';

export interface Name {
  text: string;
  at: Position;
}

export interface Call {
  kind: 'call';
  at: Position;
  /** In upper case, as `resolveCall` knows it. */
  name: string;
  args: Term[];
  distinct?: boolean;
  ignoreNulls?: boolean;
  filter?: Term;
  over?: OverWindow | Name;
  /** Of the tree below it, which the parser limits. */
  height: number;
  size: number;
}

export interface Subquery {
  kind: 'subquery';
  at: Position;
  form: 'in' | 'exists' | 'scalar';
  /** What IN looks for. */
  values: Term[];
  query: Query;
}

/** An expression. CAST and TRY_CAST are calls whose second argument is a type. */
export type Term =
  | Call
  | Subquery
  | ({ at: Position } /** A name that `*` stands for has its column's `index`, since two columns may share it. */ & (
      | { kind: 'name'; parts: string[]; index?: number }
      | { kind: 'star'; parts: string[] }
      | { kind: 'literal'; type: LiteralKind; text: string }
      | { kind: 'interval'; text: string; from: string; to?: string }
      | { kind: 'symbol'; name: string }
      | { kind: 'type'; type: SqlType }
    ));

export interface OrderItem {
  term: Term;
  descending: boolean;
  nullsFirst: boolean;
}

export interface OverWindow {
  at: Position;
  partition: Term[];
  order: OrderItem[];
  /** It always ends at the current row. Without `preceding` it is unbounded. */
  frame?: { unit: 'rows' | 'range'; preceding?: Term };
}

export type Options = Map<string, { value: string; position: Position }>;

export interface Hint {
  name: Name;
  options: Options;
}

export interface Alias {
  name: Name;
  columns?: Name[];
}

export interface JoinClause {
  kind: 'join';
  at: Position;
  type: JoinType;
  left: From;
  right: From;
  on?: Term;
  using?: Name[] | 'natural';
}

export interface WindowFunction {
  kind: 'windows';
  at: Position;
  name: string;
  input: From;
  partition: Term[];
  time: Term;
  /** The intervals, in the order of the function's parameters. */
  args: Term[];
  alias?: Alias;
}

export type From =
  | JoinClause
  | WindowFunction
  | ({ at: Position; alias?: Alias } & (
      | { kind: 'table'; name: Name; hints: Hint[]; asOf?: Term }
      | { kind: 'query'; query: Query }
      | { kind: 'unnest'; collection: Term; ordinality: boolean }
    ));

export interface Select {
  kind: 'select';
  at: Position;
  hints: Hint[];
  distinct: boolean;
  items: { term: Term; alias?: Name }[];
  from?: From;
  where?: Term;
  /** A plain GROUP BY is one set. */
  groupingSets?: Term[][];
  having?: Term;
  windows: Map<string, OverWindow>;
  qualify?: Term;
}

export interface Ordered {
  kind: 'ordered';
  at: Position;
  query: Query;
  order: OrderItem[];
  offset: number;
  limit?: number;
}

export interface SetOperation {
  kind: 'set';
  at: Position;
  operator: 'UNION ALL' | 'UNION' | 'INTERSECT' | 'EXCEPT';
  inputs: Query[];
}

export type Query =
  | Select
  | Ordered
  | SetOperation
  | { kind: 'values'; at: Position; rows: Term[][] }
  | { kind: 'with'; at: Position; views: (Alias & { query: Query })[]; query: Query };

export type ColumnDefinition = { name: Name } & (
  | { type: SqlType; metadata?: { key: string; virtual: boolean } }
  | { computed: Term }
);

export interface CreateTable {
  kind: 'table';
  name: Name;
  ifNotExists: boolean;
  columns: ColumnDefinition[];
  primaryKey?: Name[];
  watermark?: { column: Name; term: Term };
  options: Options;
  /** `excluded` holds those of CONSTRAINTS, GENERATED, METADATA, OPTIONS and WATERMARKS that are not taken over. */
  like?: { table: Name; excluded: Set<string> };
  query?: Query;
}

export interface CreateFunction {
  kind: 'function';
  name: Name;
  parameters: Field[];
  returns: SqlType;
  /** The function's body, or the path of the file that exports it. */
  code: Name & { inline: boolean };
}

export interface Insert {
  kind: 'insert';
  table: Name;
  hints: Hint[];
  columns?: Name[];
  query: Query;
}

export type Statement =
  | CreateTable
  | CreateFunction
  | Insert
  | { kind: 'view'; ifNotExists: boolean; alias: Alias; query: Query }
  | { kind: 'drop'; name: Name; ifExists: boolean }
  | { kind: 'set'; key: Name; value: Name };
