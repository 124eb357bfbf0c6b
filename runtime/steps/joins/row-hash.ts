import { isDeepStrictEqual } from 'node:util';
import { copyValue } from '../../codec/plain-data.ts';

const float = new DataView(new ArrayBuffer(8));
const BYTE_HASHES = Int32Array.from({ length: 256 }, (_, byte) => rowHash(byte));

/** Whether a row that has arrived is the one read from state. The order of fields does not matter. */
export function sameRow(stored: unknown, row: unknown): boolean {
  return isDeepStrictEqual(stored, copyValue(row));
}

/** Equal for the same rows. State is stored under it, so it must never change. */
export function rowHash(value: unknown): number {
  if (typeof value === 'number') {
    float.setFloat64(0, value);
    return Number.isNaN(value) ? 0 : mix(mix(1, float.getInt32(0)), float.getInt32(4));
  }
  if (typeof value !== 'object' || value === null) return textHash(String(value));
  if (value instanceof Date) return rowHash(value.getTime());
  let hash = 2;
  if (value instanceof Uint8Array) {
    for (let i = 0; i < value.length; i++) hash = mix(hash, BYTE_HASHES[value[i]!]!);
  } else if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    for (const member of value as Iterable<unknown>) hash = mix(hash, rowHash(member));
  } else if (value instanceof Map || value instanceof Set) {
    for (const member of value) hash = (hash + rowHash(member)) | 0;
  } else {
    const fields = value as Record<string, unknown>;
    for (const name in fields) hash = (hash + mix(textHash(name), rowHash(fields[name]))) | 0;
  }
  return hash;
}

function textHash(text: string): number {
  let hash = 3;
  for (let i = 0; i < text.length; i++) hash = mix(hash, text.charCodeAt(i));
  return hash;
}

function mix(hash: number, value: number): number {
  const mixed = Math.imul(Math.imul(hash, 0x85ebca6b) ^ value, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}
