/** The functions that take a unit of time: EXTRACT, FLOOR, CEIL, TIMESTAMPADD and TIMESTAMPDIFF. */
import type { Expression } from '../../expression.ts';
import { SqlError } from '../../sql-error.ts';
import type { Exact, SqlType } from '../../types.ts';
import {
  addMonths,
  civilOf,
  DAY_MS,
  dayOfYear,
  daysOf,
  floorMod,
  HOUR_MS,
  isoWeek,
  isoWeekday,
  MINUTE_MS,
  SECOND_MS,
  sundayBefore,
} from '../../values/calendar.ts';
import { wrapInt } from '../../values/exact.ts';
import type { TimeZone } from '../../values/time-zone.ts';
import { millisOf, NANOS_PER_MILLI, nanosOfMilli, timestampOf } from '../../values/timestamp.ts';
import { cast } from '../cast.ts';
import { type Definitions, type Signature, scalar, shorthand } from '../definition.ts';
import { INTERVAL_UNIT_NAMES, intervalLiteral } from '../literals.ts';
import { dated, integer, keyword, named, ofType } from '../parameters.ts';
import { BIGINT, INT, isInterval, isTemporal, isTimestamp, NULL } from '../type-families.ts';
import { ARITHMETIC } from './arithmetic.ts';

const temporal = ofType('date, time or timestamp', isTemporal);

const unitOf = (arg: Expression | undefined): string => (arg as { name: string }).name;
const dayOf = (millis: number): number => Math.floor(millis / DAY_MS);

/** Reads a held value as milliseconds since 1970, or since midnight. */
function millisReader(type: SqlType): (value: Exact) => number {
  if (isTimestamp(type)) return (value) => millisOf(value, type.precision);
  return type.name === 'DATE' ? (days) => Number(days) * DAY_MS : Number;
}

function localReader(type: SqlType, zone: TimeZone): (value: Exact) => number {
  const read = millisReader(type);
  return type.name === 'TIMESTAMP_LTZ' ? (value) => zone.toLocal(read(value)) : read;
}

const DATE_PARTS: Record<string, (days: number) => number> = {
  MILLENNIUM: (days) => Math.ceil(civilOf(days).year / 1000),
  CENTURY: (days) => Math.ceil(civilOf(days).year / 100),
  DECADE: (days) => Math.floor(civilOf(days).year / 10),
  YEAR: (days) => civilOf(days).year,
  ISOYEAR: (days) => isoWeek(days).year,
  QUARTER: (days) => Math.ceil(civilOf(days).month / 3),
  MONTH: (days) => civilOf(days).month,
  WEEK: (days) => isoWeek(days).week,
  DAY: (days) => civilOf(days).day,
  DOY: dayOfYear,
  DOW: (days) => days - sundayBefore(days) + 1,
  ISODOW: isoWeekday,
};

const TIME_PARTS: Record<string, (millisOfDay: number, nanos: number) => number> = {
  HOUR: (millis) => Math.floor(millis / HOUR_MS),
  MINUTE: (millis) => Math.floor(millis / MINUTE_MS) % 60,
  SECOND: (millis) => Math.floor(millis / SECOND_MS) % 60,
  MILLISECOND: (millis) => millis % SECOND_MS,
  MICROSECOND: (millis, nanos) => (millis % SECOND_MS) * 1000 + Math.floor(nanos / 1000),
  NANOSECOND: (millis, nanos) => (millis % SECOND_MS) * NANOS_PER_MILLI + nanos,
};

const extraction = scalar(
  {
    takes: [keyword(...Object.keys(DATE_PARTS), 'EPOCH'), dated],
    gives: BIGINT,
    build({ args: [unit, arg] }, zone) {
      const [local, part] = [localReader(arg!.type, zone), DATE_PARTS[unitOf(unit)]];
      return (_: string, value: Exact) => (part ? part(dayOf(local(value))) : Math.floor(local(value) / SECOND_MS));
    },
  },
  {
    takes: [keyword(...Object.keys(TIME_PARTS)), temporal],
    gives: BIGINT,
    build({ args: [unit, arg] }, zone) {
      const { type } = arg!;
      const [local, part] = [localReader(type, zone), TIME_PARTS[unitOf(unit)]!];
      const precision = isTimestamp(type) ? type.precision : 0;
      return (_: string, value: Exact) => part(floorMod(local(value), DAY_MS), nanosOfMilli(value, precision));
    },
  },
  {
    takes: [keyword('DAY', ...Object.keys(TIME_PARTS)), named('interval of days', 'INTERVAL_DAY_TIME')],
    gives: BIGINT,
    run(unit: string, millis: number) {
      const size = Math.abs(millis);
      return Math.sign(millis) * (TIME_PARTS[unit]?.(size % DAY_MS, 0) ?? dayOf(size)) + 0;
    },
  },
  {
    takes: [keyword('YEAR', 'MONTH'), named('interval of months', 'INTERVAL_YEAR_MONTH')],
    gives: BIGINT,
    run: (unit: string, months: number) => (unit === 'YEAR' ? Math.trunc(months / 12) : months % 12) + 0,
  },
);

const SHORTHANDS = {
  YEAR: 'YEAR',
  QUARTER: 'QUARTER',
  MONTH: 'MONTH',
  WEEK: 'WEEK',
  DAYOFYEAR: 'DOY',
  DAYOFMONTH: 'DAY',
  DAYOFWEEK: 'DOW',
  HOUR: 'HOUR',
  MINUTE: 'MINUTE',
  SECOND: 'SECOND',
};

const MILLIS_IN: Record<string, number> = {
  WEEK: 7 * DAY_MS,
  DAY: DAY_MS,
  HOUR: HOUR_MS,
  MINUTE: MINUTE_MS,
  SECOND: SECOND_MS,
  MILLISECOND: 1,
};
const MONTHS_IN: Record<string, number> = {
  MILLENNIUM: 12_000,
  CENTURY: 1200,
  DECADE: 120,
  YEAR: 12,
  QUARTER: 3,
  MONTH: 1,
};

/** From a week up, Flink goes by the date alone. Weeks start on Sunday, and centuries in a year such as 2001. */
function rounder(unit: string, direction: 'up' | 'down'): (local: number) => number {
  const round = direction === 'up' ? Math.ceil : Math.floor;
  const months = MONTHS_IN[unit];
  if (unit === 'WEEK') return (local) => sundayBefore(dayOf(local) + (direction === 'up' ? 6 : 0)) * DAY_MS;
  if (months === undefined) return (local) => round(local / MILLIS_IN[unit]!) * MILLIS_IN[unit]! + 0;
  const firstYear = months >= MONTHS_IN.CENTURY! ? 1 : 0;
  return (local) => {
    const { year, month, day } = civilOf(dayOf(local));
    const elapsed = (year - firstYear) * 12 + month - 1 + (day > 1 ? 0.5 : 0);
    return daysOf(firstYear, round(elapsed / months) * months + 1, 1) * DAY_MS;
  };
}

export function timeRounding(direction: 'up' | 'down'): Signature {
  return {
    takes: [temporal, keyword(...Object.keys(MONTHS_IN), ...Object.keys(MILLIS_IN))],
    gives([arg, unit]) {
      if (arg!.type.name !== 'TIME' || MILLIS_IN[unitOf(unit)]! < DAY_MS) return arg!.type;
      throw new SqlError(`a TIME has no ${unitOf(unit)}. Use HOUR, MINUTE or SECOND`);
    },
    build({ args: [, unit], type }, zone) {
      const [local, round] = [localReader(type, zone), rounder(unitOf(unit), direction)];
      if (type.name === 'DATE') return (value: Exact) => dayOf(round(local(value)));
      if (!isTimestamp(type)) return (value: Exact) => round(local(value)) % DAY_MS;
      const held = type.name === 'TIMESTAMP_LTZ' ? zone.toInstant : (millis: number) => millis;
      return (value: Exact) => timestampOf(held(round(local(value))), 0, type.precision);
    },
  };
}

function wholeMonths(from: number, to: number): number {
  if (to < from) return 0 - wholeMonths(to, from);
  const [start, end] = [civilOf(from), civilOf(to)];
  const months = (end.year - start.year) * 12 + end.month - start.month;
  return addMonths(from, months) > to ? months - 1 : months;
}

function monthsBetween(from: number, to: number): number {
  const months = wholeMonths(dayOf(from), dayOf(to));
  const hoursShort = addMonths(dayOf(from), months) === dayOf(to) && floorMod(to, DAY_MS) < floorMod(from, DAY_MS);
  return hoursShort ? months - 1 : months;
}

const difference = (points: Signature['takes']): Signature => ({
  takes: [keyword(...INTERVAL_UNIT_NAMES), ...points],
  gives: INT,
  build({ args: [unit, from, to] }) {
    const [start, end] = [millisReader(from!.type), millisReader(to!.type)];
    const [months, millis] = [MONTHS_IN[unitOf(unit)], MILLIS_IN[unitOf(unit)]!];
    return (_: string, a: Exact, b: Exact) =>
      wrapInt(Math.trunc(months ? monthsBetween(start(a), end(b)) / months : (end(b) - start(a)) / millis), 32);
  },
});

const localPoint = named('date or TIMESTAMP', 'DATE', 'TIMESTAMP');
const instant = named('TIMESTAMP_LTZ', 'TIMESTAMP_LTZ');

export const TIME_UNITS: Definitions = {
  EXTRACT: extraction,
  ...Object.fromEntries(
    Object.entries(SHORTHANDS).map(([name, unit]) => [
      name,
      shorthand([ofType(temporal.label, (type) => isTemporal(type) || isInterval(type))], (args, environment) =>
        extraction.resolve('EXTRACT', [{ kind: 'symbol', name: unit, type: NULL }, ...args], environment),
      ),
    ]),
  ),
  TIMESTAMPADD: shorthand([keyword(...INTERVAL_UNIT_NAMES), integer, temporal], ([unit, count, point], environment) => {
    const needsTime = point!.type.name === 'DATE' && MILLIS_IN[unitOf(unit)]! < DAY_MS;
    const start = needsTime ? cast(point!, { name: 'TIMESTAMP', precision: 6, nullable: false }) : point!;
    const interval =
      count!.kind === 'literal' && count!.value !== null
        ? intervalLiteral(String(count!.value), unitOf(unit))
        : ARITHMETIC['*']!.resolve('*', [intervalLiteral('1', unitOf(unit)), count!], environment);
    return ARITHMETIC['+']!.resolve('+', [start, interval], environment);
  }),
  TIMESTAMPDIFF: scalar(difference([localPoint, localPoint]), difference([instant, instant])),
};
