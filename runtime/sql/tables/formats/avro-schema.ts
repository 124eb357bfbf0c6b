/** Avro schemas as JSON, and the one that Flink derives from a table. */
import type { Field, SqlType } from '../../types.ts';

export interface AvroSchema {
  type: string;
  logicalType?: string;
  name?: string;
  namespace?: string;
  fields?: { name: string; type: unknown; default?: unknown }[];
  items?: unknown;
  values?: unknown;
  scale?: number;
  size?: number;
}

const NAME = /^[A-Za-z_]\w*$/;
const PRIMITIVES: Partial<Record<SqlType['name'], string>> = {
  ...{ BOOLEAN: 'boolean', TINYINT: 'int', SMALLINT: 'int', INT: 'int', BIGINT: 'long' },
  ...{ FLOAT: 'float', DOUBLE: 'double', CHAR: 'string', VARCHAR: 'string', BINARY: 'bytes', VARBINARY: 'bytes' },
};

function requiredSchema(type: SqlType, name: string): unknown {
  switch (type.name) {
    case 'DATE':
      return { type: 'int', logicalType: 'date' };
    case 'TIME':
      return { type: 'int', logicalType: 'time-millis' };
    case 'TIMESTAMP':
    case 'TIMESTAMP_LTZ':
      return {
        type: 'long',
        logicalType: `timestamp-${type.precision <= 3 ? 'millis' : type.precision <= 6 ? 'micros' : 'nanos'}`,
      };
    case 'DECIMAL':
      return { type: 'bytes', logicalType: 'decimal', precision: type.precision, scale: type.scale };
    case 'ARRAY':
      return { type: 'array', items: schemaOf(type.element, name) };
    case 'MAP':
      if (PRIMITIVES[type.key.name] !== 'string') throw new TypeError('Avro has only text for the keys of a map');
      return { type: 'map', values: schemaOf(type.value, name) };
    case 'ROW':
      return recordSchema(type.fields, name);
    default:
      if (!PRIMITIVES[type.name]) throw new TypeError(`Avro has no type for ${type.name}`);
      return PRIMITIVES[type.name];
  }
}

function schemaOf(type: SqlType, name: string): unknown {
  return type.nullable ? ['null', requiredSchema(type, name)] : requiredSchema(type, name);
}

/** Named as Flink names it, so that it is compatible with what a Flink job has registered. */
export function recordSchema(fields: readonly Field[], name = 'record'): AvroSchema {
  return {
    type: 'record',
    name,
    namespace: 'org.apache.flink.avro.generated',
    fields: fields.map((field) => {
      if (!NAME.test(field.name)) throw new TypeError(`${field.name} is no Avro name: use letters, digits and _`);
      return {
        name: field.name,
        type: schemaOf(field.type, `${name}_${field.name}`),
        default: field.type.nullable ? null : undefined,
      };
    }),
  };
}

/** Looks through names and through unions with null. */
export class SchemaIndex {
  readonly #named = new Map<string, AvroSchema>();

  constructor(schemas: readonly unknown[]) {
    this.#collect(schemas, undefined);
  }

  /** A union of several types has the type `union`. */
  resolve(schema: unknown): AvroSchema {
    if (typeof schema === 'string') return this.#named.get(schema) ?? { type: schema };
    if (!Array.isArray(schema)) return schema as AvroSchema;
    const [only = 'null', other] = schema.filter((branch) => branch !== 'null');
    return other === undefined ? this.resolve(only) : { type: 'union' };
  }

  #collect(schema: unknown, enclosing: string | undefined): void {
    if (Array.isArray(schema)) for (const branch of schema) this.#collect(branch, enclosing);
    else if (typeof schema === 'object' && schema !== null) {
      const { name, namespace = enclosing, fields = [], items, values } = schema as AvroSchema;
      const full = name?.includes('.') || !namespace ? name : name && `${namespace}.${name}`;
      for (const alias of full ? [full, full.split('.').at(-1)!] : []) this.#named.set(alias, schema as AvroSchema);
      this.#collect([items, values, ...fields.map(({ type }) => type)], full?.replace(/\.?[^.]*$/, '') ?? enclosing);
    }
  }
}
