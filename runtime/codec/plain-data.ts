/** What counts as plain data: the values that state and the exchange carry without a codec. */

export const MAX_DEPTH = 256;
const WORD = 8;

/** Their positions are stored data: only append. */
export const TYPED_ARRAYS = [
  Uint8Array,
  Int8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
] as const;

export class NotPlainDataError extends TypeError {
  override name = 'NotPlainDataError';
}

export function notPlainData(value: unknown): NotPlainDataError {
  const what =
    typeof value === 'object' ? `an instance of ${value?.constructor?.name || 'a class'}` : `a ${typeof value}`;
  return new NotPlainDataError(
    `${what} is not plain data. Use objects, arrays, primitives, Date, Map, Set and bytes, or give the state a codec`,
  );
}

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new NotPlainDataError(`a value refers to itself or nests over ${MAX_DEPTH} levels deep`);
}

/** A deep copy, equal to what encoding and decoding would give. `other` decides on values that are not plain data. */
export function copyValue<T>(value: T, other: (value: unknown) => unknown = refuse, depth = 0): T {
  if (typeof value !== 'object' || value === null) {
    return typeof value === 'function' || typeof value === 'symbol' ? (other(value) as T) : value;
  }
  checkDepth(depth);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null)
    return copyInstance(value, prototype, other, depth + 1) as T;
  const copy = { ...value } as Record<string, unknown>;
  for (const field in copy) {
    const member = copy[field];
    if (typeof member !== 'string' && typeof member !== 'number') copy[field] = copyValue(member, other, depth + 1);
  }
  return copy as T;
}

function copyInstance(value: object, prototype: unknown, other: (value: unknown) => unknown, depth: number): unknown {
  const copy = (member: unknown): unknown => copyValue(member, other, depth);
  switch (prototype) {
    case Array.prototype:
      return [...(value as unknown[])].map(copy);
    case Date.prototype:
      return new Date(value as Date);
    case Map.prototype:
      return new Map([...(value as Map<unknown, unknown>)].map(([key, member]) => [copy(key), copy(member)]));
    case Set.prototype:
      return new Set([...(value as Set<unknown>)].map(copy));
    case Buffer.prototype:
      return Buffer.from(value as Buffer);
    default:
      return TYPED_ARRAYS.some((type) => type.prototype === prototype) ? (value as Uint8Array).slice() : other(value);
  }
}

/** About how many bytes a value holds. */
export function roughSize(value: unknown, depth = 0): number {
  if (typeof value === 'string') return WORD + value.length;
  if (typeof value !== 'object' || value === null) return WORD;
  if (ArrayBuffer.isView(value)) return WORD + value.byteLength;
  checkDepth(depth);
  let size = WORD;
  for (const member of value instanceof Map || value instanceof Set ? value : Object.values(value))
    size += roughSize(member, depth + 1);
  return size;
}

function refuse(value: unknown): never {
  throw notPlainData(value);
}
