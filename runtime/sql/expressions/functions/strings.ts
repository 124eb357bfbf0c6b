import type { Expression } from '../../expression.ts';
import { type Exact, type SqlType, UNBOUNDED_LENGTH } from '../../types.ts';
import { characterCount, sliceCharacters } from '../../values/code-points.ts';
import { wrapInt } from '../../values/exact.ts';
import { parseDouble } from '../../values/float.ts';
import { commonType } from '../common-type.ts';
import { type Definition, type Definitions, firstType, scalar, simple } from '../definition.ts';
import { anything, bytes, int, keyword, long, nullable, optional, repeated, text } from '../parameters.ts';
import {
  arrayOf,
  BOOLEAN,
  BYTES,
  INT,
  isInteger,
  isNumeric,
  orNull,
  STRING,
  type TypeNamed,
} from '../type-families.ts';

type TextType = TypeNamed<'CHAR' | 'VARCHAR'>;

const varying = (arg: Expression): SqlType => ({ ...(arg.type as TextType), name: 'VARCHAR' });

function joinedType(args: Expression[]): SqlType {
  const [a, b] = args.map((arg) => arg.type) as [TextType, TextType];
  const length = Math.min(a.length + b.length, UNBOUNDED_LENGTH);
  return { name: a.name === b.name ? a.name : 'VARCHAR', length, nullable: false };
}

function trim(value: string, characters: string, side: string): string {
  const widthAt = (at: number): number => (value.codePointAt(at)! > 0xffff ? 2 : 1);
  const isTrimmed = (at: number, width: number): boolean => characters.includes(value.slice(at, at + width));
  let from = 0;
  let to = value.length;
  while (side !== 'TRAILING' && from < to && isTrimmed(from, widthAt(from))) from += widthAt(from);
  while (side !== 'LEADING' && from < to && isTrimmed(to - widthAt(to - 2), widthAt(to - 2))) to -= widthAt(to - 2);
  return value.slice(from, to);
}

function trimming(side: string): Definition {
  return simple([text, optional(text)], STRING, (value: string, characters = ' ') => trim(value, characters, side));
}

/** Position 0 counts as 1, and a negative one counts from the end. */
function substring(value: string, position: number, length = UNBOUNDED_LENGTH): string | null {
  if (length < 0) return null;
  const from = position < 0 ? characterCount(value) + position : Math.max(position - 1, 0);
  return from < 0 ? '' : sliceCharacters(value, from, from + length);
}

function locate(needle: string, value: string, position = 1): number {
  if (needle === '') return 1;
  const at = value.indexOf(needle, position > 1 ? sliceCharacters(value, 0, position - 1).length : 0);
  return at < 0 ? 0 : characterCount(value.slice(0, at)) + 1;
}

/** With a negative position, the search goes backwards from the end. */
function instr(value: string, needle: string, position = 1, occurrence = 1): number {
  if (position < 0) {
    const found = instr(reverse(value), reverse(needle), -position, occurrence);
    return found && characterCount(value) + 2 - found - characterCount(needle);
  }
  let found = position === 0 || occurrence < 1 ? 0 : locate(needle, value, position);
  for (let i = 1; i < occurrence && found > 0 && needle !== ''; i++) found = locate(needle, value, found + 1);
  return found;
}

function reverse(value: string): string {
  return [...value].reverse().join('');
}

function overlay(value: string, insert: string, position: number, length = insert.length): string {
  if (position < 1 || position > value.length) return value;
  return value.slice(0, position - 1) + insert + value.slice(position - 1 + Math.max(length, 0));
}

function padding(pad: (value: string, length: number, filler: string) => string): Definition {
  return simple([text, int, text], orNull(STRING), (value: string, length: number, filler: string) =>
    length < 0 || filler === '' ? null : pad(value, length, filler).slice(0, length),
  );
}

function translate(value: string, from: string | null, to: string | null): string {
  const [sources, targets] = [[...(from ?? '')], [...(to ?? '')]];
  return value.replace(/./gsu, (character) =>
    sources.includes(character) ? (targets[sources.indexOf(character)] ?? '') : character,
  );
}

/** Finds the one part without splitting the rest. An empty separator stands for white space. */
function splitIndex(value: string, separator: string, index: number): string | null {
  if (value === '' || index < 0) return null;
  if (separator === '') return value.split(/\s/)[index] ?? null;
  let from = 0;
  for (let i = 0; i < index; i++) {
    const at = value.indexOf(separator, from);
    if (at < 0) return null;
    from = at + separator.length;
  }
  const to = value.indexOf(separator, from);
  return to < 0 ? value.slice(from) : value.slice(from, to);
}

function textTest(test: (value: string) => boolean, numbersPass: (type: SqlType) => boolean): Definition {
  return scalar({
    takes: [nullable(anything)],
    gives: BOOLEAN,
    build:
      ({ args: [arg] }) =>
      (value: unknown) =>
        typeof value === 'string' ? test(value) : value !== null && numbersPass(arg!.type),
  });
}

const substringOf = simple([text, int, optional(int)], (args) => orNull(varying(args[0]!), args.length > 2), substring);
const lengthOf = simple([text], INT, characterCount);
const positionOf = simple([text, text, optional(int)], INT, locate);

export const STRINGS: Definitions = {
  '||': scalar(
    { takes: [text, text], gives: joinedType, inline: (atoms) => atoms.join(' + ') },
    { takes: [bytes, bytes], gives: BYTES, run: (a: Buffer, b: Buffer) => Buffer.concat([a, b]) },
  ),
  CONCAT: scalar({ takes: [repeated(text)], gives: STRING, inline: (atoms) => atoms.join(' + ') }),
  CONCAT_WS: simple([text, repeated(nullable(text))], STRING, (separator: string, ...parts: (string | null)[]) =>
    parts.filter((part) => part !== null).join(separator),
  ),
  UPPER: simple([text], firstType, (value: string) => value.toUpperCase()),
  LOWER: simple([text], firstType, (value: string) => value.toLowerCase()),
  INITCAP: simple([text], firstType, (value: string) =>
    value.replace(/[a-zA-Z\d]+/g, (word) => word[0]!.toUpperCase() + word.slice(1).toLowerCase()),
  ),
  CHAR_LENGTH: lengthOf,
  CHARACTER_LENGTH: lengthOf,
  TRIM: simple(
    [keyword('BOTH', 'LEADING', 'TRAILING'), text, text],
    (args) => varying(args[2]!),
    (side: string, characters: string, value: string) => trim(value, characters, side),
  ),
  BTRIM: trimming('BOTH'),
  LTRIM: trimming('LEADING'),
  RTRIM: trimming('TRAILING'),
  SUBSTRING: substringOf,
  SUBSTR: substringOf,
  LEFT: simple([text, int], STRING, (value: string, count: number) => sliceCharacters(value, 0, Math.max(count, 0))),
  RIGHT: simple([text, int], STRING, (value: string, count: number) =>
    count > 0 ? sliceCharacters(value, -count) : '',
  ),
  POSITION: positionOf,
  LOCATE: positionOf,
  INSTR: simple([text, text, optional(int), optional(int)], INT, instr),
  OVERLAY: simple([text, text, int, optional(int)], STRING, overlay),
  LPAD: padding((value, length, filler) => value.padStart(length, filler)),
  RPAD: padding((value, length, filler) => value.padEnd(length, filler)),
  REPEAT: simple([text, int], STRING, (value: string, count: number) => value.repeat(Math.max(count, 0))),
  REVERSE: simple([text], STRING, reverse),
  REPLACE: simple([text, text, text], STRING, (value: string, old: string, replacement: string) =>
    value.replaceAll(old, () => replacement),
  ),
  TRANSLATE: simple([text, nullable(text), nullable(text)], STRING, translate),
  // As in Flink, it is the first byte of the UTF-8, with a sign.
  ASCII: simple([text], INT, (value: string) => wrapInt(Buffer.from(value.slice(0, 2))[0] ?? 0, 8)),
  CHR: simple([long], STRING, (code: Exact) => (code < 0 ? '' : String.fromCharCode(wrapInt(code, 32) & 0xff))),
  STARTSWITH: simple([text, text], BOOLEAN, (value: string, start: string) => value.startsWith(start)),
  ENDSWITH: simple([text, text], BOOLEAN, (value: string, end: string) => value.endsWith(end)),
  ELT: simple(
    [long, repeated(nullable(text))],
    (args) => orNull(commonType(args.slice(1).map((arg) => arg.type))),
    (index: Exact, ...choices: (string | null)[]) => choices[Number(index) - 1] ?? null,
  ),
  SPLIT_INDEX: scalar(
    { takes: [text, text, int], gives: orNull(STRING), run: splitIndex },
    {
      takes: [text, int, int],
      gives: orNull(STRING),
      run: (value: string, code: number, index: number) => splitIndex(value, String.fromCharCode(code), index),
    },
  ),
  SPLIT: simple([text, text], arrayOf(orNull(STRING)), (value: string, separator: string) =>
    separator === '' || value === '' ? [...value] : value.split(separator),
  ),
  IS_ALPHA: textTest(
    (value) => /^\p{L}+$/u.test(value),
    () => false,
  ),
  IS_DIGIT: textTest((value) => /^\p{Nd}+$/u.test(value), isInteger),
  IS_DECIMAL: textTest((value) => parseDouble(value.trim()) !== undefined, isNumeric),
};
