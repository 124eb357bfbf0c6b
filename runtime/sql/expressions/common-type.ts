import { SqlError } from '../sql-error.ts';
import type { SqlType } from '../types.ts';
import { MAX_PRECISION } from '../values/decimal.ts';
import {
  asDecimal,
  type DecimalType,
  DOUBLE,
  decimalType,
  describeType,
  INTEGER_BITS,
  isBinary,
  isExact,
  isInteger,
  isNumeric,
  isText,
  isTimestamp,
  NULL,
  orNull,
} from './type-families.ts';

/** The narrowest type that holds the values of all these. Throws a `SqlError` when there is none. */
export function commonType(types: readonly SqlType[]): SqlType {
  return types.reduce((a, b) => {
    const common = findCommonType(a, b);
    if (common) return common;
    throw new SqlError(`${describeType(a)} and ${describeType(b)} have no common type. CAST one to the other's type`);
  }, types[0] ?? NULL);
}

export function findCommonType(a: SqlType, b: SqlType): SqlType | undefined {
  const common = widerOf(a, b) ?? widerOf(b, a);
  return common && orNull(common, a.nullable || b.nullable);
}

/** Holds both exactly, so it may have more than 38 digits. */
export function coveringDecimal(a: SqlType, b: SqlType): DecimalType {
  const [left, right] = [asDecimal(a), asDecimal(b)];
  const scale = Math.max(left.scale, right.scale);
  return decimalType(Math.max(left.precision - left.scale, right.precision - right.scale) + scale, scale);
}

function widerOf(a: SqlType, b: SqlType): SqlType | undefined {
  if (b.name === 'NULL') return a;
  if (isNumeric(a) && isNumeric(b)) return widerNumber(a, b);
  if ((isText(a) && isText(b)) || (isBinary(a) && isBinary(b))) {
    if (a.name === b.name && a.length === b.length) return a;
    return { ...a, name: isText(a) ? 'VARCHAR' : 'VARBINARY', length: Math.max(a.length, b.length) };
  }
  if (isTimestamp(a) && isTimestamp(b)) {
    return { ...(a.name === 'TIMESTAMP_LTZ' ? a : b), precision: Math.max(a.precision, b.precision) };
  }
  if (isTimestamp(a) && b.name === 'DATE') return a;
  if (a.name === 'TIME' && b.name === 'TIME') return a.precision >= b.precision ? a : b;
  if (a.name === 'ARRAY' && b.name === 'ARRAY') {
    const element = findCommonType(a.element, b.element);
    return element && { ...a, element };
  }
  if (a.name === 'MAP' && b.name === 'MAP') {
    const [key, value] = [findCommonType(a.key, b.key), findCommonType(a.value, b.value)];
    return key && value && { ...a, key, value };
  }
  if (a.name === 'ROW' && b.name === 'ROW') {
    if (a.fields.length !== b.fields.length) return undefined;
    const fields = a.fields.map(({ name, type }, i) => ({ name, type: findCommonType(type, b.fields[i]!.type)! }));
    return fields.every((field) => field.type) ? { ...a, fields } : undefined;
  }
  return a.name === b.name ? a : undefined;
}

function widerNumber(a: SqlType, b: SqlType): SqlType {
  if (isInteger(a) && isInteger(b)) return INTEGER_BITS[a.name] >= INTEGER_BITS[b.name] ? a : b;
  if (isExact(a) && isExact(b)) {
    const { precision, scale } = coveringDecimal(a, b);
    const excess = Math.max(precision - MAX_PRECISION, 0);
    return decimalType(precision - excess, scale - excess);
  }
  const fitsFloat = [a, b].every((type) => type.name === 'FLOAT' || isInteger(type));
  return fitsFloat ? { name: 'FLOAT', nullable: false } : DOUBLE;
}
