/** Finds operators and functions by name. */
import { closest, distance } from 'fastest-levenshtein';
import type { Expression, ExpressionEnvironment } from '../expression.ts';
import { SqlError } from '../sql-error.ts';
import type { Call, Emitter } from './code-writer.ts';
import type { Definition } from './definition.ts';
import { ARITHMETIC } from './functions/arithmetic.ts';
import { COLLECTIONS } from './functions/collections.ts';
import { COMPARISON } from './functions/comparison.ts';
import { ENCODINGS } from './functions/encodings.ts';
import { JSON_FUNCTIONS } from './functions/json.ts';
import { CASTS, LOGIC } from './functions/logic.ts';
import { MATCHING } from './functions/matching.ts';
import { NUMBERS } from './functions/numbers.ts';
import { PRINTF } from './functions/printf.ts';
import { STRINGS } from './functions/strings.ts';
import { TIME_CONVERSIONS } from './functions/time-conversions.ts';
import { TIME_UNITS } from './functions/time-units.ts';
import { USER_FUNCTION } from './user-function.ts';

export const BUILT_IN: ReadonlyMap<string, Definition> = new Map(
  [
    ARITHMETIC,
    COMPARISON,
    LOGIC,
    NUMBERS,
    STRINGS,
    MATCHING,
    PRINTF,
    ENCODINGS,
    TIME_UNITS,
    TIME_CONVERSIONS,
    COLLECTIONS,
    JSON_FUNCTIONS,
  ].flatMap(Object.entries),
);

/** What to write for the functions that people bring from other databases. */
const COUNTERPARTS = new Map(
  Object.entries({
    LENGTH: 'CHAR_LENGTH',
    LEN: 'CHAR_LENGTH',
    NVL: 'COALESCE',
    POW: 'POWER',
    RANDOM: 'RAND',
    SIZE: 'CARDINALITY',
    ARRAY_LENGTH: 'CARDINALITY',
    SPLIT_PART: 'SPLIT_INDEX',
    REGEXP_LIKE: 'REGEXP',
    DATE_TRUNC: 'FLOOR(time TO unit)',
    DATE_ADD: 'TIMESTAMPADD',
    DATEADD: 'TIMESTAMPADD',
    DATEDIFF: 'TIMESTAMPDIFF',
    TO_CHAR: 'DATE_FORMAT',
    GET_JSON_OBJECT: 'JSON_VALUE',
    JSON_EXTRACT: 'JSON_VALUE',
  }),
);

/**
 * Checks the types, inserts casts and gives the result its type. Throws a `SqlError` without a position. One of the
 * job's own functions hides a built-in one of the same name.
 */
export function resolveCall(name: string, args: Expression[], environment: ExpressionEnvironment): Expression {
  const definition = environment.functions.has(name) ? USER_FUNCTION : BUILT_IN.get(name);
  if (definition) return definition.resolve(name, args, environment);
  const nearest = closest(
    name,
    [...environment.functions.keys(), ...BUILT_IN.keys()].filter((known) => /^\w+$/.test(known)),
  );
  const suggestion =
    COUNTERPARTS.get(name) ?? (distance(name, nearest) <= Math.ceil(name.length / 4) ? nearest : undefined);
  const advice = suggestion
    ? `Did you mean ${suggestion}?`
    : 'Write it in TypeScript and declare it with CREATE FUNCTION';
  throw new SqlError(`there is no function ${name}. ${advice}`);
}

export function emitterOf(call: Call): Emitter {
  return call.userDefined ? USER_FUNCTION : (CASTS.get(call.name) ?? BUILT_IN.get(call.name)!);
}

/** Whether equal rows always give equal results. The job's own functions are trusted to. */
export function isDeterministic(expression: Expression): boolean {
  if (expression.kind !== 'call') return true;
  const varies = !expression.userDefined && emitterOf(expression).isVolatile?.(expression);
  return !varies && expression.args.every(isDeterministic);
}
