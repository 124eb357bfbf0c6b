/**
 * V8 takes an access within this many bytes of a view's end for one out of bounds, and then calls that method slowly
 * at that place for good. So views reach a little past their bytes where they can.
 */
const VIEW_SLACK = 8;

export function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, Math.min(byteLength + VIEW_SLACK, buffer.byteLength - byteOffset));
}

/** Bytes with any content, and with room for their view's slack. */
export function allocate(size: number): Buffer {
  return Buffer.allocUnsafeSlow(size + VIEW_SLACK).subarray(0, size);
}

/** Past this length a native copy repays the cost of the call. */
const NATIVE_COPY_BYTES = 96;

export interface ByteSource {
  readonly bytes: Buffer;
  readonly view: DataView;
}

export function copyBytes(from: ByteSource, start: number, length: number, to: ByteSource, at: number): void {
  if (length > NATIVE_COPY_BYTES) {
    from.bytes.copy(to.bytes, at, start, start + length);
    return;
  }
  const source = from.view;
  const target = to.view;
  let done = 0;
  for (; done + 4 <= length; done += 4) target.setInt32(at + done, source.getInt32(start + done, true), true);
  for (; done < length; done++) target.setUint8(at + done, source.getUint8(start + done));
}

export function equalBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let done = 0;
  for (; done + 4 <= length; done += 4) {
    if (a.getInt32(aStart + done, true) !== b.getInt32(bStart + done, true)) return false;
  }
  for (; done < length; done++) if (a.getUint8(aStart + done) !== b.getUint8(bStart + done)) return false;
  return true;
}

/** MurmurHash3 (x86, 32 bits, seed 0). Key groups are stored data, so this function can never change. */
export function hashBytes(view: DataView, start: number, length: number): number {
  const end = start + length;
  let hash = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    hash ^= scramble(view.getInt32(at, true));
    hash = (Math.imul((hash << 13) | (hash >>> 19), 5) + 0xe6546b64) | 0;
  }
  let tail = 0;
  for (let shift = 0; at < end; at++, shift += 8) tail |= view.getUint8(at) << shift;
  hash ^= scramble(tail) ^ length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

function scramble(word: number): number {
  const mixed = Math.imul(word, 0xcc9e2d51);
  return Math.imul((mixed << 15) | (mixed >>> 17), 0x1b873593);
}

/** A growing buffer that is reused: set `length` to start again. */
export class ByteWriter implements ByteSource {
  bytes: Buffer;
  view: DataView;
  length = 0;

  constructor(capacity = 256) {
    this.bytes = allocate(capacity);
    this.view = viewOf(this.bytes);
  }

  /** Makes room for `count` more bytes, which may replace `bytes` and `view`. */
  reserve(count: number): void {
    if (this.length + count > this.bytes.length) this.grow(count);
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  /** An unsigned integer below 2^32, seven bits to a byte. */
  varint(value: number): void {
    this.reserve(5);
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.bytes[this.length++] = rest | 0x80;
    this.bytes[this.length++] = rest;
  }

  float(value: number): void {
    this.reserve(8);
    this.view.setFloat64(this.length, value, true);
    this.length += 8;
  }

  copy(from: ByteSource, start: number, length: number): void {
    this.reserve(length);
    copyBytes(from, start, length, this, this.length);
    this.length += length;
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Text whose characters each stand for one byte. */
  latin1(text: string): void {
    this.reserve(text.length);
    const bytes = this.bytes;
    for (let i = 0; i < text.length; i++) bytes[this.length + i] = text.charCodeAt(i);
    this.length += text.length;
  }

  /** Shares this writer's memory, so it is valid until the next write. */
  written(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  private grow(count: number): void {
    const larger = allocate(Math.max(this.bytes.length * 2, this.length + count));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = viewOf(larger);
  }
}

/** By length. Up to this one, making text in JavaScript beats a native call. */
const SHORT_TEXTS = Array.from({ length: 21 }, (_, length) => Array.from({ length }, () => 0));

export class ByteReader implements ByteSource {
  bytes: Buffer;
  view: DataView;
  position = 0;
  end: number;

  constructor(bytes: Buffer = Buffer.alloc(0)) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.end = bytes.length;
  }

  pointAt(source: ByteSource, start: number, length: number): this {
    this.bytes = source.bytes;
    this.view = source.view;
    this.position = start;
    this.end = start + length;
    return this;
  }

  /** Moves past `count` bytes and gives the position at which they start. */
  skip(count: number): number {
    const start = this.position;
    if (count > this.end - start) throw new RangeError('the encoded data ends too early');
    this.position = start + count;
    return start;
  }

  byte(): number {
    return this.bytes[this.skip(1)]!;
  }

  varint(): number {
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
    throw new RangeError('the encoded data holds an overlong number');
  }

  /** Text whose characters each stand for one byte. */
  latin1(count: number): string {
    const start = this.skip(count);
    const units = SHORT_TEXTS[count];
    if (units === undefined) return this.bytes.toString('latin1', start, this.position);
    for (let i = 0; i < count; i++) units[i] = this.bytes[start + i]!;
    return String.fromCharCode.apply(null, units);
  }

  float(): number {
    return this.view.getFloat64(this.skip(8), true);
  }
}
