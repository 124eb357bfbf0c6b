/** Values as CAST spells them, and as it reads them from a string. */
import type { Exact, Row, SqlType } from '../types.ts';
import { DAY_MS } from '../values/calendar.ts';
import { formatDecimal, parseDecimal } from '../values/decimal.ts';
import { exactFromDigits, wrapInteger } from '../values/exact.ts';
import { formatDouble, formatFloat, parseDouble } from '../values/float.ts';
import { formatDate, formatTime, formatTimestamp, padded, parseDate, parseTime } from '../values/temporal-text.ts';
import type { TimeZone } from '../values/time-zone.ts';
import { mapMillis, timestampOf } from '../values/timestamp.ts';
import { parseStandardTimestamp } from './patterns/date-parser.ts';
import { INTEGER_BITS, isInteger, membersOf } from './type-families.ts';

/** Takes null too, and writes it as NULL. */
export function printerOf(type: SqlType, zone: TimeZone): (value: unknown) => string {
  const print = presentPrinter(type, zone);
  return (value) => (value === null ? 'NULL' : print(value as never));
}

function presentPrinter(type: SqlType, zone: TimeZone): (value: never) => string {
  const members = membersOf(type).map((member) => printerOf(member, zone));
  switch (type.name) {
    case 'BOOLEAN':
      return (value: boolean) => (value ? 'TRUE' : 'FALSE');
    case 'FLOAT':
      return formatFloat;
    case 'DOUBLE':
      return formatDouble;
    case 'DECIMAL':
      return (value: Exact) => formatDecimal(value, type.scale);
    case 'DATE':
      return formatDate;
    case 'TIME':
      // Flink shows no fraction of a TIME, whatever its precision.
      return (value: number) => formatTime(value, 0);
    case 'TIMESTAMP':
      return (value: Exact) => formatTimestamp(value, type.precision);
    case 'TIMESTAMP_LTZ':
      return (value: Exact) => formatTimestamp(mapMillis(value, type.precision, zone.toLocal), type.precision);
    case 'INTERVAL_DAY_TIME':
      return signed((millis) => `${Math.floor(millis / DAY_MS)} ${formatTime(millis % DAY_MS, 3)}`);
    case 'INTERVAL_YEAR_MONTH':
      return signed((months) => `${Math.floor(months / 12)}-${padded(months % 12, 2)}`);
    case 'ARRAY':
      return (array: unknown[]) => `[${array.map(members[0]!).join(', ')}]`;
    case 'MAP':
      return (map: Map<unknown, unknown>) =>
        `{${[...map].map(([key, value]) => `${members[0]!(key)}=${members[1]!(value)}`).join(', ')}}`;
    case 'ROW':
      return (row: Row) => `(${members.map((print, i) => print(row[i])).join(', ')})`;
    default:
      return String;
  }
}

function signed(print: (size: number) => string): (value: number) => string {
  return (value) => (value < 0 ? '-' : '+') + print(Math.abs(value));
}

const BOOLEANS = new Map([
  ...['t', 'true', 'y', 'yes', '1'].map((word) => [word, true] as const),
  ...['f', 'false', 'n', 'no', '0'].map((word) => [word, false] as const),
]);

/** The reader gives undefined for text that it cannot read. There is none for a type that no string is cast to. */
export function readerOf(type: SqlType, zone: TimeZone): ((text: string) => unknown) | undefined {
  if (isInteger(type)) return (text) => readInteger(text.trim(), INTEGER_BITS[type.name]);
  switch (type.name) {
    case 'BOOLEAN':
      return (text) => BOOLEANS.get(text.toLowerCase());
    case 'FLOAT':
      return (text) => {
        const value = parseDouble(text.trim());
        return value && Math.fround(value);
      };
    case 'DOUBLE':
      return (text) => parseDouble(text.trim());
    case 'DECIMAL':
      return (text) => parseDecimal(text.trim(), type.precision, type.scale) ?? undefined;
    case 'DATE':
      return readDate;
    case 'TIME':
      return (text) => parseTime(text.includes(':') ? text.trim() : `${text.trim()}:00`);
    case 'TIMESTAMP':
    case 'TIMESTAMP_LTZ':
      return (text) => {
        const parsed = parseStandardTimestamp(text);
        return (
          parsed &&
          timestampOf(
            type.name === 'TIMESTAMP' ? parsed.local : zone.toInstant(parsed.local),
            parsed.nanos,
            type.precision,
          )
        );
      };
    default:
      return undefined;
  }
}

/** A fraction is dropped. */
function readInteger(text: string, bits: number): Exact | undefined {
  const match = /^([+-]?)(?=[.\d])0*?(\d{0,19})(?:\.\d*)?$/.exec(text);
  if (!match) return undefined;
  const value = exactFromDigits(match[1] + (match[2] || '0'));
  return wrapInteger(value, bits) === value ? value : undefined;
}

/** The month and the day may be left out, and whatever follows a space is ignored. */
export function readDate(text: string): number | undefined {
  const match = /^ *(\d{1,4})(?:-(\d\d?)(?:-(\d\d?))?)?(?: |$)/.exec(text);
  return match ? parseDate(`${match[1]!.padStart(4, '0')}-${match[2] ?? 1}-${match[3] ?? 1}`) : undefined;
}
