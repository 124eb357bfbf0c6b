import { type CompressionAlgorithmValue, compressionsAlgorithms, IS_TRANSACTIONAL } from '@platformatic/kafka';
import { FIELD, HEADER_BYTES, PREFIX_BYTES, RecordBatch } from './record-batch.ts';

export type Field = string | Uint8Array | null;

/** One record on its way into a batch. The sizes are in bytes, -1 for null. A writer reuses one for all its records. */
export class Draft {
  /** The key is its first `keySize` bytes. */
  key: Uint8Array = new Uint8Array(0);
  keySize = -1;
  value: Field = null;
  valueSize = -1;
  /** Names and values in turn. */
  headers: readonly Field[] = [];
  timestamp = 0;
  #headersSize = 0;
  #keyText = Buffer.allocUnsafeSlow(256);

  setKey(key: Field): void {
    if (typeof key === 'string') {
      if (key.length * 3 > this.#keyText.length) this.#keyText = Buffer.allocUnsafeSlow(key.length * 3);
      this.key = this.#keyText;
      this.keySize = writeShortText(key, this.#keyText);
    } else {
      this.key = key ?? this.#keyText;
      this.keySize = sizeOf(key);
    }
  }

  setValue(value: Field): void {
    this.value = value;
    this.valueSize = sizeOf(value);
  }

  setHeaders(headers: readonly Field[]): void {
    this.headers = headers;
    this.#headersSize = 0;
    for (const field of headers) this.#headersSize += fieldSize(sizeOf(field));
  }

  /** Of the key, value and headers as they are encoded. */
  get size(): number {
    return (
      fieldSize(this.keySize) + fieldSize(this.valueSize) + varintSize(this.headers.length / 2) + this.#headersSize
    );
  }
}

/** For the few ASCII characters of a usual key, a loop is quicker than a call into Node. Gives the size. */
function writeShortText(text: string, target: Buffer): number {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code >= 0x80) return target.write(text);
    target[i] = code;
  }
  return text.length;
}

function sizeOf(field: Field): number {
  return typeof field === 'string' ? Buffer.byteLength(field) : (field?.length ?? -1);
}

function fieldSize(size: number): number {
  return varintSize(size) + Math.max(0, size);
}

function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

function varintSize(value: number): number {
  let size = 1;
  for (let rest = zigzag(value); rest >= 0x80; rest /= 0x80) size++;
  return size;
}

/** Encodes records straight into the bytes of one transactional batch. */
export class BatchBuilder {
  #bytes: Buffer;
  #size = HEADER_BYTES;
  #count = 0;
  #baseTimestamp = 0;
  #maxTimestamp = 0;

  constructor(expectedSize = 0) {
    this.#bytes = Buffer.allocUnsafe(Math.max(1024, expectedSize));
  }

  get size(): number {
    return this.#size;
  }

  /** Declines a record that would take the batch past `limit` bytes, unless it is the first. */
  append(draft: Draft, limit: number): boolean {
    const { timestamp, key, keySize, headers } = draft;
    if (this.#count === 0) this.#baseTimestamp = timestamp;
    const timestampDelta = timestamp - this.#baseTimestamp;
    const length = 1 + varintSize(timestampDelta) + varintSize(this.#count) + draft.size;
    const end = this.#size + fieldSize(length);
    if (end > limit && this.#count > 0) return false;
    if (end > this.#bytes.length) this.#grow(Math.max(end, Math.min(limit, this.#bytes.length * 4)));
    if (timestamp > this.#maxTimestamp) this.#maxTimestamp = timestamp;

    const bytes = this.#bytes;
    this.#varint(length);
    bytes[this.#size++] = 0; // Attributes, of which none is defined.
    this.#varint(timestampDelta);
    this.#varint(this.#count++);
    this.#varint(keySize);
    // Keys are short, and a view to copy from would cost more.
    for (let i = 0; i < keySize; i++) bytes[this.#size++] = key[i]!;
    this.#field(draft.value, draft.valueSize);
    this.#varint(headers.length / 2);
    for (const field of headers) this.#field(field, sizeOf(field));
    return true;
  }

  /** The batch lacks its producer and checksum until it is stamped. */
  finish(compression: CompressionAlgorithmValue): RecordBatch {
    const { bitmask, compressSync } = compressionsAlgorithms[compression];
    let bytes = this.#bytes.subarray(0, this.#size);
    if (compression !== 'none') {
      bytes = Buffer.concat([bytes.subarray(0, HEADER_BYTES), compressSync(bytes.subarray(HEADER_BYTES))]);
    }
    bytes.fill(0, 0, HEADER_BYTES);
    bytes.writeInt32BE(bytes.length - PREFIX_BYTES, FIELD.length);
    bytes.writeInt32BE(-1, FIELD.leaderEpoch);
    bytes.writeInt8(2, FIELD.magic);
    bytes.writeInt16BE(IS_TRANSACTIONAL | bitmask, FIELD.attributes);
    bytes.writeInt32BE(this.#count - 1, FIELD.lastOffsetDelta);
    bytes.writeBigInt64BE(BigInt(this.#baseTimestamp), FIELD.baseTimestamp);
    bytes.writeBigInt64BE(BigInt(this.#maxTimestamp), FIELD.maxTimestamp);
    bytes.writeInt32BE(this.#count, FIELD.count);
    return new RecordBatch(bytes);
  }

  #grow(capacity: number): void {
    const larger = Buffer.allocUnsafe(capacity);
    this.#bytes.copy(larger, 0, 0, this.#size);
    this.#bytes = larger;
  }

  #field(field: Field, size: number): void {
    this.#varint(size);
    if (field === null) return;
    // Text with as many bytes as characters is ASCII, which is a plain copy as Latin-1.
    if (typeof field === 'string')
      this.#bytes.write(field, this.#size, size, size === field.length ? 'latin1' : 'utf8');
    else this.#bytes.set(field, this.#size);
    this.#size += size;
  }

  #varint(value: number): void {
    let rest = zigzag(value);
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.#bytes[this.#size++] = (rest & 0x7f) | 0x80;
    this.#bytes[this.#size++] = rest;
  }
}
