/** Finds operators and functions by name. */
import type { Expression, ExpressionEnvironment } from '../expression.ts';
import { SqlError } from '../sql-error.ts';
import type { Call, Emitter } from './code-writer.ts';
import type { Definition } from './definition.ts';
import { ARITHMETIC } from './functions/arithmetic.ts';
import { COMPARISON } from './functions/comparison.ts';
import { CASTS, LOGIC } from './functions/logic.ts';
import { USER_FUNCTION } from './user-function.ts';

export const BUILT_IN: ReadonlyMap<string, Definition> = new Map(
  Object.entries({
    ...ARITHMETIC,
    ...COMPARISON,
    ...LOGIC,
  }),
);

/**
 * Checks the types, inserts casts and gives the result its type. Throws a `SqlError` without a position. One of the
 * job's own functions hides a built-in one of the same name.
 */
export function resolveCall(name: string, args: Expression[], environment: ExpressionEnvironment): Expression {
  const definition = environment.functions.has(name) ? USER_FUNCTION : BUILT_IN.get(name);
  if (definition) return definition.resolve(name, args, environment);
  throw new SqlError(`there is no function ${name}`);
}

export function emitterOf(call: Call): Emitter {
  return call.userDefined ? USER_FUNCTION : (CASTS.get(call.name) ?? BUILT_IN.get(call.name)!);
}

/** Whether equal rows always give equal results. The job's own functions are trusted to. */
export function isDeterministic(expression: Expression): boolean {
  if (expression.kind !== 'call') return true;
  return (expression.userDefined || !emitterOf(expression).volatile) && expression.args.every(isDeterministic);
}
