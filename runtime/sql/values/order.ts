/** How held values compare. */
import type { Exact, Row, SqlType } from '../types.ts';

export type Comparator<T = unknown> = (a: T, b: T) => number;

const FIRST_SURROGATE = 0xd800;
const PAST_SURROGATES = 0xe000;

/** By code point, which is the order of the UTF-8 bytes. */
function compareStrings(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    const left = a.charCodeAt(i);
    const right = b.charCodeAt(i);
    if (left !== right) return rankOfUnit(left) - rankOfUnit(right);
  }
  return a.length - b.length;
}

function rankOfUnit(unit: number): number {
  return unit >= FIRST_SURROGATE && unit < PAST_SURROGATES ? unit + 0x10000 : unit;
}

function compareExact(a: Exact, b: Exact): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** NaN comes last, so that the order is total. */
function compareFloats(a: number, b: number): number {
  return a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** Orders values that are not null. A null inside an array or a row comes first. */
export function comparatorOf(type: SqlType): Comparator {
  switch (type.name) {
    case 'CHAR':
    case 'VARCHAR':
      return compareStrings as Comparator;
    case 'BINARY':
    case 'VARBINARY':
      return Buffer.compare as Comparator;
    case 'FLOAT':
    case 'DOUBLE':
      return compareFloats as Comparator;
    case 'ARRAY': {
      const element = comparatorOf(type.element);
      return inSequence(() => element);
    }
    case 'ROW': {
      const fields = type.fields.map((field) => comparatorOf(field.type));
      return inSequence((index) => fields[index]!);
    }
    default:
      return compareExact as Comparator;
  }
}

function inSequence(comparatorAt: (index: number) => Comparator): Comparator {
  const compare: Comparator<Row> = (a, b) => {
    for (let i = 0; i < a.length && i < b.length; i++) {
      const hasNull = a[i] === null || b[i] === null;
      const order = hasNull ? Number(b[i] === null) - Number(a[i] === null) : comparatorAt(i)(a[i], b[i]);
      if (order !== 0) return order;
    }
    return a.length - b.length;
  };
  return compare as Comparator;
}

/** For two values of one type. Here NULL equals NULL, and NaN equals NaN. */
export function valuesEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || a === null || b === null) return Number.isNaN(a) && Number.isNaN(b);
  if (Array.isArray(a)) return rowsEqual(a, b as Row);
  if (a instanceof Map) return mapsEqual(a, b as Map<unknown, unknown>);
  return Buffer.compare(a as Buffer, b as Buffer) === 0;
}

export function rowsEqual(a: Row, b: Row): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!valuesEqual(a[i], b[i])) return false;
  return true;
}

function mapsEqual(a: Map<unknown, unknown>, b: Map<unknown, unknown>): boolean {
  if (a.size !== b.size) return false;
  for (const [key, value] of a) {
    const other = mapValue(b, key);
    if (other === undefined || !valuesEqual(value, other)) return false;
  }
  return true;
}

/** The map's own key that equals `key`, or else `key`. A Map alone would compare bytes and arrays by identity. */
export function ownKey(map: Map<unknown, unknown>, key: unknown): unknown {
  if (typeof key !== 'object' || key === null) return key;
  return map.keys().find((own) => valuesEqual(own, key)) ?? key;
}

export function mapValue(map: Map<unknown, unknown>, key: unknown): unknown {
  return map.get(ownKey(map, key));
}

/** Text that is the same for two values of one type just when they are equal. */
export function identityOf(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(identityOf).join()}]`;
  if (value instanceof Map) return `{${[...value].map(identityOf).sort().join()}}`;
  return `x${(value as Buffer).toString('hex')}`;
}
