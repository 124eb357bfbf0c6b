/** The clock, and conversions between times, text and epoch numbers. */
import { SqlError } from '../../sql-error.ts';
import type { Exact, SqlType } from '../../types.ts';
import { DAY_MS, floorMod, HOUR_MS, SECOND_MS } from '../../values/calendar.ts';
import { decimalToNumber } from '../../values/decimal.ts';
import { findTimeZone, type TimeZone } from '../../values/time-zone.ts';
import { millisOf, nanosOfMilli } from '../../values/timestamp.ts';
import { type Definition, type Definitions, type Signature, scalar, simple, volatile } from '../definition.ts';
import { int, long, number, optional, type Parameter, prepared, text, timestamp } from '../parameters.ts';
import { compileDateFormatter, type DateFormatter } from '../patterns/date-formatter.ts';
import { compileDateParser, type DateParser, parseStandardTimestamp } from '../patterns/date-parser.ts';
import { type Dialect, STANDARD_PATTERN } from '../patterns/date-pattern.ts';
import { BIGINT, DATE, orNull, STRING, TIMESTAMP, TIMESTAMP_LTZ, type TimestampType } from '../type-families.ts';
import { readDate } from '../value-text.ts';

const formatter = (dialect: Dialect): Parameter =>
  prepared('pattern', (pattern) => compileDateFormatter(pattern, dialect));
const parser = (dialect: Dialect): Parameter => prepared('pattern', (pattern) => compileDateParser(pattern, dialect));
const timeZone = prepared('time zone', (name) => findTimeZone(name) ?? null);

const formatStandard = compileDateFormatter(STANDARD_PATTERN, 'lenient');
const parseStandard = compileDateParser(STANDARD_PATTERN, 'lenient');

const EARLIEST_MS = Date.parse('0000-01-01T00:00:00Z');
const LATEST_MS = Date.parse('9999-12-31T23:59:59.999Z');
/** What Flink's UNIX_TIMESTAMP gives for text that it cannot read. */
const UNREADABLE_SECONDS = -(2n ** 63n);

function inRange(millis: number): number | null {
  return millis >= EARLIEST_MS && millis <= LATEST_MS ? millis + 0 : null;
}

function formatInstant(instant: number | null, zone: TimeZone, format: DateFormatter, nanos = 0): string | null {
  if (instant === null) return null;
  const offset = zone.offsetAt(instant);
  return format(instant + offset, nanos, offset);
}

/** Unlike CAST, the lenient functions take a time that comes twice to be the later one. */
function parseInstant(value: string, zone: TimeZone, parse: DateParser): number | null {
  const parsed = parse(value);
  if (!parsed || inRange(parsed.local) === null) return null;
  if (parsed.offset !== undefined) return parsed.local - parsed.offset;
  const earlier = zone.toInstant(parsed.local);
  const later = parsed.local - zone.offsetAt(earlier + 3 * HOUR_MS);
  return zone.toLocal(later) === parsed.local ? later : earlier;
}

function checkPrecision(precision: number): void {
  if (precision === 0 || precision === 3) return;
  throw new SqlError(`TO_TIMESTAMP_LTZ takes the precision 0 for seconds or 3 for milliseconds, and not ${precision}`);
}

function fromEpoch(value: number, precision = 3): number | null {
  checkPrecision(precision);
  return inRange(Math.trunc(precision === 0 ? value * SECOND_MS : value));
}

function clock(gives: SqlType, read: (now: number, zone: TimeZone) => number): Signature {
  return { takes: [], gives, build: (_, zone) => () => read(Date.now(), zone) };
}

const now: Definition = volatile(scalar(clock(TIMESTAMP_LTZ, (instant) => instant)));
const timeOfDay: Definition = volatile(
  scalar(
    clock({ name: 'TIME', precision: 0, nullable: false }, (instant, zone) => floorMod(zone.toLocal(instant), DAY_MS)),
  ),
);

const unixTimestamp = scalar(
  clock(BIGINT, (instant) => Math.floor(instant / SECOND_MS)),
  {
    takes: [text, optional(parser('lenient'))],
    gives: BIGINT,
    build:
      (_, zone) =>
      (value: string, parse = parseStandard) => {
        const instant = parseInstant(value, zone, parse);
        return instant === null ? UNREADABLE_SECONDS : Math.trunc(instant / SECOND_MS) + 0;
      },
  },
);

export const TIME_CONVERSIONS: Definitions = {
  CURRENT_TIMESTAMP: now,
  CURRENT_ROW_TIMESTAMP: now,
  NOW: now,
  PROCTIME: now,
  LOCALTIMESTAMP: volatile(scalar(clock(TIMESTAMP, (instant, zone) => zone.toLocal(instant)))),
  CURRENT_DATE: volatile(scalar(clock(DATE, (instant, zone) => Math.floor(zone.toLocal(instant) / DAY_MS)))),
  CURRENT_TIME: timeOfDay,
  LOCALTIME: timeOfDay,
  UNIX_TIMESTAMP: { ...unixTimestamp, isVolatile: ({ args }) => args.length === 0 },
  DATE_FORMAT: scalar(
    {
      takes: [timestamp, formatter('strict')],
      gives: STRING,
      build({ args: [arg] }, zone) {
        const { name, precision } = arg!.type as TimestampType;
        return name === 'TIMESTAMP'
          ? (value: Exact, format: DateFormatter) => format(millisOf(value, precision), nanosOfMilli(value, precision))
          : (value: Exact, format: DateFormatter) =>
              formatInstant(millisOf(value, precision), zone, format, nanosOfMilli(value, precision));
      },
    },
    {
      takes: [text, formatter('lenient')],
      gives: orNull(STRING),
      run(value: string, format: DateFormatter) {
        const parsed = parseStandard(value);
        return parsed ? format(parsed.local, 0, 0) : null;
      },
    },
  ),
  FROM_UNIXTIME: scalar({
    takes: [long, optional(formatter('lenient'))],
    gives: orNull(STRING),
    build:
      (_, zone) =>
      (seconds: Exact, format = formatStandard) =>
        formatInstant(fromEpoch(Number(seconds), 0), zone, format),
  }),
  CONVERT_TZ: simple([text, timeZone, timeZone], orNull(STRING), (value: string, from: TimeZone, to: TimeZone) =>
    formatInstant(parseInstant(value, from, parseStandard), to, formatStandard),
  ),
  TO_DATE: simple([text, optional(parser('lenient'))], orNull(DATE), (value: string, parse?: DateParser) => {
    if (!parse) return readDate(value) ?? null;
    const parsed = parse(value);
    return parsed ? Math.floor(parsed.local / DAY_MS) : null;
  }),
  // As in Flink, the standard spelling is read whatever the pattern says, and an offset in the text is ignored.
  TO_TIMESTAMP: simple(
    [text, optional(parser('strict'))],
    orNull(TIMESTAMP),
    (value: string, parse?: DateParser) =>
      (parse ? (parse(value) ?? parseStandardTimestamp(value.trim())) : parseStandardTimestamp(value))?.local ?? null,
  ),
  TO_TIMESTAMP_LTZ: scalar(
    {
      takes: [number, optional(int)],
      gives([, precision]) {
        if (precision?.kind === 'literal' && precision.value !== null) checkPrecision(precision.value as number);
        return orNull(TIMESTAMP_LTZ);
      },
      build:
        ({ args: [arg] }) =>
        (value: Exact, precision?: number) =>
          fromEpoch(
            arg!.type.name === 'DECIMAL' ? Math.trunc(decimalToNumber(value, arg!.type.scale)) : Number(value),
            precision,
          ),
    },
    {
      takes: [text, optional(parser('strict')), optional(timeZone)],
      gives: orNull(TIMESTAMP_LTZ),
      run(value: string, parse = parseStandardTimestamp, zone?: TimeZone) {
        const local = parse(value)?.local;
        if (local === undefined) throw new RangeError(`TO_TIMESTAMP_LTZ cannot read '${value.slice(0, 100)}'`);
        return zone ? zone.toInstant(local) : local;
      },
    },
  ),
};
