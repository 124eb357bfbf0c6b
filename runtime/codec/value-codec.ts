/**
 * The self-contained encoding of state values and exchanged records. It is Weir's own because a value must come back
 * exactly as it was or be refused at the write, in one pass that allocates nothing (see docs/architecture.md).
 */
import { type ByteReader, ByteWriter } from './bytes.ts';
import { readShape, shapeOf } from './object-shapes.ts';
import { checkDepth, notPlainData, TYPED_ARRAYS } from './plain-data.ts';

const UNDEFINED = 0;
const NULL = 1;
const FALSE = 2;
const TRUE = 3;
const NATURAL = 4;
const FLOAT = 5;
const ASCII = 6;
const UTF8 = 7;
/** For text with a lone surrogate, which UTF-8 cannot hold. */
const UTF16 = 8;
const BIGINT = 9;
const OBJECT = 10;
const ARRAY = 11;
const DATE = 12;
const MAP = 13;
const SET = 14;
const BUFFER = 15;
const TYPED_ARRAY = 16;

/** Up to this length, a loop over the characters beats a native call. */
const SHORT_TEXT = 48;

export function writeValue(out: ByteWriter, value: unknown, depth = 0): void {
  if (typeof value === 'number') writeNumber(out, value);
  else if (typeof value === 'string') writeString(out, value);
  else if (typeof value === 'boolean') out.byte(value ? TRUE : FALSE);
  else if (value === null) out.byte(NULL);
  else if (typeof value === 'object') writeObject(out, value, depth);
  else if (value === undefined) out.byte(UNDEFINED);
  else if (typeof value === 'bigint') writeText(out, BIGINT, value.toString(), 'latin1');
  else throw notPlainData(value);
}

function writeNumber(out: ByteWriter, value: number): void {
  if (value >>> 0 === value && !Object.is(value, -0)) {
    writeSized(out, NATURAL, value);
  } else {
    out.byte(FLOAT);
    out.float(value);
  }
}

function writeString(out: ByteWriter, text: string): void {
  const length = text.length;
  if (length <= SHORT_TEXT) {
    out.reserve(length + 2);
    const bytes = out.bytes;
    const start = out.length + 2;
    let seen = 0;
    for (let i = 0; i < length; i++) {
      const unit = text.charCodeAt(i);
      seen |= unit;
      bytes[start + i] = unit;
    }
    if (seen < 0x80) {
      bytes[start - 2] = ASCII;
      bytes[start - 1] = length;
      out.length = start + length;
      return;
    }
  }
  if (text.isWellFormed()) writeText(out, UTF8, text, 'utf8');
  else writeText(out, UTF16, text, 'utf16le');
}

function writeText(out: ByteWriter, tag: number, text: string, encoding: BufferEncoding): void {
  const length = Buffer.byteLength(text, encoding);
  writeSized(out, tag, length);
  out.reserve(length);
  out.length += out.bytes.write(text, out.length, length, encoding);
}

function writeSized(out: ByteWriter, tag: number, size: number): void {
  out.byte(tag);
  out.varint(size);
}

function writeObject(out: ByteWriter, value: object, depth: number): void {
  checkDepth(depth);
  // Asking an array for its prototype leaves compiled code.
  const prototype: unknown =
    Array.isArray(value) && value.constructor === Array ? Array.prototype : Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) {
    const shape = shapeOf(value);
    writeSized(out, OBJECT, shape.bytes.length);
    out.copy(shape, 0, shape.bytes.length);
    shape.writeMembers(writeValue, out, value, depth + 1);
  } else if (prototype === Array.prototype) {
    const members = value as unknown[];
    writeSized(out, ARRAY, members.length);
    // An iterator is slow where arrays of many kinds come by.
    for (let i = 0; i < members.length; i++) writeValue(out, members[i], depth + 1);
  } else {
    writeInstance(out, value, prototype, depth + 1);
  }
}

function writeInstance(out: ByteWriter, value: object, prototype: unknown, depth: number): void {
  if (prototype === Buffer.prototype) {
    writeSized(out, BUFFER, (value as Buffer).length);
    out.append(value as Buffer);
  } else if (prototype === Date.prototype) {
    out.byte(DATE);
    out.float((value as Date).getTime());
  } else if (prototype === Map.prototype) {
    writeSized(out, MAP, (value as Map<unknown, unknown>).size);
    for (const [key, member] of value as Map<unknown, unknown>) {
      writeValue(out, key, depth);
      writeValue(out, member, depth);
    }
  } else if (prototype === Set.prototype) {
    writeSized(out, SET, (value as Set<unknown>).size);
    for (const member of value as Set<unknown>) writeValue(out, member, depth);
  } else {
    const type = TYPED_ARRAYS.findIndex((candidate) => candidate.prototype === prototype);
    if (type < 0) throw notPlainData(value);
    const { buffer, byteOffset, byteLength } = value as ArrayBufferView;
    writeSized(out, TYPED_ARRAY + type, byteLength);
    out.append(new Uint8Array(buffer, byteOffset, byteLength));
  }
}

/** The result shares no memory with the input. */
export function readValue(input: ByteReader, depth = 0): unknown {
  const tag = input.byte();
  switch (tag) {
    case NATURAL:
      return input.varint();
    case FLOAT:
      return input.float();
    case ASCII:
      return input.latin1(input.varint());
    case OBJECT:
      checkDepth(depth);
      return readShape(input).construct(readValue, input, depth + 1);
    case ARRAY:
      return readMembers(input, input.varint(), depth);
    case UTF8:
      return readText(input, 'utf8');
    case TRUE:
      return true;
    case FALSE:
      return false;
    case NULL:
      return null;
    case UNDEFINED:
      return undefined;
    default:
      return readRare(input, tag, depth);
  }
}

function readText(input: ByteReader, encoding: BufferEncoding): string {
  const start = input.skip(input.varint());
  return input.bytes.toString(encoding, start, input.position);
}

function readMembers(input: ByteReader, count: number, depth: number): unknown[] {
  checkDepth(depth);
  // Each member takes a byte, so damaged data cannot make it allocate much.
  const members = new Array<unknown>(Math.min(count, input.end - input.position));
  for (let i = 0; i < count; i++) members[i] = readValue(input, depth + 1);
  return members;
}

function readBigint(input: ByteReader): bigint {
  const digits = input.latin1(input.varint());
  if (!/^-?\d+$/.test(digits)) throw new RangeError('the encoded value holds a bigint that is not digits');
  return BigInt(digits);
}

function readRare(input: ByteReader, tag: number, depth: number): unknown {
  if (tag === UTF16) return readText(input, 'utf16le');
  if (tag === BIGINT) return readBigint(input);
  if (tag === DATE) return new Date(input.float());
  if (tag === SET) return new Set(readMembers(input, input.varint(), depth));
  if (tag === MAP) {
    const members = readMembers(input, input.varint() * 2, depth);
    const map = new Map<unknown, unknown>();
    for (let i = 0; i < members.length; i += 2) map.set(members[i], members[i + 1]);
    return map;
  }
  const start = input.skip(input.varint());
  const bytes = input.bytes.subarray(start, input.position);
  if (tag === BUFFER) return Buffer.from(bytes);
  const type = TYPED_ARRAYS[tag - TYPED_ARRAY];
  if (type === undefined) throw new RangeError(`the encoded value holds the unknown tag ${tag}`);
  if (bytes.length % type.BYTES_PER_ELEMENT !== 0)
    throw new RangeError(`the encoded ${type.name} ends inside an element`);
  return new type(new Uint8Array(bytes).buffer);
}

export function encodeValue(value: unknown): Buffer {
  const out = new ByteWriter();
  writeValue(out, value);
  return out.written();
}
