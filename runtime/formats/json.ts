import type { Format } from './format.ts';
import { textOf } from './text.ts';

/*
 * A reviver or a replacer makes JSON several times slower. So each record is walked first, which costs far less than
 * searching its text, and only one that needs such care gets it.
 */

const MAX_DEPTH = 1000;
const INTEGER = /^-?\d+$/;

export const { rawJSON, isRawJSON } = JSON as unknown as {
  rawJSON(text: string): unknown;
  isRawJSON(value: unknown): value is { rawJSON: string };
};

function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new RangeError(`the record contains itself or is nested over ${MAX_DEPTH} levels deep`);
}

function hasUnsafeNumber(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  checkDepth(depth);
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) if (hasUnsafeNumber(value[index], depth + 1)) return true;
    return false;
  }
  for (const key in value) {
    const field = (value as Record<string, unknown>)[key];
    if (typeof field !== 'string' && hasUnsafeNumber(field, depth + 1)) return true;
  }
  return false;
}

function reviveInteger(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  const source = context!.source!;
  if (INTEGER.test(source)) return BigInt(source);
  if (!Number.isFinite(value)) throw new RangeError(`the number ${source} is out of range`);
  return value;
}

function decodeText(text: string): unknown {
  const record: unknown = JSON.parse(text);
  return hasUnsafeNumber(record, 1) ? JSON.parse(text, reviveInteger) : record;
}

function decode(bytes: Buffer): unknown {
  return decodeText(textOf(bytes));
}

/** A built-in whose content lies outside its properties, so that `JSON.stringify` would write `{}` or worse. */
function isOpaque(value: object): boolean {
  return Symbol.toStringTag in value || value instanceof Error || value instanceof RegExp;
}

function needsReplacer(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint';
  checkDepth(depth);
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) if (needsReplacer(value[index], depth + 1)) return true;
    return false;
  }
  if (value.constructor !== Object) {
    if (value instanceof Date) return false;
    if ('toJSON' in value || isOpaque(value)) return true;
  }
  for (const key in value) {
    const field = (value as Record<string, unknown>)[key];
    if (typeof field !== 'string' && needsReplacer(field, depth + 1)) return true;
  }
  return false;
}

function objectOf(map: Map<unknown, unknown>): object {
  const object: Record<string, unknown> = Object.create(null);
  for (const [key, value] of map) {
    if (Object(key) === key) throw new TypeError('a Map whose keys are objects cannot be written as JSON');
    const name = String(key);
    if (name in object) throw new TypeError(`a Map with two keys that read "${name}" cannot be written as JSON`);
    object[name] = value;
  }
  return object;
}

function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return rawJSON(value.toString());
  if (typeof value !== 'object' || value === null) return value;
  // A Buffer has been through its own toJSON by now.
  const original = this[key];
  if (original instanceof Uint8Array) return Buffer.from(original).toString('base64');
  if (value instanceof Map) return objectOf(value);
  if (value instanceof Set || (ArrayBuffer.isView(value) && Symbol.iterator in value)) {
    return [...(value as Iterable<unknown>)];
  }
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  if (isOpaque(value) && Object.keys(value).length === 0) {
    const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
    throw new TypeError(`${key ? `the field "${key}"` : 'the record'} is a ${kind}, which cannot be written as JSON`);
  }
  return value;
}

function encode(record: unknown): string {
  const text: string | undefined = needsReplacer(record, 1) ? JSON.stringify(record, replace) : JSON.stringify(record);
  if (text === undefined) throw new TypeError(`a record of type ${typeof record} cannot be written as JSON`);
  return text;
}

/**
 * JSON that keeps every digit of an integer: one outside the safe range is a bigint. A Map is written as an object, a
 * Set as an array, bytes as base64, and NaN and the infinities as null.
 */
export const json = { name: 'json', decode, decodeText, encode } satisfies Format<unknown>;
