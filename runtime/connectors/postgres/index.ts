import type { Key } from '../../codec/key-codec.ts';
import { json } from '../../formats/json.ts';
import type { Sink, Source } from '../../sdk/connector.ts';
import { postgresSearch, postgresSink, postgresSource } from './connector.ts';
import {
  type PostgresLookupOptions,
  type PostgresReadOptions,
  type PostgresSinkOptions,
  postgresSettings,
  SCHEMAS,
} from './options.ts';
import { parameterOf } from './parameter.ts';
import type { ScanPosition, Selection } from './reading.ts';
import type { PostgresTransaction } from './writing.ts';

export type { PostgresLookupOptions, PostgresOptions, PostgresReadOptions, PostgresSinkOptions } from './options.ts';

function selectionOf<T>(columns: readonly string[] | undefined): Selection<T> {
  return { columns: columns?.map((name) => ({ name })), decode: (text) => json.decodeText(text) as T };
}

/** Reads each row of a table once, and ends. */
function source<T = Record<string, unknown>>(options: PostgresReadOptions): Source<T, ScanPosition> {
  const settings = postgresSettings('postgres.source', SCHEMAS.source, options);
  return postgresSource(settings, selectionOf<T>(settings.columns));
}

/** The `load` of a look-up. It gives the row with a key, or undefined. */
function lookup<T = Record<string, unknown>>(options: PostgresLookupOptions): (key: Key) => Promise<T | undefined> {
  const settings = postgresSettings('postgres.lookup', SCHEMAS.lookup, options);
  const search = postgresSearch(settings, settings.key, selectionOf<T>(settings.columns));
  return async (key) => {
    const [row, other] = await search.find([key].flat().map(parameterOf));
    if (other) throw new Error(`several rows of ${settings.table} have the same ${settings.key.join(' and ')}`);
    return row;
  };
}

/** Writes each field of a record to the column of that name, once the record's checkpoint is complete. */
function sink<T extends object>(options: PostgresSinkOptions): Sink<T, PostgresTransaction> {
  const settings = postgresSettings('postgres.sink', SCHEMAS.sink, options);
  const { key = [] } = settings;
  return postgresSink<T>(settings, {
    key,
    columns: key,
    changeOf(record, isDelete) {
      if (
        typeof record !== 'object' ||
        record === null ||
        Symbol.iterator in record ||
        Object.keys(record).length === 0
      ) {
        throw new TypeError('postgres.sink takes objects whose fields are named after columns');
      }
      return {
        columns: Object.keys(record),
        key: key.map((name) => parameterOf(record[name as keyof T])),
        values: isDelete ? undefined : Object.values(record).map(parameterOf),
      };
    },
  });
}

export const postgres = { source, lookup, sink };
