import { SqlError } from '../../sql-error.ts';
import { DAY_MS, daysInMonth, daysOf, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../values/calendar.ts';
import { parseOffset } from '../../values/time-zone.ts';
import { NANOS_PER_MILLI } from '../../values/timestamp.ts';
import { type Dialect, MONTHS, nameAtLength, type PatternPart, splitPattern, WEEKDAYS } from './date-pattern.ts';
import { quoteRegex } from './java-regex.ts';

export interface ParsedDate {
  /** Milliseconds of local time. */
  local: number;
  /** Beyond the milliseconds. */
  nanos: number;
  offset: number | undefined;
}

/** Undefined for text that does not fit the pattern. */
export type DateParser = (text: string) => ParsedDate | undefined;

/** What was read, by pattern letter. `S` is in nanoseconds, and `X` is the offset. */
type Fields = Partial<Record<string, number>>;

interface FieldReader {
  source: string;
  field: string;
  read(text: string): number | undefined;
}

const NUMERIC_LETTERS = 'yuMLDdHkKhmsS';
const SAME_FIELD: Record<string, string> = { u: 'y', L: 'M' };
const LARGEST = { M: 12, d: 31, D: 366, H: 24, k: 24, K: 11, h: 12, m: 59, s: 59 };
/** The lenient dialect puts a year of two digits within this many years after today. */
const YEARS_AHEAD = 20;

/** The lenient dialect ignores what follows the pattern, and lets a field that is too large carry over. */
export function compileDateParser(pattern: string, dialect: Dialect): DateParser {
  const parts = splitPattern(pattern, dialect);
  const readers: FieldReader[] = [];
  const sources = parts.map((part, i) => {
    if ('text' in part) return quoteRegex(part.text);
    if ('bracket' in part) return part.bracket === '[' ? '(?:' : ')?';
    const reader = readerOf(part, isNumeric(parts[i + 1]), dialect);
    if (!reader) {
      const advice = part.letter === 'Y' ? ' Write y for the year' : '';
      throw new SqlError(`the letter ${part.letter} of the pattern '${pattern}' cannot be used for parsing.${advice}`);
    }
    readers.push(reader);
    return `${dialect === 'lenient' ? ' *' : ''}(${reader.source})`;
  });
  const regex =
    dialect === 'strict' ? new RegExp(`^${sources.join('')}$`, 'u') : new RegExp(`^${sources.join('')}`, 'ui');
  return (text) => {
    const match = regex.exec(text);
    if (!match) return undefined;
    const fields: Fields = {};
    for (const [i, { field, read }] of readers.entries()) if (match[i + 1]) fields[field] = read(match[i + 1]!);
    return dialect === 'lenient' || isValid(fields) ? resolve(fields, dialect) : undefined;
  };
}

function isNumeric(part: PatternPart | undefined): boolean {
  if (!part || !('letter' in part)) return false;
  return NUMERIC_LETTERS.includes(part.letter) && !('ML'.includes(part.letter) && part.count > 2);
}

function readerOf(
  part: { letter: string; count: number },
  beforeNumber: boolean,
  dialect: Dialect,
): FieldReader | undefined {
  const { letter, count } = part;
  const field = SAME_FIELD[letter] ?? letter;
  const strict = dialect === 'strict';
  if ('XxZ'.includes(letter)) return { field: 'X', source: String.raw`Z|[+-]\d\d(?::?\d\d)?`, read: parseOffset };
  if (letter === 'a') return { field, source: 'AM|PM', read: (text) => (text.toUpperCase() === 'PM' ? 12 : 0) };
  if (letter === 'E' || (field === 'M' && count > 2)) {
    const names = letter === 'E' ? WEEKDAYS : MONTHS;
    const source = (strict ? [count] : [4, 3])
      .flatMap((n) => names.map((name) => nameAtLength(name, n, dialect)))
      .join('|');
    return {
      field,
      source,
      read: (text) => names.findIndex((name) => name.toLowerCase().startsWith(text.toLowerCase())) + 1,
    };
  }
  if (!isNumeric(part) || (letter === 'u' && !strict)) return undefined;
  const exactWidth = strict ? count > 1 || letter === 'S' : beforeNumber;
  const source = exactWidth ? `\\d{${count}}` : String.raw`\d{1,9}`;
  if (letter === 'S') return { field, source, read: (text) => Number(text) * 10 ** (strict ? 9 - count : 6) };
  if (field !== 'y' || count > 2 || (strict && count === 1)) return { field, source, read: Number };
  const latest = strict ? 2099 : new Date().getUTCFullYear() + YEARS_AHEAD;
  return {
    field,
    source,
    read: (text) => (text.length === 2 ? latest - ((latest - Number(text)) % 100) : Number(text)),
  };
}

function isValid(fields: Fields): boolean {
  if (fields.M === 0 || fields.d === 0 || fields.D === 0) return false;
  if (fields.H === 24 && (fields.m || fields.s || fields.S)) return false;
  return Object.entries(LARGEST).every(([field, largest]) => (fields[field] ?? 0) <= largest);
}

/** As in Flink, the strict dialect moves 31 February to the month's last day, and ignores `h` without `a`. */
function resolve(fields: Fields, dialect: Dialect): ParsedDate {
  const { y: year = 1970, M: month = 1, d: day = 1, m: minute = 0, s: second = 0, S: nanos = 0 } = fields;
  const strict = dialect === 'strict';
  const days =
    fields.D === undefined
      ? daysOf(year, month, strict ? Math.min(day, daysInMonth(year, month)) : day)
      : daysOf(year, 1, fields.D);
  const ofHalfDay = fields.K ?? (fields.h === 12 ? 0 : (fields.h ?? 0));
  const clockHour = strict && fields.a === undefined ? 0 : ofHalfDay + (fields.a ?? 0);
  const hour = fields.H ?? (fields.k === undefined ? clockHour : fields.k % 24);
  const time = hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS + Math.floor(nanos / NANOS_PER_MILLI);
  return { local: days * DAY_MS + time, nanos: nanos % NANOS_PER_MILLI, offset: fields.X };
}

const TIMESTAMP_TEXT = /^(\d{4})-(\d\d?)-(\d\d?)(?: (\d\d?):(\d\d?):(\d\d?)(?:\.(\d{0,9}))?)?$/;

/** The spelling that CAST reads, and TO_TIMESTAMP without a pattern. */
export const parseStandardTimestamp: DateParser = (text) => {
  const match = TIMESTAMP_TEXT.exec(text);
  if (!match) return undefined;
  const [y, M, d, H, m, s] = match.slice(1, 7).map((digits) => Number(digits ?? 0));
  const fields = { y, M, d, H, m, s, S: Number((match[7] ?? '').padEnd(9, '0')) };
  return isValid(fields) ? resolve(fields, 'strict') : undefined;
};
