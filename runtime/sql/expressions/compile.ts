/** Turns resolved expressions into JavaScript functions over rows. */
import type { Key } from '../../codec/key-codec.ts';
import type { Expression, ExpressionEnvironment, SortKey } from '../expression.ts';
import type { Row } from '../types.ts';
import { comparatorOf, identityOf } from '../values/order.ts';
import { emitterOf } from './catalog.ts';
import { CodeWriter } from './code-writer.ts';
import { isBinary, isFloat, isNested } from './type-families.ts';

function writerFor(environment: ExpressionEnvironment, column = (index: number) => `row[${index}]`): CodeWriter {
  return new CodeWriter({ environment, emitterOf, column });
}

/** Undefined unless the expression gives the same value for every row, without failing. */
export function constantValue(
  expression: Expression,
  environment: ExpressionEnvironment,
): { value: unknown } | undefined {
  return writerFor(environment).fold(expression);
}

export function compileExpression(expression: Expression, environment: ExpressionEnvironment): (row: Row) => unknown {
  const code = writerFor(environment);
  return code.finish('row', code.value(expression));
}

export function compileProjection(
  expressions: readonly Expression[],
  environment: ExpressionEnvironment,
): (row: Row) => Row {
  const code = writerFor(environment);
  return code.finish('row', `[${expressions.map((expression) => code.value(expression)).join(', ')}]`);
}

/** NULL counts as false. */
export function compilePredicate(expression: Expression, environment: ExpressionEnvironment): (row: Row) => boolean {
  const code = writerFor(environment);
  return code.finish('row', `${code.value(expression)} === true`);
}

/** Columns from `leftWidth` on are those of the right row. */
export function compileJoinPredicate(
  expression: Expression,
  leftWidth: number,
  environment: ExpressionEnvironment,
): (left: Row, right: Row) => boolean {
  const code = writerFor(environment, (index) =>
    index < leftWidth ? `left[${index}]` : `right[${index - leftWidth}]`,
  );
  return code.finish('left, right', `${code.value(expression)} === true`);
}

/** Keys are equal just when the values are, where NULL equals NULL. They are stored, so their form must not change. */
export function compileKey(expressions: readonly Expression[], environment: ExpressionEnvironment): (row: Row) => Key {
  const code = writerFor(environment);
  // NULL and NaN, which a key cannot hold, are each replaced by a value of another JavaScript type.
  const parts = expressions.map((expression) => {
    const { type } = expression;
    const value = code.value(expression);
    if (isNested(type) || isBinary(type)) return code.call(identityOf, value);
    if (isFloat(type)) return `${value} === null ? false : Number.isNaN(${value}) || ${value} + 0`;
    return `${value} ?? ${type.name === 'BOOLEAN' ? 0 : false}`;
  });
  return code.finish('row', parts.length === 1 ? parts[0]! : parts.length === 0 ? '0' : `[${parts.join(', ')}]`);
}

export function compileComparator(
  sortKeys: readonly SortKey[],
  environment: ExpressionEnvironment,
): (a: Row, b: Row) => number {
  const code = writerFor(environment);
  const order = code.choose((exit) => {
    for (const { expression, descending, nullsFirst } of sortKeys) {
      const read = compileExpression(expression, environment);
      const [a, b] = ['a', 'b'].map((row) => code.define(code.call(read, row))) as [string, string];
      const compared = code.call(comparatorOf(expression.type), ...(descending ? [b, a] : [a, b]));
      const nullOrder = nullsFirst ? -1 : 1;
      const result = code.define(
        `${a} === ${b} ? 0 : ${a} === null ? ${nullOrder} : ${b} === null ? ${-nullOrder} : ${compared}`,
      );
      exit(`${result} !== 0`, () => result);
    }
    return '0';
  });
  return code.finish('a, b', order);
}
