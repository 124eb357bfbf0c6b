/**
 * Keys as bytes that sort as the keys do. No encoded key is a prefix of another, so keys can follow one another
 * without separators.
 */
import { hash } from 'node:crypto';
import { inspect } from 'node:util';
import { allocate, type ByteReader, ByteWriter, hashBytes, viewOf } from './bytes.ts';

export type KeyPart = string | number | bigint | boolean;
export type Key = KeyPart | readonly KeyPart[];

const END = 0x00;
const ESCAPE = 0x01;
const FALSE = 0x10;
const TRUE = 0x11;
const NUMBER = 0x20;
/** Follows the float of a number past 2^53, with what the float leaves out. */
const REMAINDER = 0x21;
const STRING = 0x30;
const ARRAY = 0x40;
const DIGEST = 0x50;

/** Longer keys are stored as their digest, since RocksDB's binding takes 4 KiB for a whole entry key. */
const LONGEST_PLAIN_KEY = 512;
const DIGEST_BYTES = 32;

/** Tells whether `readKey` gives the very same key back. It does not for a digest, or where 1n stood for 1. */
export function writeKey(out: ByteWriter, key: Key): boolean {
  const start = out.length;
  let exact = true;
  if (Array.isArray(key)) {
    out.byte(ARRAY);
    for (const part of key) exact = writePart(out, part) && exact;
    out.byte(END);
  } else {
    exact = writePart(out, key as KeyPart);
  }
  if (out.length - start <= LONGEST_PLAIN_KEY) return exact;
  const digest = hash('sha256', out.bytes.subarray(start, out.length), 'buffer');
  out.length = start;
  out.byte(DIGEST);
  out.append(digest);
  return false;
}

function writePart(out: ByteWriter, part: KeyPart): boolean {
  if (typeof part === 'string') {
    writeString(out, part);
    return true;
  }
  if (typeof part === 'number' && !Number.isNaN(part)) {
    writeFloat(out, part + 0);
    if (!hasRemainder(part)) return true;
    writeRemainder(out, 0n);
    return false;
  }
  if (typeof part === 'boolean') {
    out.byte(part ? TRUE : FALSE);
    return true;
  }
  if (typeof part === 'bigint' && Number.isFinite(Number(part))) {
    const float = Number(part);
    writeFloat(out, float);
    if (!hasRemainder(float)) return false;
    writeRemainder(out, part - BigInt(float));
    return true;
  }
  const shown = inspect(part, { depth: 0, maxStringLength: 40, breakLength: Number.POSITIVE_INFINITY });
  throw new TypeError(`a key must be a string, number, bigint or boolean, or an array of those, and not ${shown}`);
}

/** Each UTF-16 unit is encoded alone, so that a lone surrogate keeps its identity. */
function writeString(out: ByteWriter, text: string): void {
  out.reserve(text.length * 3 + 2);
  const bytes = out.bytes;
  let at = out.length;
  bytes[at++] = STRING;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit > ESCAPE && unit < 0x80) {
      bytes[at++] = unit;
    } else if (unit <= ESCAPE) {
      bytes[at++] = ESCAPE;
      bytes[at++] = unit + 1;
    } else {
      bytes[at++] = 0x80 | (unit >> 14);
      bytes[at++] = 0x80 | (unit >> 7);
      bytes[at++] = 0x80 | unit;
    }
  }
  bytes[at++] = END;
  out.length = at;
}

function hasRemainder(value: number): boolean {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Number.isFinite(value);
}

function writeFloat(out: ByteWriter, value: number): void {
  out.reserve(9);
  const { view, length } = out;
  view.setUint8(length, NUMBER);
  view.setFloat64(length + 1, value);
  const flip = value < 0 ? -1 : 0;
  view.setInt32(length + 1, view.getInt32(length + 1) ^ (flip | 0x80000000));
  view.setInt32(length + 5, view.getInt32(length + 5) ^ flip);
  out.length += 9;
}

/** A remainder is smaller than its float, so this recursion ends. */
function writeRemainder(out: ByteWriter, remainder: bigint): void {
  out.byte(REMAINDER);
  writePart(out, remainder);
}

export function isDigest(encoded: ByteWriter, start: number): boolean {
  return encoded.bytes[start] === DIGEST;
}

/** Undefined for a key that was stored as its digest. */
export function readKey(input: ByteReader): Key | undefined {
  const tag = input.byte();
  if (tag === DIGEST) {
    input.skip(DIGEST_BYTES);
    return undefined;
  }
  if (tag !== ARRAY) return readPart(input, tag);
  const parts: KeyPart[] = [];
  for (let next = input.byte(); next !== END; next = input.byte()) parts.push(readPart(input, next));
  return parts;
}

const floatScratch = viewOf(allocate(8));

function readPart(input: ByteReader, tag: number): KeyPart {
  if (tag === STRING) return readString(input);
  if (tag === FALSE || tag === TRUE) return tag === TRUE;
  if (tag !== NUMBER) throw new RangeError(`the encoded key holds the unknown tag ${tag}`);
  const at = input.skip(8);
  const flip = input.view.getInt32(at) < 0 ? 0 : -1;
  floatScratch.setInt32(0, input.view.getInt32(at) ^ (flip | 0x80000000));
  floatScratch.setInt32(4, input.view.getInt32(at + 4) ^ flip);
  const float = floatScratch.getFloat64(0);
  if (!hasRemainder(float)) return float;
  input.skip(1);
  return BigInt(float) + BigInt(readPart(input, input.byte()));
}

function readString(input: ByteReader): string {
  const { bytes, position } = input;
  let end = position;
  while (bytes[end]! > ESCAPE && bytes[end]! < 0x80) end++;
  if (bytes[end] !== END) return readEscaped(input);
  const text = input.latin1(end - position);
  input.skip(1);
  return text;
}

function readEscaped(input: ByteReader): string {
  const units: number[] = [];
  for (let byte = input.byte(); byte !== END; byte = input.byte()) {
    if (byte === ESCAPE) units.push(input.byte() - 1);
    else if (byte < 0x80) units.push(byte);
    else units.push(((byte & 0x7f) << 14) | ((input.byte() & 0x7f) << 7) | (input.byte() & 0x7f));
  }
  return String.fromCharCode(...units);
}

/** Where the encoded key that begins at `start` ends. */
export function keyEnd(bytes: Buffer, start: number): number {
  let at = start + 1;
  switch (bytes[start]) {
    case STRING:
      while (bytes[at]) at++;
      return at + 1;
    case NUMBER: {
      // The sign and exponent tell whether a remainder follows: it does from 2^53 up to the largest finite float.
      const top = (bytes[at]! << 8) | bytes[at + 1]!;
      const exponent = ((top & 0x8000 ? top : ~top) >> 4) & 0x7ff;
      return exponent >= 1023 + 53 && exponent < 0x7ff ? keyEnd(bytes, at + 9) : at + 8;
    }
    case ARRAY:
      while (bytes[at]) at = keyEnd(bytes, at);
      return at + 1;
    case DIGEST:
      return at + DIGEST_BYTES;
    default:
      return at;
  }
}

/** The key group of the encoded key between `start` and the end of `encoded`. */
export function keyGroupOfEncoded(encoded: ByteWriter, start: number, keyGroups: number): number {
  return (hashBytes(encoded.view, start, encoded.length - start) & 0x7fffffff) % keyGroups;
}

const scratch = new ByteWriter();

export function keyGroupOf(key: Key, keyGroups: number): number {
  scratch.length = 0;
  writeKey(scratch, key);
  return keyGroupOfEncoded(scratch, 0, keyGroups);
}

/** Text that is equal for equal keys and sorts as they do, for use in a JavaScript `Map`. */
export function keyIdentity(key: Key): string {
  scratch.length = 0;
  writeKey(scratch, key);
  return scratch.bytes.toString('latin1', 0, scratch.length);
}
