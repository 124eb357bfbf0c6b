/**
 * Reads a row straight from a record's bytes, and only checks the values that are not wanted. That is several times
 * quicker than parsing it, and keeps every digit. Whatever it is not sure of is left to the parser, errors included.
 */
import { CR, LF } from '../../../connectors/files/lines.ts';
import { INTEGER_BITS } from '../../expressions/type-families.ts';
import { Generator } from '../../generator.ts';
import type { Field, Row } from '../../types.ts';
import { DAY_MS, validDays } from '../../values/calendar.ts';
import {
  bytes,
  CLOSE_BRACE,
  COMMA,
  load,
  loadLines,
  MINUS,
  NO_MATCH,
  NULL,
  OPEN_BRACE,
  plainTextEnd,
  QUOTE,
  SPACE,
  skipMember,
  skipNumber,
  skipSpaces,
  skipValue,
  textBetween,
  view,
  ZERO,
} from './json-bytes.ts';
import { type JsonReading, jsonParser, valueReader } from './json-reader.ts';
import { textReader } from './scalar-text.ts';

/** Gives the value at a position and moves `cursor` behind it, or gives undefined. */
type Scanner = (start: number) => unknown;

const cursor = { at: 0 };
const MOST_SAFE_DIGITS = 15;

function scanText(start: number): string | undefined {
  if (bytes[start] !== QUOTE) return undefined;
  const end = plainTextEnd(start + 1);
  cursor.at = end + 1;
  return bytes[end] === QUOTE ? textBetween(start + 1, end) : undefined;
}

function integerScanner(bits: number): Scanner {
  const limit = 2 ** (bits - 1);
  return (start) => {
    const first = bytes[start] === MINUS ? start + 1 : start;
    let value = 0;
    let at = first;
    for (let digit = bytes[at]! - ZERO; digit >>> 0 <= 9; digit = bytes[++at]! - ZERO) value = value * 10 + digit;
    const isPlain = at > first && at - first <= MOST_SAFE_DIGITS && (bytes[first] !== ZERO || at === first + 1);
    if (!isPlain || value >= limit || (bytes[at] !== COMMA && bytes[at] !== CLOSE_BRACE)) return undefined;
    cursor.at = at;
    return first > start ? 0 - value : value;
  };
}

/** 10,000 unless both are digits. */
function pairAt(at: number): number {
  const tens = bytes[at]! - ZERO;
  const ones = bytes[at + 1]! - ZERO;
  return tens >>> 0 <= 9 && ones >>> 0 <= 9 ? tens * 10 + ones : 10_000;
}

/** For `"2024-05-06 09:00:01.5"`, to the millisecond. */
function timestampScanner(separator: string, endsInZ: boolean): Scanner {
  const between = separator.charCodeAt(0);
  const last = { date: 0, midnight: Number.NaN };
  return (start) => {
    if (bytes[start] !== QUOTE || bytes[start + 5] !== MINUS || bytes[start + 8] !== MINUS) return undefined;
    if (bytes[start + 11] !== between || bytes[start + 14] !== 0x3a || bytes[start + 17] !== 0x3a) return undefined;
    const year = pairAt(start + 1) * 100 + pairAt(start + 3);
    const month = pairAt(start + 6);
    const day = pairAt(start + 9);
    const hours = pairAt(start + 12);
    const minutes = pairAt(start + 15);
    const seconds = pairAt(start + 18);
    if (year > 9999 || month > 12 || day > 31 || hours > 23 || minutes > 59 || seconds > 59) return undefined;
    const date = (year * 100 + month) * 100 + day;
    if (date !== last.date) last.midnight = (validDays(year, month, day) ?? Number.NaN) * DAY_MS;
    last.date = date;
    let millis = ((hours * 60 + minutes) * 60 + seconds) * 1000;
    let at = start + 20;
    if (bytes[at] === 0x2e) {
      for (let unit = 100; (bytes[++at]! - ZERO) >>> 0 <= 9 && at < start + 30; unit = (unit / 10) | 0)
        millis += (bytes[at]! - ZERO) * unit;
    }
    if ((endsInZ && bytes[at++] !== 0x5a) || bytes[at] !== QUOTE || Number.isNaN(last.midnight)) return undefined;
    cursor.at = at + 1;
    return last.midnight + millis;
  };
}

function usualFormScanner({ type }: Field, reading: JsonReading): Scanner {
  const fromText = textReader(type, reading.separator);
  switch (type.name) {
    case 'ROW':
      return objectScanner(
        type.fields,
        type.fields.map((field) => (reading.unused?.has(field) ? undefined : field)),
        reading,
      );
    case 'CHAR':
    case 'VARCHAR':
      return scanText;
    case 'TINYINT':
    case 'SMALLINT':
    case 'INT':
    case 'BIGINT':
      return integerScanner(INTEGER_BITS[type.name]);
    case 'FLOAT':
    case 'DOUBLE':
    case 'DECIMAL':
      return (start) => {
        cursor.at = skipNumber(start);
        return cursor.at === NO_MATCH ? undefined : fromText(textBetween(start, cursor.at));
      };
    case 'BOOLEAN':
      return (start) => {
        cursor.at = bytes[start] === 0x74 || bytes[start] === 0x66 ? skipValue(start) : NO_MATCH;
        return cursor.at === NO_MATCH ? undefined : bytes[start] === 0x74;
      };
    default:
      if (type.name.startsWith('TIMESTAMP') && (type as { precision: number }).precision <= 3)
        return timestampScanner(reading.separator, type.name === 'TIMESTAMP_LTZ');
      return (start) => {
        const text = scanText(start);
        return text === undefined ? undefined : fromText(text);
      };
  }
}

/** Parses just this value. */
function anyFormScanner(field: Field, reading: JsonReading): Scanner {
  const read = valueReader(field.type, field.name, reading);
  const parse = jsonParser([field], (parsed) => read((parsed as unknown[])[0]));
  return (start) => {
    cursor.at = skipValue(start);
    return cursor.at === NO_MATCH ? undefined : parse(`[${textBetween(start, cursor.at)}]`);
  };
}

/** Code that tells whether `"name":` stands at `at`. */
function nameTest(name: Buffer): string {
  const tests = [];
  for (let offset = 0; offset < name.length; offset += 4) {
    const length = Math.min(name.length - offset, 4);
    const spare = 32 - 8 * length;
    tests.push(`view.getInt32(at + ${offset}, true) << ${spare} === ${name.readIntLE(offset, length) << spare}`);
  }
  return tests.join(' && ');
}

/** One round of its loop takes the members that come in the order of `fields`, so any order works. */
function objectScanner(
  fields: readonly Field[],
  wanted: readonly (Field | undefined)[],
  reading: JsonReading,
): Scanner {
  const code = new Generator();
  const next = `
    if (bytes[at] !== ${COMMA}) break members;
    if (bytes[++at] !== ${QUOTE}) at = skipSpaces(at);`;
  const members = fields.map((field) => {
    const index = wanted.indexOf(field);
    const name = Buffer.from(`${JSON.stringify(field.name)}:`);
    const found = `if (${nameTest(name)}) {
      at += ${name.length};
      if (bytes[at] === ${SPACE}) at = skipSpaces(at);
      if (view.getInt32(at, true) === ${NULL}) { ${index < 0 ? '' : `v${index} = null;`} at += 4; }`;
    if (index < 0) return `${found} else if ((at = skipValue(at)) === ${NO_MATCH}) return undefined; ${next} }`;
    const [usual, any] = [usualFormScanner, anyFormScanner].map((scanner) => code.constant(scanner(field, reading)));
    return `${found} else {
        if ((v${index} = ${usual}(at)) === undefined && (v${index} = ${any}(at)) === undefined) return undefined;
        at = cursor.at;
      }
      ${next}
    }`;
  });
  const cells = wanted.map((field, index) => (field ? `v${index}` : 'null'));
  const variables = cells.filter((cell) => cell !== 'null');
  const tools = code.constant({ bytes, view, cursor, skipSpaces, skipMember, skipValue });
  return code.build(`(({ bytes, view, cursor, skipSpaces, skipMember, skipValue }) => (start) => {
    if (bytes[start] !== ${OPEN_BRACE}) return undefined;
    ${variables.map((name) => `let ${name} = ${reading.failOnMissing ? 'undefined' : 'null'};`).join('')}
    let at = skipSpaces(start + 1);
    members: if (bytes[at] !== ${CLOSE_BRACE}) for (;;) {
      const before = at;
      ${members.join('')}
      if (at !== before) continue;
      if ((at = skipMember(at)) === ${NO_MATCH}) return undefined;
      ${next}
    }
    if (bytes[at] !== ${CLOSE_BRACE}${variables.map((name) => ` || ${name} === undefined`).join('')}) return undefined;
    cursor.at = at + 1;
    return [${cells.join(', ')}];
  })(${tools})`);
}

/** Both give undefined where the parser is needed. */
export interface JsonShortcut {
  record(text: string): Row | undefined;
  lines(lines: Buffer): Row[] | undefined;
}

function unlessFailing<Input, Result>(scan: (input: Input) => Result): (input: Input) => Result | undefined {
  return (input) => {
    try {
      return scan(input);
    } catch {
      return undefined;
    }
  };
}

/** Reads the `wanted` ones of `fields`, with a NULL for each gap. */
export function jsonShortcut(
  fields: readonly Field[],
  wanted: readonly (Field | undefined)[],
  reading: JsonReading,
): JsonShortcut {
  const scan = objectScanner(fields, wanted, reading) as (start: number) => Row | undefined;
  return {
    record: unlessFailing((text) => {
      const length = load(text);
      const row = length === NO_MATCH ? undefined : scan(0);
      return cursor.at === length ? row : undefined;
    }),
    lines: unlessFailing((lines) => {
      const length = loadLines(lines);
      if (length === NO_MATCH) return undefined;
      const rows: Row[] = [];
      for (let at = 0; at < length; at++) {
        const row = scan(at);
        at = bytes[cursor.at] === CR ? cursor.at + 1 : cursor.at;
        if (row === undefined || (bytes[at] !== LF && at < length)) return undefined;
        rows.push(row);
      }
      return rows;
    }),
  };
}
