/**
 * The value of a state entry: a byte that says which of the optional fields follow, those fields, and the state's value.
 * The record's key and the map key are repeated here when the entry's key cannot give them back.
 */
import type { ByteReader, ByteWriter } from '../codec/bytes.ts';
import type { Key } from '../codec/key-codec.ts';
import { readValue, writeValue } from '../codec/value-codec.ts';
import type { StateDescriptor } from './descriptors.ts';

const HAS_TIMESTAMP = 1;
const HAS_VERSION = 2;
const HAS_KEY = 4;
const HAS_PATH = 8;

export class EntryHeader {
  /** When the TTL was last refreshed. NaN for none. */
  timestamp = Number.NaN;
  version = 0;
  key: Key | undefined = undefined;
  path: Key | undefined = undefined;

  /** Leaves `input` at the state's value. */
  read(input: ByteReader): this {
    const fields = input.byte();
    this.timestamp = fields & HAS_TIMESTAMP ? input.float() : Number.NaN;
    this.version = fields & HAS_VERSION ? input.varint() : 0;
    this.key = fields & HAS_KEY ? (readValue(input) as Key) : undefined;
    this.path = fields & HAS_PATH ? (readValue(input) as Key) : undefined;
    return this;
  }

  isExpired(state: StateDescriptor, now: number): boolean {
    if (state.ttlMs === undefined) return false;
    return (Number.isNaN(this.timestamp) ? (state.ttlSince ?? now) : this.timestamp) + state.ttlMs <= now;
  }
}

/** Starts `out` again with a header. The caller appends the state's value. */
export function writeHeader(out: ByteWriter, timestamp: number, version: number, key?: Key, path?: Key): void {
  const hasTimestamp = !Number.isNaN(timestamp);
  out.length = 0;
  out.byte(
    (hasTimestamp ? HAS_TIMESTAMP : 0) |
      (version !== 0 ? HAS_VERSION : 0) |
      (key !== undefined ? HAS_KEY : 0) |
      (path !== undefined ? HAS_PATH : 0),
  );
  if (hasTimestamp) out.float(timestamp);
  if (version !== 0) out.varint(version);
  if (key !== undefined) writeValue(out, key);
  if (path !== undefined) writeValue(out, path);
}
