/** Arithmetic on intervals, and on dates, times and timestamps with an interval. */
import type { Exact, SqlType } from '../../types.ts';
import { addMonths, DAY_MS, floorMod } from '../../values/calendar.ts';
import { divisionByZero } from '../../values/exact.ts';
import { mapMillis } from '../../values/timestamp.ts';
import type { Signature } from '../definition.ts';
import { dated, double, named, ofType, type Parameter } from '../parameters.ts';
import { isInterval, isTimestamp } from '../type-families.ts';

const months = named('interval', 'INTERVAL_YEAR_MONTH');
const millis = named('interval', 'INTERVAL_DAY_TIME');
const interval = ofType('interval', isInterval);

const time = named('time', 'TIME');

function plusMonths(epochMillis: number, count: number): number {
  return addMonths(Math.floor(epochMillis / DAY_MS), count) * DAY_MS + floorMod(epochMillis, DAY_MS);
}

/** As in Flink, a TIMESTAMP_LTZ moves along the calendar of UTC, and a DATE only by whole days. */
function shifter(type: SqlType, by: SqlType): (value: never, amount: number) => Exact {
  const inMonths = by.name === 'INTERVAL_YEAR_MONTH';
  if (type.name === 'TIME') return (value: number, amount) => floorMod(value + amount, DAY_MS);
  if (!isTimestamp(type)) return inMonths ? addMonths : (days: number, amount) => days + Math.trunc(amount / DAY_MS);
  const move = inMonths ? plusMonths : (value: number, amount: number) => value + amount;
  if (type.precision <= 3) return move;
  return (value: Exact, amount) => mapMillis(value, type.precision, (held) => move(held, amount));
}

function shifted(takes: Parameter[], sign: '' | '-', point = 0): Signature {
  return {
    takes,
    gives: (args) => args[point]!.type,
    inline: (atoms, { args }, code) =>
      code.call(shifter(args[point]!.type, args[1 - point]!.type), atoms[point]!, sign + atoms[1 - point]),
  };
}

function onIntervals(takes: Parameter[], run: (a: number, b: number) => number): Signature {
  return {
    takes,
    gives: (args) => args.find((arg) => isInterval(arg.type))!.type,
    run(a: number, b: number) {
      const result = Math.trunc(run(a, b)) + 0;
      if (!Number.isSafeInteger(result)) throw new RangeError(`${result} is beyond the range of an interval`);
      return result;
    },
  };
}

export const INTERVAL_ARITHMETIC = {
  '+': [
    shifted([dated, interval], ''),
    shifted([time, millis], ''),
    shifted([interval, dated], '', 1),
    shifted([millis, time], '', 1),
    ...[months, millis].map((kind) => onIntervals([kind, kind], (a, b) => a + b)),
  ],
  '-': [
    shifted([dated, interval], '-'),
    shifted([time, millis], '-'),
    ...[months, millis].map((kind) => onIntervals([kind, kind], (a, b) => a - b)),
  ],
  '*': [onIntervals([interval, double], (a, b) => a * b), onIntervals([double, interval], (a, b) => a * b)],
  '/': [onIntervals([interval, double], (a, b) => (b === 0 ? divisionByZero() : a / b))],
};
