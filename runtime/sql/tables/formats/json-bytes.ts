/**
 * Scans a record's JSON as bytes. It knows only what programs write, with at most spaces between tokens. Each function
 * takes the position of a value, and gives the position behind it, or `NO_MATCH`.
 */

import { isAscii } from 'node:buffer';

export const NO_MATCH = -1;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const ZERO = 0x30;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;
export const SPACE = 0x20;
const COLON = 0x3a;
const OPEN_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_BRACKET = 0x5d;
const ESCAPE = /^(?:["\\/bfnrt]|u[\da-fA-F]{4})/;

const MOST_BYTES = 256 * 1024;
/** The record, and a zero that no token can hold. Words are read, so there is room behind that. */
export const bytes = Buffer.alloc(MOST_BYTES + 8);
export const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function wordOf(text: string): number {
  return Buffer.from(text).readInt32LE();
}

export const NULL = wordOf('null');
const TRUE = wordOf('true');
const FALSE = wordOf('alse');

/** Kept while its positions are those of the bytes. */
let ascii: string | undefined;

/** Gives the record's length in bytes, or `NO_MATCH` if it may not fit. */
export function load(text: string): number {
  if (text.length * 3 > MOST_BYTES) return NO_MATCH;
  const length = bytes.write(text);
  bytes[length] = 0;
  ascii = length === text.length ? text : undefined;
  return length;
}

/** As `load`, for many records. A line feed ends a token as the zero does. */
export function loadLines(lines: Buffer): number {
  if (lines.length > MOST_BYTES) return NO_MATCH;
  bytes[lines.copy(bytes)] = 0;
  ascii = isAscii(lines) ? lines.toString('latin1') : undefined;
  return lines.length;
}

export function textBetween(start: number, end: number): string {
  return ascii === undefined ? bytes.toString(undefined, start, end) : ascii.slice(start, end);
}

export function skipSpaces(start: number): number {
  let at = start;
  while (bytes[at] === SPACE) at++;
  return at;
}

/** Of the first quote, backslash or control character, tested four bytes at a time. */
export function plainTextEnd(start: number): number {
  for (let at = start; ; at += 4) {
    const word = view.getInt32(at, true);
    // This swaps the quote and the space, so that the quote follows the control characters.
    const low = word ^ 0x02020202;
    const slashes = word ^ 0x5c5c5c5c;
    const found = ((low - 0x21212121) | (slashes - 0x01010101)) & ~word & 0x80808080;
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3);
  }
}

function skipString(start: number): number {
  let at = plainTextEnd(start + 1);
  while (bytes[at] === BACKSLASH && ESCAPE.test(bytes.toString('latin1', at + 1, at + 6))) at = plainTextEnd(at + 2);
  return bytes[at] === QUOTE ? at + 1 : NO_MATCH;
}

function skipDigits(start: number): number {
  let at = start;
  while ((bytes[at]! - ZERO) >>> 0 <= 9) at++;
  return at > start ? at : NO_MATCH;
}

export function skipNumber(start: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = bytes[at] === ZERO ? at + 1 : skipDigits(at);
  if (at !== NO_MATCH && bytes[at] === 0x2e) at = skipDigits(at + 1);
  if (at === NO_MATCH || (bytes[at]! | SPACE) !== 0x65) return at;
  return skipDigits(bytes[at + 1] === MINUS || bytes[at + 1] === 0x2b ? at + 2 : at + 1);
}

/** A name with an escape is not passed over, since it may spell one that is wanted. */
export function skipMember(start: number): number {
  if (bytes[start] !== QUOTE) return NO_MATCH;
  const end = plainTextEnd(start + 1);
  return bytes[end] === QUOTE && bytes[end + 1] === COLON ? skipValue(skipSpaces(end + 2)) : NO_MATCH;
}

function skipList(start: number, close: number, skipItem: (start: number) => number): number {
  let at = skipSpaces(start + 1);
  if (bytes[at] === close) return at + 1;
  for (;;) {
    at = skipItem(at);
    if (at === NO_MATCH) return at;
    if (bytes[at] !== COMMA) return bytes[at] === close ? at + 1 : NO_MATCH;
    at = skipSpaces(at + 1);
  }
}

export function skipValue(start: number): number {
  const first = bytes[start];
  if (first === QUOTE) return skipString(start);
  if (first! <= ZERO + 9) return skipNumber(start);
  if (first === OPEN_BRACE) return skipList(start, CLOSE_BRACE, skipMember);
  if (first === OPEN_BRACKET) return skipList(start, CLOSE_BRACKET, skipValue);
  const word = view.getInt32(start, true);
  if (word === NULL || word === TRUE) return start + 4;
  return first === 0x66 && view.getInt32(start + 1, true) === FALSE ? start + 5 : NO_MATCH;
}
