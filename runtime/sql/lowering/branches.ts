/** Projections and filters wait here until a step needs their rows, and then run as one function. */
import { isDeepStrictEqual } from 'node:util';
import { addStep, type Stream } from '../../sdk/stream.ts';
import type { Expression, ExpressionEnvironment } from '../expression.ts';
import { compileExpression, compilePredicate, compileProjection, describeExpression } from '../expressions/index.ts';
import { columnsIn, conjunction, isCall, nodesOf, substitute } from '../planner/expression-tree.ts';
import { wallClockOf } from '../steps/window-shapes.ts';
import type { Row } from '../types.ts';
import type { Clock } from './design.ts';

const LARGEST_INLINED = 100;

/** A relation is the union of its branches. Expressions are over the rows of `stream`. */
export interface Branch {
  stream: Stream<Row>;
  /** Of the columns of `stream`. */
  names: string[];
  width: number;
  conditions: Expression[];
  /** Those that nobody needs are missing. */
  columns: (Expression | undefined)[];
  /** What the records' timestamps are known to equal. */
  stamp?: Expression;
}

export function isCheap(expression: Expression | undefined): boolean {
  return expression?.kind !== 'call' || (isCall(expression, 'FIELD') && isCheap(expression.args[0]));
}

export function inlined({ columns }: Branch, expression: Expression): Expression {
  return substitute(expression, (index) => columns[index]!);
}

/** Whether working these out from the stream's own rows would repeat work, or make an expression too large. */
export function wouldRepeat({ columns }: Branch, expressions: Expression[]): boolean {
  const costly = columnsIn(expressions).filter((index) => !isCheap(columns[index]));
  if (new Set(costly).size < costly.length) return true;
  const nested = columnsIn(expressions.filter(({ kind }) => kind === 'call'));
  return nested.some((index) => nodesOf(columns[index]!).length > LARGEST_INLINED);
}

/** Computes the branch's columns, so that they can be read again and again. */
export function settled(branch: Branch, names: string[], environment: ExpressionEnvironment): Branch {
  const present = branch.columns.flatMap((column, index) => (column ? [index] : []));
  const values = present.map((index) => branch.columns[index]!);
  const columns = branch.columns.map(
    (column, index): Expression | undefined =>
      column && { kind: 'column', index: present.indexOf(index), type: column.type },
  );
  return {
    stream: calculate(branch, values, undefined, environment),
    names: present.map((index) => names[index]!),
    width: present.length,
    conditions: [],
    columns,
    stamp: columns[branch.columns.findIndex((column) => column && isDeepStrictEqual(column, branch.stamp))],
  };
}

function timerOf({ time, windowEnd }: Clock, environment: ExpressionEnvironment): (row: Row) => number {
  const timeOf = compileExpression(time, environment) as (row: Row) => number | null;
  if (windowEnd === undefined) return (row) => timeOf(row) ?? Number.NaN;
  const wallClock = wallClockOf(windowEnd.local, environment);
  return (row) => wallClock?.lastInstantOf(timeOf(row)! - 1) ?? timeOf(row)! - 1;
}

/** The rows that pass the branch's conditions, as these values. `values` and `clock` are over the stream's rows. */
export function calculate(
  branch: Branch,
  values: Expression[],
  given: Clock | undefined,
  environment: ExpressionEnvironment,
): Stream<Row> {
  const { stream, names, width, conditions, stamp } = branch;
  const clock = given && (given.windowEnd || !isDeepStrictEqual(given.time, stamp)) ? given : undefined;
  const isWhole = values.length === width && values.every((value, i) => value.kind === 'column' && value.index === i);
  if (isWhole && conditions.length === 0 && clock === undefined) return stream;
  const passes = conditions.length > 0 ? compilePredicate(conjunction(conditions), environment) : undefined;
  const project = isWhole ? undefined : compileProjection(values, environment);
  const timer = clock && timerOf(clock, environment);
  const selected = values.map((value) => describeExpression(value, names)).join(', ') || 'no column';
  return addStep([stream], {
    name: 'select',
    summary: passes ? `${selected} where ${describeExpression(conjunction(conditions), names)}` : selected,
    passesThrough: true,
    readsOnly: true,
    create: ({ output }) => ({
      push(row: Row, timestamp, kind) {
        if (passes !== undefined && !passes(row)) return;
        output.push(project === undefined ? row : project(row), timer === undefined ? timestamp : timer(row), kind);
      },
    }),
  });
}
