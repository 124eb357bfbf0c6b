/** The aggregates that are sums, and so take a value back by subtracting it. */
import type { AggregateCall, Expression, ExpressionEnvironment } from '../expression.ts';
import { cast, compileExpression, parseLiteral, resolveCall } from '../expressions/index.ts';
import { BIGINT, INTEGER_BITS, isInteger } from '../expressions/type-families.ts';
import type { Exact, SqlType } from '../types.ts';
import { divideDecimal, fitDecimal, MAX_PRECISION } from '../values/decimal.ts';
import { add, divide, subtract, wrapInt, wrapLong } from '../values/exact.ts';
import type { AggregateFunction, Sign, Slots } from './aggregate-function.ts';
import { sumType } from './resolve.ts';

export const COUNT: AggregateFunction = {
  initial: [0],
  add(slots, at, _value, sign) {
    (slots[at] as number) += sign;
  },
  merge(slots, at, later) {
    (slots[at] as number) += later[at] as number;
  },
  result: (slots, at) => slots[at],
};

export function sum(type: SqlType, ofNothing: 0 | null): AggregateFunction {
  return totalling(type.name, (total, count) => (count > 0 ? narrowed(total, type) : ofNothing));
}

/** Whole numbers give a whole number, as in Flink. */
export function average(argument: SqlType, type: SqlType): AggregateFunction {
  return totalling(type.name === 'FLOAT' ? 'DOUBLE' : type.name, (total, count) => {
    if (count <= 0) return null;
    if (type.name === 'FLOAT' || type.name === 'DOUBLE') return narrowed((total as number) / count, type);
    if (type.name !== 'DECIMAL' || argument.name !== 'DECIMAL') return narrowed(divide(wrapLong(total), count), type);
    if (narrowed(total, type) === null) return null;
    return narrowed(divideDecimal(total, argument.scale, count, 0, type.scale), type);
  });
}

/** Flink's formula in the arithmetic of the result's type, so that whole numbers truncate and overflow alike. */
export function spread({ name, args, type }: AggregateCall, environment: ExpressionEnvironment): AggregateFunction {
  const call = (operator: string, ...operands: Expression[]): Expression =>
    resolveCall(operator, operands, environment);
  const column = (index: number, type: SqlType): Expression => ({ kind: 'column', index, type });
  const squared = (value: Expression): Expression => call('*', cast(value, type), cast(value, type));
  const square = squared(column(0, args[0]!.type));
  const totalType = sumType(args[0]!.type);
  const squaresType = sumType(square.type);
  const deviations = call('-', column(0, squaresType), call('/', squared(column(1, totalType)), column(2, BIGINT)));
  const variance = call('/', deviations, column(3, BIGINT));
  const formula = name.startsWith('VAR') ? variance : call('POWER', variance, parseLiteral('number', '0.5'));
  const finish = compileExpression(cast(formula, type), environment);
  const squareOf = compileExpression(square, environment);
  const totals = sum(totalType, null);
  const squares = sum(squaresType, null);
  const lostDegrees = name.endsWith('SAMP') ? 1 : 0;
  return {
    initial: [...totals.initial, ...squares.initial],
    add(slots, at, value, sign) {
      totals.add(slots, at, value, sign);
      const square = squareOf([value]);
      if (square !== null) squares.add(slots, at + 2, square, sign);
    },
    merge(slots, at, later) {
      totals.merge(slots, at, later);
      squares.merge(slots, at + 2, later);
    },
    result(slots, at) {
      const count = slots[at + 1] as number;
      if (count <= lostDegrees) return null;
      return finish([squares.result(slots, at + 2), totals.result(slots, at), count, count - lostDegrees]);
    },
  };
}

/** Keeps a total and a count. Exact totals overflow only in the result, so the order of the values does not matter. */
function totalling(type: SqlType['name'], finish: (total: Exact, count: number) => unknown): AggregateFunction {
  const plus = type === 'DOUBLE' ? plusDouble : type === 'FLOAT' ? plusFloat : plusExact;
  const change = (slots: Slots, at: number, value: unknown, sign: Sign, count: number): void => {
    slots[at] = plus(slots[at] as number, value as number, sign);
    (slots[at + 1] as number) += count;
  };
  return {
    initial: [0, 0],
    add: (slots, at, value, sign) => change(slots, at, value, sign, sign),
    merge: (slots, at, later) => change(slots, at, later[at], 1, later[at + 1] as number),
    result: (slots, at) => finish(slots[at] as Exact, slots[at + 1] as number),
  };
}

function plusExact(total: Exact, value: Exact, sign: Sign): Exact {
  return sign > 0 ? add(total, value) : subtract(total, value);
}

function plusDouble(total: number, value: number, sign: Sign): number {
  return total + sign * value;
}

function plusFloat(total: number, value: number, sign: Sign): number {
  return Math.fround(total + sign * value);
}

function narrowed(value: Exact, type: SqlType): Exact | null {
  if (type.name === 'BIGINT') return wrapLong(value);
  if (type.name === 'DECIMAL') return fitDecimal(value, MAX_PRECISION);
  if (type.name === 'FLOAT') return Math.fround(value as number);
  return isInteger(type) ? wrapInt(value, INTEGER_BITS[type.name]) : value;
}
