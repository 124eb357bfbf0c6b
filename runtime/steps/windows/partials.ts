/**
 * What crosses the exchange to a window step: records, and partial results that each stand for several. They share one
 * edge, which keeps their order. A partial travels as an array, so a record that is itself an array is wrapped in one.
 */
import type { Key } from '../../codec/key-codec.ts';
import type { WindowPlan } from './plan.ts';

/** Records of one key that are sure to end up in the same windows. */
export class PartialResult {
  readonly key: Key;
  /** The least and the greatest timestamp. */
  first: number;
  last: number;
  count = 0;
  accumulator: unknown = undefined;

  constructor(key: Key, time: number) {
    this.key = key;
    this.first = time;
    this.last = time;
  }
}

/** An unaligned checkpoint can hand it to another version of the job, so it says what made it. */
type Packed = [key: Key, first: number, last: number, count: number, stored: unknown, version: number, windows: string];

export function packRecord(record: unknown): unknown {
  return Array.isArray(record) ? [record] : record;
}

export function packPartial(partial: PartialResult, { state, windows }: WindowPlan): Packed {
  const { key, first, last, count, accumulator } = partial;
  const stored = state.codec === undefined ? accumulator : state.codec.encode(accumulator);
  return [key, first, last, count, stored, state.version ?? 0, windows.name];
}

export function isPartial(item: unknown): item is Packed {
  return Array.isArray(item) && item.length > 1;
}

export function unpackRecord(item: unknown): unknown {
  return Array.isArray(item) ? item[0] : item;
}

/** Undefined for a part of state that this version cannot take over, and so has been allowed to drop. */
export function unpackPartial(packed: Packed, { state, windows }: WindowPlan): PartialResult | undefined {
  const [key, first, last, count, stored, version, name] = packed;
  const { codec, migrate, version: current = 0 } = state;
  if (name !== windows.name || version > current || (version < current && migrate === undefined)) return undefined;
  const partial = new PartialResult(key, first);
  partial.last = last;
  partial.count = count;
  if (version < current) partial.accumulator = migrate!(stored, { version, kind: 'value' });
  else partial.accumulator = codec === undefined ? stored : codec.decode(stored);
  return partial;
}

export function keyOfItem({ keyOf }: WindowPlan): (item: unknown) => Key {
  return (item) => (isPartial(item) ? item[0] : keyOf(unpackRecord(item)));
}
