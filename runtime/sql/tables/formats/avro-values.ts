/** Between Avro's values and a table's. Fields are matched by name, so schemas may gain, lose and reorder them. */
import { INTEGER_BITS } from '../../expressions/type-families.ts';
import type { Exact, Field, Row, SqlType } from '../../types.ts';
import { fitDecimal, rescale } from '../../values/decimal.ts';
import { divideFloor, exact, multiply } from '../../values/exact.ts';
import type { AvroSchema, SchemaIndex } from './avro-schema.ts';
import { fitInteger } from './scalar-text.ts';

type Convert = (value: never) => unknown;

/** Both directions, for values that are not null. */
interface Mapping {
  read: Convert;
  write: Convert;
}

const same = (value: unknown): unknown => value;
const SAME: Mapping = { read: same, write: same };
const NANOS_PER_UNIT: Record<string, number> = { millis: 1e6, micros: 1e3, nanos: 1 };

function inUnit(value: Exact, from: number, to: number): Exact {
  return from >= to ? multiply(value, from / to) : divideFloor(value, to / from);
}

/** A plain number is taken for milliseconds, as in Flink. */
function timeMapping({ logicalType }: AvroSchema, heldNanos: number): Mapping {
  const unit = NANOS_PER_UNIT[logicalType?.split('-').at(-1) ?? ''] ?? 1e6;
  return { read: (value) => inUnit(value, unit, heldNanos), write: (value) => inUnit(value, heldNanos, unit) };
}

/** Big-endian two's complement, in as few bytes as it takes unless the schema fixes their number. */
function decimalMapping(type: { precision: number; scale: number }, { scale = type.scale, size }: AvroSchema): Mapping {
  return {
    read(bytes: Buffer) {
      const digits = exact(BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`)));
      return fitDecimal(rescale(digits, scale, type.scale), type.precision);
    },
    write(value: Exact) {
      const digits = BigInt(rescale(value, type.scale, scale));
      let length = size ?? 1;
      while (BigInt.asIntN(length * 8, digits) !== digits) length++;
      return Buffer.from(
        BigInt.asUintN(length * 8, digits)
          .toString(16)
          .padStart(length * 2, '0'),
        'hex',
      );
    },
  };
}

function integerMapping(name: keyof typeof INTEGER_BITS, path: string): Mapping {
  const read = (value: Exact): Exact => {
    if (fitInteger(value, INTEGER_BITS[name]) !== undefined) return value;
    throw new RangeError(`the column ${path} holds ${value}, which is no ${name}`);
  };
  return { read, write: same };
}

function shapeMapping(type: SqlType, schema: AvroSchema, path: string, index: SchemaIndex): Mapping | false {
  const is = (...names: string[]): boolean => names.includes(schema.type);
  switch (type.name) {
    case 'BOOLEAN':
      return is('boolean') && SAME;
    case 'TINYINT':
    case 'SMALLINT':
    case 'INT':
    case 'BIGINT':
      return is('int', 'long') && integerMapping(type.name, path);
    case 'FLOAT':
      return is('int', 'long', 'float') && { read: (value) => Math.fround(Number(value)), write: same };
    case 'DOUBLE':
      return is('int', 'long', 'float', 'double') && { read: Number, write: same };
    case 'CHAR':
    case 'VARCHAR':
      return is('string', 'enum') && SAME;
    case 'BINARY':
    case 'VARBINARY':
      return is('bytes', 'fixed') && SAME;
    case 'DECIMAL':
      return is('bytes', 'fixed') && decimalMapping(type, schema);
    case 'DATE':
      return is('int') && SAME;
    case 'TIME':
      return is('int', 'long') && timeMapping(schema, 1e6);
    case 'TIMESTAMP':
    case 'TIMESTAMP_LTZ':
      return is('long') && timeMapping(schema, type.precision > 3 ? 1 : 1e6);
    case 'ARRAY': {
      if (!is('array')) return false;
      const { read, write } = mappingOf(type.element, schema.items, path, index);
      return { read: (items: never[]) => items.map(read), write: (items: never[]) => items.map(write) };
    }
    case 'MAP': {
      if (!is('map')) return false;
      const { read, write } = mappingOf(type.value, schema.values, path, index);
      return {
        read: (map: Record<string, never>) => new Map(Object.entries(map).map(([key, value]) => [key, read(value)])),
        write(map: Map<string | null, never>) {
          if (map.has(null)) throw new TypeError(`the map ${path} has a NULL key, which Avro cannot hold`);
          return Object.fromEntries([...map].map(([key, value]) => [key, write(value)]));
        },
      };
    }
    case 'ROW':
      return is('record') && recordMapping(type.fields, schema, `${path}.`, index);
    default:
      return false;
  }
}

function mappingOf(type: SqlType, given: unknown, path: string, index: SchemaIndex): Mapping {
  const schema = index.resolve(given);
  const mapping = shapeMapping(type, schema, path, index);
  if (!mapping) throw new TypeError(`the column ${path} is ${type.name}, but the Avro schema has ${schema.type}`);
  return {
    read: (value) => (value === null ? null : mapping.read(value)),
    write: (value) => (value === null ? null : mapping.write(value)),
  };
}

/** A gap in `fields`, or one that the schema lacks, is read as NULL. */
export function recordMapping(
  fields: readonly (Field | undefined)[],
  schema: AvroSchema,
  path: string,
  index: SchemaIndex,
): { read(record: Record<string, never>): Row; write(row: never[]): unknown } {
  if (!schema.fields) throw new TypeError(`a row needs an Avro record, but the schema has ${schema.type}`);
  const cells = fields.map((field) => {
    const found = field && schema.fields!.find(({ name }) => name === field.name);
    return found && { name: found.name, ...mappingOf(field.type, found.type, path + field.name, index) };
  });
  return {
    read: (record) => cells.map((cell) => (cell ? cell.read(record[cell.name]!) : null)),
    write(row) {
      const record: Record<string, unknown> = {};
      cells.forEach((cell, at) => {
        if (!cell) throw new TypeError(`the Avro schema has no field for the column ${path}${fields[at]!.name}`);
        record[cell.name] = cell.write(row[at]!);
      });
      return record;
    },
  };
}
