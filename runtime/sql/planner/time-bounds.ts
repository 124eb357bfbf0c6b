/** Finds the conditions that make a join an interval join. */
import { isDeepStrictEqual } from 'node:util';
import type { Expression } from '../expression.ts';
import { comparisonsOf, isCall, rangeOf } from './expression-tree.ts';
import type { JoinClause, JoinMethod } from './relation.ts';

/** A column plus a constant. */
interface Moment {
  column: number;
  offsetMs: number;
}

export function intervalOf(clause: JoinClause): { method: JoinMethod; absorbed: Expression[] } | undefined {
  const { left, right, conditions } = clause;
  const width = left.columns.length;
  const absorbed: Expression[] = [];
  let [lowerMs, upperMs] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  let columns: [number, number] | undefined;
  for (const condition of conditions) {
    for (const { operator, a, b } of comparisonsOf(condition)) {
      const [later, earlier] = [momentOf(a), momentOf(b)];
      if (!later || !earlier || later.column < width || earlier.column >= width) continue;
      const pair: [number, number] = [earlier.column, later.column - width];
      const { time } = left.columns[pair[0]]!;
      if (time === undefined || time !== right.columns[pair[1]]!.time) continue;
      columns ??= pair;
      if (columns[0] !== pair[0] || columns[1] !== pair[1]) continue;
      const [least, most] = rangeOf(operator, earlier.offsetMs - later.offsetMs);
      [lowerMs, upperMs] = [Math.max(lowerMs, least), Math.min(upperMs, most)];
      absorbed.push(condition);
    }
  }
  if (!columns || !Number.isFinite(upperMs - lowerMs) || lowerMs > upperMs) return undefined;
  return { method: { name: 'interval', time: left.columns[columns[0]]!.time!, columns, lowerMs, upperMs }, absorbed };
}

/** By how much a watermark is behind its time, if it is just that time less an interval. */
export function fixedLagOf(watermark: Expression, time: Expression): number | undefined {
  if (isDeepStrictEqual(watermark, time)) return 0;
  const isDifference = isCall(watermark, '-') && isDeepStrictEqual(watermark.args[0], time);
  const lag = isDifference ? millisecondsOf(watermark.args[1]!) : undefined;
  return lag !== undefined && lag >= 0 ? lag : undefined;
}

function momentOf(expression: Expression): Moment | undefined {
  if (expression.kind === 'column') return { column: expression.index, offsetMs: 0 };
  if (!isCall(expression, '+', '-', 'CAST')) return undefined;
  const { name, args, type } = expression;
  if (name === 'CAST') {
    return 'precision' in type && type.name === args[0]!.type.name && type.precision >= 3
      ? momentOf(args[0]!)
      : undefined;
  }
  const [time, amount] = name === '+' && millisecondsOf(args[0]!) !== undefined ? args.toReversed() : args;
  const [moment, by] = [momentOf(time!), millisecondsOf(amount!)];
  if (moment === undefined || by === undefined) return undefined;
  return { ...moment, offsetMs: moment.offsetMs + (name === '+' ? by : -by) };
}

function millisecondsOf(expression: Expression): number | undefined {
  if (expression.type.name !== 'INTERVAL_DAY_TIME') return undefined;
  if (expression.kind === 'literal') return (expression.value as number | null) ?? undefined;
  const negated = isCall(expression, 'NEGATE') ? millisecondsOf(expression.args[0]!) : undefined;
  return negated === undefined ? undefined : -negated;
}
