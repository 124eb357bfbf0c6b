import {
  type CivilDate,
  civilOf,
  DAY_MS,
  dayOfYear,
  HOUR_MS,
  isoWeekday,
  MINUTE_MS,
  SECOND_MS,
  sundayBefore,
} from '../../values/calendar.ts';
import { padded } from '../../values/temporal-text.ts';
import { NANOS_PER_MILLI } from '../../values/timestamp.ts';
import {
  type Dialect,
  MONTHS,
  nameAtLength,
  type PatternPart,
  splitPattern,
  usesLetter,
  WEEKDAYS,
} from './date-pattern.ts';

/** Takes a local time, the nanoseconds beyond its milliseconds, and its zone's offset if it has one. */
export type DateFormatter = (local: number, nanos: number, offset?: number) => string;

interface Moment extends CivilDate {
  days: number;
  millisOfDay: number;
  nanosOfSecond: number;
  offset: number | undefined;
}

const hourOf = ({ millisOfDay }: Moment): number => Math.floor(millisOfDay / HOUR_MS);
/** Weeks are those of the United States: they start on Sunday, and belong to the year of their Saturday. */
const saturdayOf = ({ days }: Moment): number => sundayBefore(days) + 6;

const NUMBERS: Record<string, (moment: Moment) => number> = {
  y: ({ year }) => year,
  u: ({ year }) => year,
  Y: (moment) => civilOf(saturdayOf(moment)).year,
  Q: ({ month }) => Math.ceil(month / 3),
  M: ({ month }) => month,
  L: ({ month }) => month,
  w: (moment) => Math.ceil(dayOfYear(saturdayOf(moment)) / 7),
  W: (moment) => Math.ceil((moment.day + saturdayOf(moment) - moment.days) / 7),
  F: ({ day }) => ((day - 1) % 7) + 1,
  D: ({ days }) => dayOfYear(days),
  d: ({ day }) => day,
  e: ({ days }) => days - sundayBefore(days) + 1,
  H: hourOf,
  k: (moment) => hourOf(moment) || 24,
  K: (moment) => hourOf(moment) % 12,
  h: (moment) => hourOf(moment) % 12 || 12,
  m: ({ millisOfDay }) => Math.floor(millisOfDay / MINUTE_MS) % 60,
  s: ({ millisOfDay }) => Math.floor(millisOfDay / SECOND_MS) % 60,
  S: ({ millisOfDay }) => millisOfDay % SECOND_MS,
  A: ({ millisOfDay }) => millisOfDay,
  n: ({ nanosOfSecond }) => nanosOfSecond,
};

/** The time for which the text stays the same, by the finest letter in the pattern. */
const RESOLUTIONS = [
  ['SAn', 1],
  ['s', SECOND_MS],
  ['m', MINUTE_MS],
  ['aHkKh', HOUR_MS],
] as const;

/** Remembers its last answer, since the rows of a stream are close in time. */
export function compileDateFormatter(pattern: string, dialect: Dialect): DateFormatter {
  const parts = splitPattern(pattern, dialect);
  const writers = parts.map((part) => writerOf(part, dialect));
  const resolution = RESOLUTIONS.find(([letters]) => usesLetter(parts, letters))?.[1] ?? DAY_MS;
  let last = { period: Number.NaN, nanos: 0, offset: undefined as number | undefined, text: '' };
  return (local, nanos, offset) => {
    const period = Math.floor(local / resolution);
    if (period === last.period && offset === last.offset && (resolution > 1 || nanos === last.nanos)) return last.text;
    const days = Math.floor(local / DAY_MS);
    const millisOfDay = local - days * DAY_MS;
    const nanosOfSecond = (millisOfDay % SECOND_MS) * NANOS_PER_MILLI + nanos;
    const { year, month, day } = civilOf(days);
    const moment = { year, month, day, days, millisOfDay, nanosOfSecond, offset };
    let text = '';
    for (const write of writers) text += write(moment);
    last = { period, nanos, offset, text };
    return text;
  };
}

function writerOf(part: PatternPart, dialect: Dialect): (moment: Moment) => string {
  if (!('letter' in part)) return () => ('text' in part ? part.text : '');
  const { letter, count } = part;
  const number = letter === 'u' && dialect === 'lenient' ? ({ days }: Moment) => isoWeekday(days) : NUMBERS[letter]!;
  if ('XxZ'.includes(letter)) return ({ offset }) => offsetText(offset, letter, count);
  if (letter === 'G') return ({ year }) => (year > 0 ? 'AD' : 'BC');
  if (letter === 'a') return (moment) => (hourOf(moment) < 12 ? 'AM' : 'PM');
  if (letter === 'E' || (letter === 'e' && count > 2)) {
    return ({ days }) => nameAtLength(WEEKDAYS[isoWeekday(days) - 1]!, count, dialect);
  }
  if ('ML'.includes(letter) && count > 2) return ({ month }) => nameAtLength(MONTHS[month - 1]!, count, dialect);
  if (letter === 'Q' && count === 3) return (moment) => `Q${number(moment)}`;
  if (letter === 'Q' && count === 4) return (moment) => `${['1st', '2nd', '3rd', '4th'][number(moment) - 1]} quarter`;
  if (letter === 'S' && dialect === 'strict') return ({ nanosOfSecond }) => padded(nanosOfSecond, 9).slice(0, count);
  if ('yuY'.includes(letter) && count === 2) return (moment) => padded(number(moment) % 100, 2);
  return (moment) => padded(number(moment), count);
}

function offsetText(offset: number | undefined, letter: string, count: number): string {
  if (offset === undefined) {
    throw new RangeError(`a TIMESTAMP has no offset for the letter ${letter} to show. CAST it to TIMESTAMP_LTZ`);
  }
  if (offset === 0 && (letter === 'X' || (letter === 'Z' && count === 5))) return 'Z';
  const minutes = Math.floor(Math.abs(offset) / MINUTE_MS);
  const hours = (offset < 0 ? '-' : '+') + padded(Math.floor(minutes / 60), 2);
  if (letter !== 'Z' && count === 1 && minutes % 60 === 0) return hours;
  return hours + (count === 5 || (count === 3 && letter !== 'Z') ? ':' : '') + padded(minutes % 60, 2);
}
