import type { RecordPosition } from '../../api/repair.ts';
import { ByteReader, type ByteWriter } from '../codec/bytes.ts';
import type { Key } from '../codec/key-codec.ts';
import { readValue, writeValue } from '../codec/value-codec.ts';
import type { RowKind } from '../sdk/connector.ts';

/** Progress that travels between the records. `loaded` says that the sources upstream have caught up once. */
export type Signal = 'watermark' | 'idle' | 'active' | 'loaded' | 'end';

export type ItemKind = RowKind | Signal;

/** Their positions are stored in unaligned checkpoints: only append. */
const KINDS: readonly ItemKind[] = ['+I', '-U', '+U', '-D', 'watermark', 'idle', 'active', 'loaded', 'end'];
const HAS_TIME = 0x80;
const HAS_ORIGIN = 0x40;

export function isRecord(kind: ItemKind): kind is RowKind {
  return kind.length === 2;
}

/** Records and signals in order, as columns. A watermark's time is in `times`. */
export class Batch {
  readonly kinds: ItemKind[] = [];
  readonly values: unknown[] = [];
  readonly times: number[] = [];
  /** Set for the records of a keyed edge. */
  readonly keys: (Key | undefined)[] = [];
  /** By index, for the records whose origin is known. */
  origins: Map<number, RecordPosition> | undefined = undefined;

  get length(): number {
    return this.kinds.length;
  }

  add(kind: ItemKind, value: unknown, time: number, key: Key | undefined, origin?: RecordPosition): void {
    if (origin !== undefined) this.origins = (this.origins ?? new Map()).set(this.length, origin);
    this.kinds.push(kind);
    this.values.push(value);
    this.times.push(time);
    this.keys.push(key);
  }
}

export function encodeItem(
  out: ByteWriter,
  kind: ItemKind,
  value: unknown,
  time: number,
  origin?: RecordPosition,
): void {
  const code = (kind === '+I' ? 0 : KINDS.indexOf(kind)) | (origin === undefined ? 0 : HAS_ORIGIN);
  if (Number.isNaN(time)) {
    out.byte(code);
  } else {
    out.byte(code | HAS_TIME);
    out.float(time);
  }
  if (origin !== undefined) writeValue(out, origin);
  if (isRecord(kind)) writeValue(out, value);
}

/** Keys are not sent, as working them out again is cheaper. */
export function decodeBatch(bytes: Buffer, keyOf?: (record: unknown) => Key): Batch {
  const input = new ByteReader(bytes);
  const batch = new Batch();
  while (input.position < input.end) {
    const code = input.byte();
    const kind = KINDS[code & ~(HAS_TIME | HAS_ORIGIN)];
    if (kind === undefined) throw new RangeError(`the batch holds the unknown item ${code}`);
    const time = code & HAS_TIME ? input.float() : Number.NaN;
    const origin = code & HAS_ORIGIN ? (readValue(input) as RecordPosition) : undefined;
    const value = isRecord(kind) ? readValue(input) : undefined;
    batch.add(kind, value, time, isRecord(kind) ? keyOf?.(value) : undefined, origin);
  }
  return batch;
}
