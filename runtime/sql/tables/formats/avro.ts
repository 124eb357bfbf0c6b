import { type AvroOptions, confluentFormat } from '../../../formats/avro/confluent.ts';
import type { Field, Row } from '../../types.ts';
import type { TableOptions } from '../options.ts';
import { recordSchema, SchemaIndex } from './avro-schema.ts';
import { recordMapping } from './avro-values.ts';
import { checkingNulls, type FormatKind } from './table-format.ts';

function mappingFor(
  fields: readonly (Field | undefined)[],
  schemas: readonly unknown[],
): ReturnType<typeof recordMapping> {
  const index = new SchemaIndex(schemas);
  return recordMapping(fields, index.resolve(schemas.at(-1)), '', index);
}

function schemaOption(options: TableOptions): object | undefined {
  const text = options.text('schema') ?? options.text('schema-registry.schema');
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    throw options.invalid('schema', 'must be an Avro schema in JSON');
  }
}

function registryOptions(options: TableOptions): AvroOptions {
  options.choice('basic-auth.credentials-source', ['USER_INFO', 'URL']);
  options.choice('bearer-auth.credentials-source', ['STATIC_TOKEN']);
  const [username, password] = options.text('basic-auth.user-info')?.split(/:(.*)/s) ?? [];
  return {
    url: options.text('schema-registry.url') ?? options.required('url'),
    subject: options.text('subject') ?? options.text('schema-registry.subject'),
    schema: schemaOption(options),
    username,
    password,
    token: options.text('bearer-auth.token'),
  };
}

const NO_STORES = "name a PEM file of the registry's authority in the variable NODE_EXTRA_CA_CERTS";

export const avroConfluent: FormatKind = {
  options: [
    ...['url', 'subject', 'schema'].flatMap((name) => [name, `schema-registry.${name}`]),
    'basic-auth.credentials-source',
    'basic-auth.user-info',
    'bearer-auth.credentials-source',
    'bearer-auth.token',
  ],
  refused: { 'ssl.truststore.location': NO_STORES, 'ssl.truststore.password': NO_STORES },
  configure(options, allFields) {
    const registry = registryOptions(options);
    const schema = options.checked(() => registry.schema ?? recordSchema(allFields));
    const { write } = options.checked(() => mappingFor(allFields, [schema]));
    return {
      create(_fields, wanted) {
        const check = checkingNulls(wanted);
        return options.checked(() =>
          confluentFormat<Row>(registry, {
            reader(schemas) {
              const { read } = mappingFor(wanted, schemas);
              return (value) => check(read(value as Record<string, never>));
            },
            writer: () => ({ schema, convert: write }),
          }),
        );
      },
    };
  },
};
