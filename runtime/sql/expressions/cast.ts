import type { Expression } from '../expression.ts';
import { SqlError } from '../sql-error.ts';
import type { SqlType } from '../types.ts';
import { timeZoneOf } from '../values/time-zone.ts';
import { castFailure, conversionOf, unchanged } from './conversions.ts';
import { literal } from './literals.ts';
import {
  describeType,
  followsZone,
  INTEGER_BITS,
  isBinary,
  isExact,
  isInteger,
  isNumeric,
  isTemporal,
  isText,
  isTimestamp,
  membersOf,
  orNull,
} from './type-families.ts';

/** Whether a cast exists, or changes anything, does not depend on the zone. */
const ANY_ZONE = timeZoneOf('UTC');

/** With `implicit`, only what INSERT may assign. A literal is cast at once. */
export function cast(
  expression: Expression,
  type: SqlType,
  { tryCast = false, implicit = false }: { tryCast?: boolean; implicit?: boolean } = {},
): Expression {
  const from = expression.type;
  const [source, target] = [describeType(from), describeType(type)];
  if (source === target) return expression;
  const convert = conversionOf(from, type, ANY_ZONE);
  if (!convert) throw new SqlError(`${source} cannot be cast to ${target}${castAdvice(from, type)}`);
  if (implicit && !isAssignable(from, type)) {
    throw new SqlError(`${source} does not become ${target} by itself. Write CAST(... AS ${target})`);
  }
  if (expression.kind !== 'literal' || (expression.value !== null && [from, type].some(followsZone))) {
    const nullable = from.nullable || tryCast;
    return { kind: 'call', name: tryCast ? 'TRY_CAST' : 'CAST', args: [expression], type: orNull(type, nullable) };
  }
  const value = expression.value === null ? null : convert(expression.value);
  if (value === undefined && !tryCast) throw new SqlError(castFailure(expression.value, type));
  return literal(value ?? null, type);
}

/** Casts only if the value would be held differently, so that a column stays a column where it can. */
export function coerce(expression: Expression, type: SqlType): Expression {
  const from = expression.type;
  const sameFamily = from.name !== 'NULL' && isInteger(from) === isInteger(type);
  return sameFamily && conversionOf(from, type, ANY_ZONE) === unchanged ? expression : cast(expression, type);
}

export function isAssignable(from: SqlType, to: SqlType): boolean {
  if (from.name === 'NULL') return true;
  if (isInteger(to)) return isInteger(from) && INTEGER_BITS[from.name] <= INTEGER_BITS[to.name];
  if (to.name === 'FLOAT' && isExact(from)) return true;
  if (to.name === 'DECIMAL' || to.name === 'DOUBLE') return isNumeric(from);
  if (to.name === 'VARCHAR') return isText(from);
  if (to.name === 'VARBINARY') return isBinary(from);
  if (isTimestamp(to)) return isTimestamp(from);
  if (isTemporal(to) && from.name === 'TIMESTAMP') return true;
  const [sources, targets] = [membersOf(from), membersOf(to)];
  return (
    from.name === to.name &&
    sources.length === targets.length &&
    sources.every((source, i) => isAssignable(source, targets[i]!))
  );
}

function castAdvice(from: SqlType, to: SqlType): string {
  if (isNumeric(from) && isTemporal(to)) return '. Write TO_TIMESTAMP_LTZ(number, 3), or 0 for seconds';
  return isTemporal(from) && isNumeric(to) ? '. Write UNIX_TIMESTAMP(CAST(... AS STRING)) or EXTRACT' : '';
}
