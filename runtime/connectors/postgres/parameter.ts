import { json } from '../../formats/json.ts';

/** A value as the text that PostgreSQL reads for its column's type. An array stays one, for an array column. */
export type Parameter = string | null | Parameter[];

export function parameterOf(value: unknown): Parameter {
  if (value === null || value === undefined) return null;
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return value.map(parameterOf);
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString('hex')}`;
  return value instanceof Date ? value.toISOString() : json.encode(value);
}
