/** What CAST does to a value that is not null. */
import { inspect } from 'node:util';
import { type Exact, type Row, type SqlType, UNBOUNDED_LENGTH } from '../types.ts';
import { DAY_MS, floorMod } from '../values/calendar.ts';
import { characterCount, sliceCharacters } from '../values/code-points.ts';
import { decimalFromNumber, decimalToNumber, fitDecimal, powerOfTen, rescale } from '../values/decimal.ts';
import { divide, exactFromNumber, wrapInt, wrapInteger } from '../values/exact.ts';
import type { TimeZone } from '../values/time-zone.ts';
import { millisOf, nanosOfMilli, timestampOf } from '../values/timestamp.ts';
import {
  asDecimal,
  describeType,
  INTEGER_BITS,
  isBinary,
  isExact,
  isFloat,
  isInteger,
  isNested,
  isNumeric,
  isTemporal,
  isText,
  isTimestamp,
  membersOf,
  type TypeNamed,
} from './type-families.ts';
import { printerOf, readerOf } from './value-text.ts';

/** Gives undefined for a value that has no counterpart in the new type. */
// biome-ignore lint/suspicious/noExplicitAny: the type of the value is known only to whoever picks the conversion.
export type Conversion = (value: any) => unknown;

/** The conversion between types whose values are held alike. */
export const unchanged: Conversion = (value) => value;

/** Undefined when there is no such cast. */
export function conversionOf(from: SqlType, to: SqlType, zone: TimeZone): Conversion | undefined {
  if (from.name === 'NULL') return unchanged;
  if (isText(to)) return then(isText(from) ? unchanged : printerOf(from, zone), textLength(from, to));
  if (isBinary(to) && isBinary(from)) return byteLength(from, to);
  if (isBinary(to) && isText(from)) return then((text: string) => Buffer.from(text), byteLength(from, to));
  if (isText(from)) return readerOf(to, zone);
  if (isNumeric(from) && isNumeric(to)) return isFloat(from) ? fromFloat(from, to) : fromExact(from, to);
  if (from.name === 'BOOLEAN' && isNumeric(to)) return then(Number, fromExact({ name: 'INT', nullable: false }, to));
  if (isNumeric(from) && to.name === 'BOOLEAN') return (value: Exact) => value !== 0;
  if (isTemporal(from) && isTemporal(to)) return betweenTemporals(from, to, zone);
  if (from.name !== to.name) return undefined;
  return isNested(from) ? memberwise(from, to, zone) : unchanged;
}

export function castFailure(value: unknown, to: SqlType): string {
  return `${inspect(value, { maxStringLength: 100, maxArrayLength: 10 })} cannot be cast to ${describeType(to)}`;
}

function then(first: Conversion, second: Conversion): Conversion {
  if (first === unchanged || second === unchanged) return first === unchanged ? second : first;
  return (value) => second(first(value));
}

function textLength(from: SqlType, { name, length }: TypeNamed<'CHAR' | 'VARCHAR'>): Conversion {
  if (length === UNBOUNDED_LENGTH || (name === 'VARCHAR' && isText(from) && from.length <= length)) return unchanged;
  if (from.name === name && from.length === length) return unchanged;
  return (text: string) => {
    const missing = length - characterCount(text);
    if (missing < 0) return sliceCharacters(text, 0, length);
    return name === 'CHAR' ? text + ' '.repeat(missing) : text;
  };
}

function byteLength(from: SqlType, { name, length }: TypeNamed<'BINARY' | 'VARBINARY'>): Conversion {
  if (name === 'VARBINARY' && isBinary(from) && from.length <= length) return unchanged;
  return (bytes: Buffer) => (name === 'BINARY' || bytes.length > length ? Buffer.concat([bytes], length) : bytes);
}

function fromExact(from: SqlType, to: SqlType): Conversion {
  const { precision, scale } = asDecimal(from);
  if (to.name === 'DECIMAL') {
    if (to.scale === scale && to.precision >= precision) return unchanged;
    return (value: Exact) => fitDecimal(rescale(value, scale, to.scale), to.precision);
  }
  if (!isInteger(to)) {
    const toDouble = (value: Exact): number => decimalToNumber(value, scale);
    return to.name === 'FLOAT' ? then(toDouble, Math.fround) : toDouble;
  }
  const bits = INTEGER_BITS[to.name];
  if (isInteger(from) && INTEGER_BITS[from.name] <= bits) return unchanged;
  const truncate = scale === 0 ? unchanged : (value: Exact) => divide(value, powerOfTen(scale));
  return then(truncate, (value: Exact) => wrapInteger(value, bits));
}

/** As in Java, a number beyond an INT or a BIGINT becomes the nearest one, and NaN becomes 0. */
function fromFloat(from: SqlType, to: SqlType): Conversion {
  if (!isExact(to)) return to.name === 'FLOAT' && from.name === 'DOUBLE' ? Math.fround : unchanged;
  if (to.name === 'DECIMAL') return (value: number) => decimalFromNumber(value, to.precision, to.scale);
  const bits = INTEGER_BITS[to.name];
  if (bits < 64) return (value: number) => wrapInt(Math.min(Math.max(value, -(2 ** 31)), 2 ** 31 - 1), bits);
  return (value: number) =>
    value >= 2 ** 63 ? 2n ** 63n - 1n : exactFromNumber(Math.trunc(Math.max(value, -(2 ** 63))) || 0);
}

function betweenTemporals(from: SqlType, to: SqlType, zone: TimeZone): Conversion | undefined {
  if (!isTimestamp(from) && !isTimestamp(to)) return from.name === to.name ? unchanged : undefined;
  const precision = isTimestamp(from) ? from.precision : 3;
  const sameKind = from.name === to.name;
  if (sameKind && isTimestamp(to) && to.precision >= precision && to.precision > 3 === precision > 3) return unchanged;
  const millis = (value: Exact): number => {
    const held = from.name === 'DATE' ? Number(value) * DAY_MS : millisOf(value, precision);
    if (sameKind) return held;
    if (from.name === 'TIMESTAMP_LTZ') return zone.toLocal(held);
    return to.name === 'TIMESTAMP_LTZ' ? zone.toInstant(held) : held;
  };
  if (isTimestamp(to))
    return (value: Exact) => timestampOf(millis(value), nanosOfMilli(value, precision), to.precision);
  return (value: Exact) => (to.name === 'DATE' ? Math.floor(millis(value) / DAY_MS) : floorMod(millis(value), DAY_MS));
}

function memberwise(from: SqlType, to: SqlType, zone: TimeZone): Conversion | undefined {
  const [sources, targets] = [membersOf(from), membersOf(to)];
  if (sources.length !== targets.length) return undefined;
  const members = sources.map((source, i) => conversionOf(source, targets[i]!, zone));
  if (members.includes(undefined)) return undefined;
  if (members.every((member) => member === unchanged)) return unchanged;
  const convertAll = (values: Row): Row | undefined => {
    const converted = values.map((value, i) => (value === null ? null : members[i % members.length]!(value)));
    return converted.includes(undefined) ? undefined : converted;
  };
  if (from.name !== 'MAP') return convertAll;
  return (map: Map<unknown, unknown>) => {
    const entries = [...map].map(convertAll);
    return entries.includes(undefined) ? undefined : new Map(entries as [unknown, unknown][]);
  };
}
