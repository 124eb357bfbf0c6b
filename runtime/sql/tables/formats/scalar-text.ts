/** Single values as the text formats spell them. */
import { INTEGER_BITS } from '../../expressions/type-families.ts';
import type { Exact, SqlType } from '../../types.ts';
import { DAY_MS, validDays } from '../../values/calendar.ts';
import { formatDecimal, parseDecimal } from '../../values/decimal.ts';
import { exactFromDigits } from '../../values/exact.ts';
import { formatDouble, formatFloat, parseDouble } from '../../values/float.ts';
import {
  formatDate,
  formatTime,
  formatTimestamp,
  parseDate,
  parseTime,
  parseTimestamp,
} from '../../values/temporal-text.ts';
import { parseOffset } from '../../values/time-zone.ts';
import { mapMillis } from '../../values/timestamp.ts';

export interface TextStyle {
  /** Between the date and the time of a timestamp. */
  separator: ' ' | 'T';
  /** Whether 2500.00 stays so, or becomes 2.5E+3. */
  plainDecimals: boolean;
}

/** Gives undefined for text that is no value of its type. */
export type TextReader = (text: string) => unknown;

const INTEGER = /^[+-]?\d+$/;
const BASE64 = /^[A-Za-z0-9+/\s]*={0,2}$/;
const ZONE = /(?:Z|[+-]\d\d(?::?\d\d)?)$/;
const ZERO = 48;

export function fitInteger(value: Exact, bits: number): Exact | undefined {
  const limit = 2 ** (bits - 1);
  return value >= -limit && value < limit ? value : undefined;
}

/** NaN unless they are all digits. */
function digitsAt(text: string, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (!(digit >= 0 && digit <= 9)) return Number.NaN;
    value = value * 10 + digit;
  }
  return value;
}

function integerReader(bits: number): TextReader {
  const limit = 2 ** (bits - 1);
  return (text) => {
    const quick = text.length > 0 && text.length < 16 ? digitsAt(text, 0, text.length) : Number.NaN;
    if (quick < limit) return quick;
    const trimmed = text.trim();
    return INTEGER.test(trimmed) ? fitInteger(exactFromDigits(trimmed), bits) : undefined;
  };
}

/** Like Flink's formats, it keeps digits beyond the declared precision, as far as the held value has room for them. */
function timestampReader(precision: number, separator: ' ' | 'T'): (text: string) => Exact | undefined {
  const heldPrecision = precision > 3 ? 9 : 3;
  const shape = new RegExp(
    String.raw`^\d{4}-\d\d-\d\d${separator}\d\d:\d\d(?::\d\d(?:\.\d{0,9})?)${separator === 'T' ? '?' : ''}$`,
  );
  let lastDate = 0;
  let lastDays: number | undefined;
  return (text) => {
    if (!shape.test(text)) return undefined;
    if (precision > 3 || text.length < 19) return parseTimestamp(text, heldPrecision, separator);
    const pair = (at: number): number => text.charCodeAt(at) * 10 + text.charCodeAt(at + 1) - 11 * ZERO;
    const year = pair(0) * 100 + pair(2);
    const date = year * 10_000 + pair(5) * 100 + pair(8);
    if (date !== lastDate) lastDays = validDays(year, pair(5), pair(8));
    lastDate = date;
    if (lastDays === undefined || pair(11) > 23 || pair(14) > 59 || pair(17) > 59) return undefined;
    let millis = (pair(11) * 60 + pair(14)) * 60 + pair(17);
    for (let at = 20; at < 23; at++) millis = millis * 10 + (at < text.length ? text.charCodeAt(at) - ZERO : 0);
    return lastDays * DAY_MS + millis;
  };
}

function instantReader(precision: number, separator: ' ' | 'T'): TextReader {
  const readLocal = timestampReader(precision, separator);
  return (text) => {
    if (text.endsWith('Z')) return readLocal(text.slice(0, -1));
    const zone = ZONE.exec(text);
    const local = zone ? readLocal(text.slice(0, zone.index)) : undefined;
    const offset = zone ? parseOffset(zone[0]) : undefined;
    return local === undefined || offset === undefined ? undefined : mapMillis(local, precision, (ms) => ms - offset);
  };
}

export function textReader(type: SqlType, separator: ' ' | 'T' = ' '): TextReader {
  switch (type.name) {
    case 'CHAR':
    case 'VARCHAR':
      return (text) => text;
    case 'BOOLEAN':
      return (text) => text === 'true' || text.trim().toLowerCase() === 'true';
    case 'TINYINT':
    case 'SMALLINT':
    case 'INT':
    case 'BIGINT':
      return integerReader(INTEGER_BITS[type.name]);
    case 'INTERVAL_DAY_TIME':
    case 'INTERVAL_YEAR_MONTH':
      return integerReader(53);
    case 'FLOAT':
      return (text) => {
        const value = parseDouble(text.trim());
        return value && Math.fround(value) !== value ? Math.fround(value) : value;
      };
    case 'DOUBLE':
      return (text) => parseDouble(text.trim());
    case 'DECIMAL':
      return (text) => parseDecimal(text.trim(), type.precision, type.scale);
    case 'BINARY':
    case 'VARBINARY':
      return (text) => (BASE64.test(text) ? Buffer.from(text, 'base64') : undefined);
    case 'DATE':
      return (text) => (text.length === 10 ? parseDate(text) : undefined);
    case 'TIME':
      // Flink's formats drop the fraction, whatever the precision.
      return (text) => (/^\d\d:\d\d:\d\d(?:\.\d*)?$/.test(text) ? parseTime(text.slice(0, 8)) : undefined);
    case 'TIMESTAMP':
      return timestampReader(type.precision, separator);
    case 'TIMESTAMP_LTZ':
      return instantReader(type.precision, separator);
    default:
      return () => undefined;
  }
}

/** The error for a value that a column's type cannot hold. */
export function misfit(column: string, type: SqlType, shown: string, separator: ' ' | 'T' = ' '): TypeError {
  const value = shown.length > 60 ? `${shown.slice(0, 60)}...` : shown;
  const example = `2024-05-06${separator}09:00:01.5${type.name === 'TIMESTAMP_LTZ' ? 'Z' : ''}`;
  const hint = type.name.startsWith('TIMESTAMP') ? `, which is written like ${example}` : '';
  return new TypeError(`the column ${column} holds ${value}, which is no ${type.name}${hint}`);
}

/** As Java's BigDecimal prints itself once its trailing zeros are stripped. */
function shortDecimal(value: Exact, scale: number): string {
  if (value === 0) return '0';
  const text = String(value);
  const sign = value < 0 ? '-' : '';
  let end = text.length;
  while (text.charCodeAt(end - 1) === ZERO) end--;
  const digits = text.slice(sign.length, end);
  const fraction = scale - (text.length - end);
  const exponent = digits.length - 1 - fraction;
  if (fraction < 0 || exponent < -6) {
    return `${sign}${digits[0]}${digits.length > 1 ? '.' : ''}${digits.slice(1)}E${exponent > 0 ? '+' : ''}${exponent}`;
  }
  if (fraction === 0) return sign + digits;
  const padded = digits.padStart(fraction + 1, '0');
  return `${sign}${padded.slice(0, -fraction)}.${padded.slice(-fraction)}`;
}

/** For a value that is not null, and not an array, a map or a row. */
export function textWriter(type: SqlType, { separator, plainDecimals }: TextStyle): (value: never) => string {
  switch (type.name) {
    case 'FLOAT':
      return formatFloat;
    case 'DOUBLE':
      return formatDouble;
    case 'DECIMAL':
      return (value: Exact) => (plainDecimals ? formatDecimal : shortDecimal)(value, type.scale);
    case 'BINARY':
    case 'VARBINARY':
      return (value: Buffer) => value.toString('base64');
    case 'DATE':
      return formatDate;
    case 'TIME':
      return (value: number) => formatTime(value, 'shortest');
    case 'TIMESTAMP':
      return (value: Exact) => formatTimestamp(value, type.precision, 'shortest', separator);
    case 'TIMESTAMP_LTZ':
      return (value: Exact) => `${formatTimestamp(value, type.precision, 'shortest', separator)}Z`;
    default:
      return String;
  }
}
