/** How a relation becomes a step, given which of its columns are needed. */
import type { StateBound } from '../../dataflow/graph.ts';
import type { Stream } from '../../sdk/stream.ts';
import type { Script } from '../analysis/script.ts';
import type { AggregateCall, Expression } from '../expression.ts';
import { describeExpression } from '../expressions/index.ts';
import { columnAt, timeOf } from '../planner/expression-tree.ts';
import type { Relation } from '../planner/relation.ts';
import { namesOf } from '../planner/row-wise.ts';
import type { StepPlan } from '../relational.ts';
import type { Row } from '../types.ts';
import type { Meanings } from './meanings.ts';

export interface Planning extends Script {
  meanings: Meanings;
}

/** What becomes a record's timestamp: a time, or the last instant of the window that ends at it. */
export interface Clock {
  time: Expression;
  windowEnd?: { local: boolean };
}

/**
 * The rows that a step is fed: each value that it reads, once, in the order of their meanings. So the rows that it
 * stores stay the same when a query lists them in another order.
 */
export class Layout {
  readonly rows: Relation;
  readonly values: Expression[];
  readonly meanings: string[];
  clock: Clock | undefined;
  /** Rows that fail one are of no use to the step. */
  conditions: Expression[] = [];
  /** Set where the step's results do not wait for this input's watermark. */
  isTimeless = false;
  private readonly meaningOf: (expression: Expression) => string;

  constructor(rows: Relation, read: Expression[], { meanings }: Planning) {
    this.rows = rows;
    this.meaningOf = (expression) => meanings.of(expression, meanings.ofColumns(rows));
    const byMeaning = new Map(read.filter(({ kind }) => kind !== 'literal').map((one) => [this.meaningOf(one), one]));
    this.meanings = [...byMeaning.keys()].sort();
    this.values = this.meanings.map((meaning) => byMeaning.get(meaning)!);
  }

  /** Gives records this time, if it is an event time. */
  timedBy(time: Expression): this {
    if (timeOf(time, this.rows.columns) === 'event') this.clock = { time };
    return this;
  }

  timedByWindow(end: number): this {
    const { columns } = this.rows;
    this.clock = { time: columnAt(columns, end), windowEnd: { local: columns[end]!.window!.of.local } };
    return this;
  }

  /** One of the values, as the step finds it in a row. */
  find = (value: Expression): Expression =>
    value.kind === 'literal'
      ? value
      : { kind: 'column', index: this.meanings.indexOf(this.meaningOf(value)), type: value.type };

  /** Where a step that passes its rows on has each column of the relation. */
  passed(offset = 0): (Expression | undefined)[] {
    return this.rows.columns.map(({ type }, column) => {
      const index = this.meanings.indexOf(this.meaningOf({ kind: 'column', index: column, type }));
      return index < 0 ? undefined : { kind: 'column', index: index + offset, type };
    });
  }

  /** As keys, in which neither order nor constants matter. */
  keys(values: Expression[]): (Expression & { kind: 'column' })[] {
    const found = values.map(this.find).filter((value) => value.kind === 'column');
    return [...new Map(found.map((value) => [value.index, value])).values()].sort((a, b) => a.index - b.index);
  }

  describe(expression: Expression): string {
    return describeExpression(expression, namesOf(this.rows));
  }

  list(expressions: Expression[]): string {
    return expressions.map((expression) => this.describe(expression)).join(', ');
  }

  /** For a job's status. It leaves out strings, which may have come from a Secret. */
  forEach(keys: Expression[]): string {
    return keys.length > 0 ? ` for each ${this.list(keys).replace(/'(?:[^']|'')*'/g, "'...'")}` : '';
  }

  describeAggregate({ name, args, distinct, filter }: AggregateCall): string {
    const call = `${name}(${distinct ? 'DISTINCT ' : ''}${this.list(args) || '*'})`;
    return filter ? `${call} FILTER (WHERE ${this.describe(filter)})` : call;
  }
}

export interface Design {
  /** Starts the step's uid. */
  kind: string;
  inputs: Layout[];
  /** Plain data with all that the step's results depend on, beside its inputs. A TTL is not part of it. */
  meaning: unknown;
  /** The meanings of the columns that it adds on demand, which the uids of later steps do not depend on. */
  emits?: string[];
  /** Each needed column of the relation, over the rows that the step emits. */
  columns: (Expression | undefined)[];
  /** How many columns those rows have. */
  width: number;
  /** For `weir explain`. */
  summary: string;
  /** Absent for a step without state. */
  bound?: StateBound;
  build(inputs: Stream<Row>[], uid: string): Stream<Row>;
}

/** The needed columns that a relation has from its input. */
export function passedColumns(input: Relation, needed: ReadonlySet<number>, offset = 0): Expression[] {
  return input.columns.flatMap((_, index) => (needed.has(index + offset) ? [columnAt(input.columns, index)] : []));
}

export function stepPlan(
  layout: Layout,
  keys: Expression[],
  uid: string,
  { environment, settings }: Planning,
): StepPlan {
  const inputTypes = layout.values.map(({ type }) => type);
  const updating = layout.rows.updatedBy !== undefined;
  return { uid, name: uid, environment, inputTypes, updating, keys: layout.keys(keys), ttlMs: settings.ttlMs };
}

export function indexesOf(keys: { index: number }[]): number[] {
  return keys.map(({ index }) => index);
}
