import type { Change } from '../../connectors/postgres/change-log.ts';
import { postgresSearch, postgresSink, postgresSource } from '../../connectors/postgres/connector.ts';
import { type PostgresSettings, postgresSettings, SCHEMAS } from '../../connectors/postgres/options.ts';
import { type Parameter, parameterOf } from '../../connectors/postgres/parameter.ts';
import type { Selection } from '../../connectors/postgres/reading.ts';
import type { TableConnector, TableLookup } from '../table.ts';
import type { Exact, Row, SqlType } from '../types.ts';
import { HOUR_MS } from '../values/calendar.ts';
import { formatTimestamp } from '../values/temporal-text.ts';
import { parseOffset, timeZoneOf } from '../values/time-zone.ts';
import { mapMillis, millisOf } from '../values/timestamp.ts';
import { type Column, checkMetadata, physicalColumns } from './columns.ts';
import { jsonParser, jsonRowReader } from './formats/json-reader.ts';
import { textWriter } from './formats/scalar-text.ts';
import { checkingNulls } from './formats/table-format.ts';
import type { TableOptions } from './options.ts';

const OPTIONS = `url table-name username password driver lookup.cache lookup.partial-cache.max-rows
  lookup.partial-cache.expire-after-write lookup.partial-cache.expire-after-access lookup.cache.max-rows lookup.cache.ttl
  lookup.partial-cache.cache-missing-key lookup.cache.caching-missing-key lookup.max-retries`;
const TUNING = `connection.max-retry-timeout scan.fetch-size scan.auto-commit sink.buffer-flush.max-rows
  sink.buffer-flush.interval sink.max-retries`;
const ONE_READER = 'one worker reads the whole table. Remove the scan.partition options, and put any bounds in a WHERE';

/** The JDBC driver's parameters that only tune it. */
const DRIVER_TUNING = [
  'stringtype',
  'reWriteBatchedInserts',
  'tcpKeepAlive',
  'connectTimeout',
  'socketTimeout',
  'prepareThreshold',
];
const URL_PARAMETERS = [
  'user',
  'password',
  'ssl',
  'sslmode',
  'sslrootcert',
  'sslcert',
  'sslkey',
  'currentSchema',
  'ApplicationName',
];
const DEFAULT_CACHE_ROWS = 100_000;

function settingsOf(options: TableOptions): PostgresSettings {
  const url = URL.parse(options.required('url').replace(/^jdbc:/, ''));
  if (url?.protocol !== 'postgresql:') {
    throw options.invalid(
      'url',
      'must be jdbc:postgresql://host:port/database, with one host: only PostgreSQL is supported',
    );
  }
  const parameters = url.searchParams;
  if ([...parameters.keys()].some((name) => !URL_PARAMETERS.includes(name) && !DRIVER_TUNING.includes(name))) {
    throw options.invalid('url', `has a parameter that is not supported. It may have ${URL_PARAMETERS.join(', ')}`);
  }
  if (parameters.has('ApplicationName')) parameters.set('application_name', parameters.get('ApplicationName')!);
  if (parameters.has('ssl') && !parameters.has('sslmode')) {
    parameters.set('sslmode', parameters.get('ssl') === 'false' ? 'disable' : 'verify-full');
  }
  parameters.delete('ssl');
  const given = {
    url: url.href,
    table: options.required('table-name'),
    username: options.text('username'),
    password: options.text('password'),
  };
  const settings = options.checked(() => postgresSettings('jdbc', SCHEMAS.sink, given));
  const { timeZone } = options.table;
  // PostgreSQL would read GMT+08:00 as eight hours west.
  const offset = parseOffset(timeZone);
  settings.session.TimeZone = offset === undefined ? timeZone : String(offset / HOUR_MS);
  if (parameters.has('currentSchema')) settings.session.search_path = parameters.get('currentSchema')!;
  return settings;
}

function selectionOf(columns: Column[]): Selection<Row> {
  const read = jsonRowReader(columns, { separator: 'T', failOnMissing: false, lenient: false });
  const check = checkingNulls(columns);
  return {
    columns: columns.map(({ name, type }) => ({
      name,
      cast: type.name === 'TIMESTAMP' ? 'timestamp' : type.name === 'TIMESTAMP_LTZ' ? 'timestamptz' : undefined,
    })),
    decode: jsonParser(columns, (parsed) => check(read(parsed))),
  };
}

function valueWriter(type: SqlType, timeZone: string): (value: never) => Parameter {
  if (type.name === 'BINARY' || type.name === 'VARBINARY') return parameterOf;
  if (type.name === 'ARRAY') {
    const element = parameterWriter(type.element, timeZone);
    return (array: unknown[]) => array.map(element);
  }
  if (type.name !== 'TIMESTAMP_LTZ') return textWriter(type, { separator: ' ', plainDecimals: true });
  const zone = timeZoneOf(timeZone);
  // In local time, since a column without a zone ignores the offset.
  return (value: Exact) => {
    const offset = zone.offsetAt(millisOf(value, type.precision));
    const local = formatTimestamp(
      mapMillis(value, type.precision, (millis) => millis + offset),
      type.precision,
      'shortest',
    );
    return `${local}${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 19)}`;
  };
}

function parameterWriter(type: SqlType, timeZone: string): (value: unknown) => Parameter {
  const write = valueWriter(type, timeZone);
  return (value) => (value === null ? null : write(value as never));
}

function cacheOf(options: TableOptions): TableLookup['cache'] {
  const older = { size: options.integer('lookup.cache.max-rows'), ttlMs: options.duration('lookup.cache.ttl') };
  if (options.choice('lookup.cache', ['NONE', 'PARTIAL']) !== 'PARTIAL') {
    return older.size && older.ttlMs ? { size: older.size, ttlMs: older.ttlMs } : undefined;
  }
  const size = options.integer('lookup.partial-cache.max-rows', 1);
  // Expiring a row that is in use early costs only a query.
  const lives = ['write', 'access'].flatMap(
    (event) => options.duration(`lookup.partial-cache.expire-after-${event}`) ?? [],
  );
  if (size === undefined && lives.length === 0) {
    throw options.invalid(
      'lookup.cache',
      "needs 'lookup.partial-cache.max-rows' or 'lookup.partial-cache.expire-after-write'",
    );
  }
  return { size: size ?? DEFAULT_CACHE_ROWS, ttlMs: lives.length > 0 ? Math.max(1, Math.min(...lives)) : undefined };
}

export function jdbc(options: TableOptions): TableConnector {
  const { table } = options;
  const partitioning = ['column', 'num', 'lower-bound', 'upper-bound'].map((name) => [
    `scan.partition.${name}`,
    ONE_READER,
  ]);
  options.allow(`${OPTIONS} ${TUNING}`.split(/\s+/), Object.fromEntries(partitioning));
  const settings = settingsOf(options);
  options.choice('driver', ['org.postgresql.Driver']);
  checkMetadata(table, 'read');
  const columns = physicalColumns(table);
  const nested = columns.find(({ type }) =>
    ['ROW', 'MAP'].includes((type.name === 'ARRAY' ? type.element : type).name),
  );
  if (nested)
    throw options.error(`jdbc has no rows or maps inside a column: declare ${nested.name} as a STRING of JSON`);
  const pick = (indexes: readonly number[]): Column[] => indexes.map((index) => columns[index]!);
  const namesOf = (some: Column[]): string[] => some.map(({ name }) => name);
  const writers = columns.map(({ type }) => parameterWriter(type, table.timeZone));
  return {
    source: () => ({
      changes: 'append',
      bounded: true,
      create: (indexes) => postgresSource(settings, selectionOf(pick(indexes))),
    }),
    sink() {
      const key = table.primaryKey ?? [];
      const names = namesOf(columns);
      const changeOf = (row: Row, isDelete: boolean): Change => ({
        columns: names,
        key: key.map((index) => writers[index]!(row[index])),
        values: isDelete ? undefined : writers.map((write, index) => write(row[index])),
      });
      return {
        accepts: key.length > 0 ? 'upsert' : 'append',
        create: () => postgresSink(settings, { key: namesOf(pick(key)), columns: names, changeOf }),
      };
    },
    lookup() {
      const cache = cacheOf(options);
      const uncached = ['partial-cache.cache', 'cache.caching']
        .map((name) => `lookup.${name}-missing-key`)
        .find((name) => !options.flag(name, true));
      if (cache && uncached)
        throw options.invalid(uncached, "must be 'true': a key that is not found is cached like any other");
      return {
        cache,
        retries: options.integer('lookup.max-retries') ?? 3,
        create(keyColumns, indexes) {
          const { find, close } = postgresSearch(settings, namesOf(pick(keyColumns)), selectionOf(pick(indexes)));
          return { find: (key) => find(keyColumns.map((column, at) => writers[column]!(key[at]))), close };
        },
      };
    },
  };
}
