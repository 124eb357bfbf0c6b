/** Dates, times and timestamps in SQL's spelling. A parser gives undefined for text that it cannot read. */
import type { Exact } from '../types.ts';
import { civilOf, DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, validDays } from './calendar.ts';
import { millisOf, NANOS_PER_MILLI, nanosOfMilli, timestampOf } from './timestamp.ts';

const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, '0'));

export function padded(value: number, width: number): string {
  return (width === 2 && TWO_DIGITS[value]) || String(value).padStart(width, '0');
}

let lastDays = 0;
let lastDate = '1970-01-01';

/** Remembers its last answer, since the rows of a stream mostly share their day. */
export function formatDate(days: number): string {
  if (days !== lastDays) {
    const { year, month, day } = civilOf(days);
    lastDate = `${year < 0 ? '-' : ''}${padded(Math.abs(year), 4)}-${padded(month, 2)}-${padded(day, 2)}`;
    lastDays = days;
  }
  return lastDate;
}

/** Writes `digits` digits of the second's fraction, or with 'shortest' as many as it takes, which may be none. */
export function formatTime(millis: number, digits: number | 'shortest', nanos = 0): string {
  const seconds = (millis / SECOND_MS) | 0;
  const clock = `${padded((seconds / 3600) | 0, 2)}:${padded(((seconds / 60) | 0) % 60, 2)}:${padded(seconds % 60, 2)}`;
  let fraction = (millis - seconds * SECOND_MS) * NANOS_PER_MILLI + nanos;
  if (digits !== 'shortest') return digits === 0 ? clock : `${clock}.${padded(fraction, 9).slice(0, digits)}`;
  if (fraction === 0) return clock;
  let width = 9;
  for (; fraction % 10 === 0; width--) fraction /= 10;
  return `${clock}.${padded(fraction, width)}`;
}

export function formatTimestamp(
  value: Exact,
  precision: number,
  digits: number | 'shortest' = precision,
  separator = ' ',
): string {
  const millis = millisOf(value, precision);
  const days = Math.floor(millis / DAY_MS);
  return formatDate(days) + separator + formatTime(millis - days * DAY_MS, digits, nanosOfMilli(value, precision));
}

const DATE = String.raw`(\d{4})-(\d\d?)-(\d\d?)`;
const TIME = String.raw`(\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d{0,9}))?)?`;
const DATE_TEXT = new RegExp(`^${DATE}$`);
const TIME_TEXT = new RegExp(`^${TIME}$`);
const TIMESTAMP_TEXT = new RegExp(`^${DATE}(?:([ T])${TIME})?$`);

export function parseDate(text: string): number | undefined {
  const match = DATE_TEXT.exec(text);
  return match ? validDays(Number(match[1]), Number(match[2]), Number(match[3])) : undefined;
}

/** Milliseconds since midnight. */
export function parseTime(text: string): number | undefined {
  const match = TIME_TEXT.exec(text);
  return match ? millisOfDay(match, 1) : undefined;
}

/** The time may be left out. Digits beyond the precision are dropped. */
export function parseTimestamp(text: string, precision: number, separator: ' ' | 'T' = ' '): Exact | undefined {
  const match = TIMESTAMP_TEXT.exec(text);
  if (!match || (match[4] ?? separator) !== separator) return undefined;
  const days = validDays(Number(match[1]), Number(match[2]), Number(match[3]));
  const millis = match[4] ? millisOfDay(match, 5) : 0;
  if (days === undefined || millis === undefined) return undefined;
  return timestampOf(days * DAY_MS + millis, nanosOfSecond(match[8]) % NANOS_PER_MILLI, precision);
}

function millisOfDay(match: RegExpExecArray, first: number): number | undefined {
  const hour = Number(match[first]);
  const minute = Number(match[first + 1]);
  const second = Number(match[first + 2] ?? 0);
  if (hour > 23 || minute > 59 || second > 59) return undefined;
  const millis = Math.floor(nanosOfSecond(match[first + 3]) / NANOS_PER_MILLI);
  return hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS + millis;
}

function nanosOfSecond(fraction: string | undefined): number {
  return fraction ? Number(fraction) * 10 ** (9 - fraction.length) : 0;
}
