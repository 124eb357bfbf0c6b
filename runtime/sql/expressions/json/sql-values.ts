import { SqlError } from '../../sql-error.ts';
import type { Exact, Row, SqlType } from '../../types.ts';
import { formatDecimal } from '../../values/decimal.ts';
import { formatDouble } from '../../values/float.ts';
import { formatTimestamp } from '../../values/temporal-text.ts';
import { timeZoneOf } from '../../values/time-zone.ts';
import {
  describeType,
  isBinary,
  isFloat,
  isInterval,
  isTemporal,
  isText,
  isTimestamp,
  membersOf,
} from '../type-families.ts';
import { printerOf } from '../value-text.ts';
import { javaDecimal, quoteJson, writeObject } from './document.ts';

/** Writes a held value, or null, as JSON text. Throws a `SqlError` for a type that has none. */
export function jsonWriterOf(type: SqlType): (value: unknown) => string {
  const write = presentWriter(type);
  return (value) => (value === null ? 'null' : write(value as never));
}

function presentWriter(type: SqlType): (value: never) => string {
  const members = membersOf(type).map(jsonWriterOf);
  if (isInterval(type) || (type.name === 'MAP' && !isText(type.key))) {
    throw new SqlError(`${describeType(type)} cannot be written as JSON. CAST it to STRING`);
  }
  if (isText(type)) return quoteJson;
  if (isBinary(type)) return (bytes: Buffer) => `"${bytes.toString('base64')}"`;
  if (isFloat(type))
    return (value: number) => (Number.isFinite(value) ? javaDecimal(formatDouble(value)) : `"${value}"`);
  if (isTimestamp(type)) {
    const suffix = type.name === 'TIMESTAMP_LTZ' ? 'Z' : '';
    return (value: Exact) => `"${formatTimestamp(value, type.precision, 'shortest', 'T')}${suffix}"`;
  }
  if (isTemporal(type)) {
    const print = printerOf(type, timeZoneOf('UTC'));
    return (value: number) => `"${print(value)}"`;
  }
  switch (type.name) {
    case 'DECIMAL':
      return (value: Exact) => javaDecimal(formatDecimal(value, type.scale));
    case 'ARRAY':
      return (items: unknown[]) => `[${items.map(members[0]!).join()}]`;
    case 'MAP':
      return (map: Map<unknown, unknown>) =>
        writeObject([...map].map(([key, value]) => [String(key), members[1]!(value)]));
    case 'ROW':
      return (row: Row) => writeObject(type.fields.map(({ name }, i) => [name, members[i]!(row[i])]));
    default:
      return String;
  }
}
