/** The types that expressions name most, and the families that types fall into. */
import { type SqlType, UNBOUNDED_LENGTH } from '../types.ts';

export type TypeNamed<Name extends SqlType['name']> = SqlType & { name: Name };
export type DecimalType = TypeNamed<'DECIMAL'>;
export type TimestampType = TypeNamed<'TIMESTAMP' | 'TIMESTAMP_LTZ'>;

export const NULL: SqlType = { name: 'NULL', nullable: true };
export const BOOLEAN: SqlType = { name: 'BOOLEAN', nullable: false };
export const INT: SqlType = { name: 'INT', nullable: false };
export const BIGINT: SqlType = { name: 'BIGINT', nullable: false };
export const DOUBLE: SqlType = { name: 'DOUBLE', nullable: false };
export const DATE: SqlType = { name: 'DATE', nullable: false };
export const STRING: SqlType = { name: 'VARCHAR', length: UNBOUNDED_LENGTH, nullable: false };
export const BYTES: SqlType = { name: 'VARBINARY', length: UNBOUNDED_LENGTH, nullable: false };
export const TIMESTAMP: SqlType = { name: 'TIMESTAMP', precision: 3, nullable: false };
export const TIMESTAMP_LTZ: SqlType = { name: 'TIMESTAMP_LTZ', precision: 3, nullable: false };

export const INTEGER_BITS = { TINYINT: 8, SMALLINT: 16, INT: 32, BIGINT: 64 } as const;
const INTEGER_DIGITS = { TINYINT: 3, SMALLINT: 5, INT: 10, BIGINT: 19 } as const;

function family<const Name extends SqlType['name']>(...names: Name[]): (type: SqlType) => type is TypeNamed<Name> {
  return (type): type is TypeNamed<Name> => (names as string[]).includes(type.name);
}

export const isInteger = family('TINYINT', 'SMALLINT', 'INT', 'BIGINT');
export const isExact = family('TINYINT', 'SMALLINT', 'INT', 'BIGINT', 'DECIMAL');
export const isFloat = family('FLOAT', 'DOUBLE');
export const isNumeric = family('TINYINT', 'SMALLINT', 'INT', 'BIGINT', 'DECIMAL', 'FLOAT', 'DOUBLE');
export const isText = family('CHAR', 'VARCHAR');
export const isBinary = family('BINARY', 'VARBINARY');
export const isTimestamp = family('TIMESTAMP', 'TIMESTAMP_LTZ');
export const isTemporal = family('DATE', 'TIME', 'TIMESTAMP', 'TIMESTAMP_LTZ');
export const isInterval = family('INTERVAL_DAY_TIME', 'INTERVAL_YEAR_MONTH');
export const isNested = family('ARRAY', 'MAP', 'ROW');

export function orNull<Type extends SqlType>(type: Type, nullable = true): Type {
  return type.nullable === nullable ? type : { ...type, nullable };
}

export function arrayOf(element: SqlType): SqlType {
  return { name: 'ARRAY', element, nullable: false };
}

export function decimalType(precision: number, scale: number): DecimalType {
  return { name: 'DECIMAL', precision, scale, nullable: false };
}

/** An exact type as the DECIMAL that holds all its values. */
export function asDecimal(type: SqlType): DecimalType {
  return isInteger(type) ? decimalType(INTEGER_DIGITS[type.name], 0) : (type as DecimalType);
}

/** The types of what an ARRAY, MAP or ROW holds. */
export function membersOf(type: SqlType): SqlType[] {
  if (type.name === 'ARRAY') return [type.element];
  if (type.name === 'MAP') return [type.key, type.value];
  return type.name === 'ROW' ? type.fields.map((field) => field.type) : [];
}

export function followsZone(type: SqlType): boolean {
  return type.name === 'TIMESTAMP_LTZ' || membersOf(type).some(followsZone);
}

/** As it is written in CREATE TABLE, without NOT NULL. */
export function describeType(type: SqlType): string {
  switch (type.name) {
    case 'DECIMAL':
      return `DECIMAL(${type.precision}, ${type.scale})`;
    case 'CHAR':
    case 'VARCHAR':
    case 'BINARY':
    case 'VARBINARY':
      if (type.length === UNBOUNDED_LENGTH) return isText(type) ? 'STRING' : 'BYTES';
      return `${type.name}(${type.length})`;
    case 'TIME':
    case 'TIMESTAMP':
    case 'TIMESTAMP_LTZ':
      return `${type.name}(${type.precision})`;
    case 'INTERVAL_DAY_TIME':
      return 'INTERVAL DAY TO SECOND';
    case 'INTERVAL_YEAR_MONTH':
      return 'INTERVAL YEAR TO MONTH';
    case 'ARRAY':
    case 'MAP':
      return `${type.name}<${membersOf(type).map(describeType).join(', ')}>`;
    case 'ROW':
      return `ROW<${type.fields.map((field) => `${quoteName(field.name)} ${describeType(field.type)}`).join(', ')}>`;
    default:
      return type.name;
  }
}

export function quoteName(name: string): string {
  return /^[A-Za-z_][\w$]*$/.test(name) ? name : `\`${name.replaceAll('`', '``')}\``;
}
