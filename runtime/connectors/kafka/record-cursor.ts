import type { Decoded } from '../../formats/changes.ts';
import type { Format } from '../../formats/format.ts';
import type { RecordBatch } from './record-batch.ts';

/** Steps through the records of a batch, allocating only for the parts that are asked for. */
export class RecordCursor {
  offset = -1;
  timestamp = -1;
  readonly #bytes: Buffer;
  readonly #baseOffset: number;
  readonly #baseTimestamp: number;
  readonly #appendTime: number | undefined;
  #remaining: number;
  #at = 0;
  #end = 0;
  #keyStart = 0;
  #keyLength = 0;
  #valueStart = 0;
  #valueLength = 0;

  constructor(batch: RecordBatch) {
    this.#bytes = batch.body();
    this.#baseOffset = batch.baseOffset;
    this.#baseTimestamp = batch.baseTimestamp;
    this.#appendTime = batch.appendTime;
    this.#remaining = batch.count;
  }

  /** Moves to the next record, if there is one. */
  next(): boolean {
    if (this.#remaining <= 0) return false;
    this.#remaining--;
    this.#at = this.#end;
    const length = this.#varint();
    this.#end = this.#at + length;
    this.#at++; // Attributes, of which none is defined.
    const timestampDelta = this.#varint();
    this.timestamp = this.#appendTime ?? this.#baseTimestamp + timestampDelta;
    this.offset = this.#baseOffset + this.#varint();
    this.#keyLength = this.#varint();
    this.#keyStart = this.#at;
    this.#at += Math.max(0, this.#keyLength);
    this.#valueLength = this.#varint();
    this.#valueStart = this.#at;
    if (this.#at + Math.max(0, this.#valueLength) >= this.#end || this.#end > this.#bytes.length) {
      throw new Error('a record runs past the end of its batch');
    }
    return true;
  }

  key(): Buffer | null {
    return this.#slice(this.#keyStart, this.#keyLength);
  }

  /** Whether the broker set the timestamp, rather than the producer. */
  get hasAppendTime(): boolean {
    return this.#appendTime !== undefined;
  }

  /** In bytes, or -1 for a tombstone. */
  get valueLength(): number {
    return this.#valueLength;
  }

  get isTombstone(): boolean {
    return this.#valueLength < 0;
  }

  rawValue(): Buffer {
    return this.#bytes.subarray(this.#valueStart, this.#valueStart + Math.max(this.#valueLength, 0));
  }

  value<T>(format: Format<T>): Decoded<T> {
    const end = this.#valueStart + this.#valueLength;
    if (format.decodeText) {
      // This saves a Buffer for each record. Bytes that may not be UTF-8, or begin with its mark, are the format's affair.
      const text = this.#bytes.toString(undefined, this.#valueStart, end);
      if (text.charCodeAt(0) !== 0xfeff && !text.includes('\uFFFD')) return format.decodeText(text);
    }
    return format.decode(this.#bytes.subarray(this.#valueStart, end));
  }

  /** Copies, so that a header kept in state does not hold on to a whole response. */
  headers(): Record<string, Buffer | null> {
    this.#at = this.#valueStart + Math.max(0, this.#valueLength);
    let count = this.#varint();
    if (count === 0) return {};
    const entries: [string, Buffer | null][] = [];
    for (; count > 0 && this.#at < this.#end; count--) {
      const name = String(this.#field());
      const value = this.#field();
      entries.push([name, value && Buffer.from(value)]);
    }
    return Object.fromEntries(entries);
  }

  #field(): Buffer | null {
    const length = this.#varint();
    const start = this.#at;
    this.#at += Math.max(0, length);
    return this.#slice(start, length);
  }

  #slice(start: number, length: number): Buffer | null {
    return length < 0 ? null : this.#bytes.subarray(start, start + length);
  }

  /** Zigzag encoded. Past 28 bits it goes on in floating point, as timestamps need more than 32. */
  #varint(): number {
    const bytes = this.#bytes;
    let low = 0;
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = bytes[this.#at++]!;
      low |= (byte & 0x7f) << shift;
      if (byte < 0x80) return (low >>> 1) ^ -(low & 1);
    }
    let magnitude = low >>> 1;
    for (let scale = 2 ** 27, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = bytes[this.#at++]!;
      magnitude += (byte & 0x7f) * scale;
    }
    return low & 1 ? -magnitude - 1 : magnitude;
  }
}

/** How the transaction that a control batch ends came out. Compaction may have emptied the batch. */
export function markerIn(batch: RecordBatch): 'aborted' | 'committed' | undefined {
  const cursor = new RecordCursor(batch);
  // The key is a version and a type.
  return cursor.next() ? (['aborted', 'committed'] as const)[cursor.key()!.readInt16BE(2)] : undefined;
}
