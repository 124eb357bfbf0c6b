/** How a row is spread over a Kafka record's key, value and metadata. */
import type { TopicPartition } from '../../connectors/kafka/cluster.ts';
import type { KafkaSinkOptions } from '../../connectors/kafka/options.ts';
import type { Decode } from '../../connectors/kafka/partition-buffer.ts';
import type { RecordCursor } from '../../connectors/kafka/record-cursor.ts';
import { Changes, mapDecoded, NOTHING } from '../../formats/changes.ts';
import type { TableDefinition } from '../table.ts';
import { type Field, type Row, type SqlType, UNBOUNDED_LENGTH } from '../types.ts';
import {
  BIGINT,
  type Column,
  converter,
  INSTANT,
  type MetadataTypes,
  metadataReaders,
  physicalColumns,
  type ReadableMetadata,
  STRING,
  storedColumns,
} from './columns.ts';
import { tableFormat } from './formats/index.ts';
import type { TableFormat } from './formats/table-format.ts';
import type { TableOptions } from './options.ts';

/** The key or the value. `fields` are `columns` as the format knows them. */
interface Part {
  columns: Column[];
  fields: Column[];
  format: TableFormat;
}

export interface Layout {
  key?: Part;
  value: Part;
}

const BYTES: SqlType = { name: 'VARBINARY', length: UNBOUNDED_LENGTH, nullable: true };
const VALUE_PREFIX = 'value.';

const RECORD_METADATA: ReadableMetadata<{ cursor: RecordCursor; from: TopicPartition }> = {
  topic: { type: STRING, read: ({ from }) => from.topic },
  partition: { type: { name: 'INT', nullable: true }, read: ({ from }) => from.partition },
  offset: { type: BIGINT, read: ({ cursor }) => cursor.offset },
  timestamp: { type: INSTANT, read: ({ cursor }) => cursor.timestamp },
  'timestamp-type': { type: STRING, read: ({ cursor }) => (cursor.hasAppendTime ? 'LogAppendTime' : 'CreateTime') },
  headers: {
    type: { name: 'MAP', key: STRING, value: BYTES, nullable: true },
    read: ({ cursor }) => new Map(Object.entries(cursor.headers())),
  },
};

export const WRITABLE_METADATA: MetadataTypes = {
  timestamp: RECORD_METADATA.timestamp!,
  headers: RECORD_METADATA.headers!,
};

export function readableMetadata({ value }: Layout): MetadataTypes {
  const own = Object.entries(value.format.metadata ?? {}).map(([key, entry]) => [VALUE_PREFIX + key, entry]);
  return { ...RECORD_METADATA, ...Object.fromEntries(own) };
}

function keyPart(options: TableOptions, columns: Column[], onlyInKey: boolean): Part {
  const prefix = options.text('key.fields-prefix') ?? '';
  if (prefix && !onlyInKey) throw options.invalid('key.fields-prefix', "needs 'value.fields-include' = 'EXCEPT_KEY'");
  const fields = columns.map((column) => {
    if (!column.name.startsWith(prefix))
      throw options.invalid('key.fields-prefix', `does not begin the key's column ${column.name}`);
    return { ...column, name: column.name.slice(prefix.length) };
  });
  const format = tableFormat(options, 'key.format', fields);
  if (format.changelog) throw options.invalid('key.format', 'cannot be a format of changes');
  return { columns, fields, format };
}

export function layoutOf(options: TableOptions, valueOption: string, keyColumns: Column[]): Layout {
  const onlyInKey = options.choice('value.fields-include', ['ALL', 'EXCEPT_KEY']) === 'EXCEPT_KEY';
  const columns = physicalColumns(options.table).filter((column) => !(onlyInKey && keyColumns.includes(column)));
  return {
    key: keyColumns.length > 0 ? keyPart(options, keyColumns, onlyInKey) : undefined,
    value: { columns, fields: columns, format: tableFormat(options, valueOption, columns) },
  };
}

/** A column that is in both the key and the value is read from the value, unless that is a tombstone. */
export function rowDecoder(
  { key, value }: Layout,
  columns: Column[],
  upsert: boolean,
  table: TableDefinition,
  unused?: ReadonlySet<Field>,
): Decode {
  const inValue = columns.map((column) => {
    if (!column.metadata?.key.startsWith(VALUE_PREFIX)) return value.columns.includes(column) ? column : undefined;
    return { ...column, metadata: { ...column.metadata, key: column.metadata.key.slice(VALUE_PREFIX.length) } };
  });
  const valueFormat = value.format.create(value.fields, inValue, unused);
  if (!upsert && !inValue.includes(undefined))
    return (cursor) => (cursor.isTombstone ? NOTHING : cursor.value(valueFormat));

  const inKey = columns.map((column) => key?.fields[key.columns.indexOf(column)]);
  const keyFormat = key?.format.create(key.fields, inKey);
  const onlyInKey = inKey.flatMap((field, index) => (field && !inValue[index] ? index : []));
  const addMetadata = metadataReaders(columns, RECORD_METADATA, table);
  /** Undefined where a lenient format could not read it. */
  const keyRow = (cursor: RecordCursor): Row | undefined => {
    const bytes = cursor.key();
    if (!bytes && upsert) throw new Error('it has no key, which upsert-kafka needs');
    const decoded = bytes ? keyFormat!.decode(bytes) : columns.map(() => null);
    return decoded instanceof Changes ? decoded.records[0] : decoded;
  };
  return (cursor, from) => {
    if (cursor.isTombstone) {
      const row = upsert && keyRow(cursor);
      return row ? new Changes([addMetadata(row, { cursor, from })], ['-D']) : NOTHING;
    }
    const fromKey = onlyInKey.length > 0 ? keyRow(cursor) : [];
    if (!fromKey) return NOTHING;
    const decoded = mapDecoded(cursor.value(valueFormat), (row) => {
      for (const index of onlyInKey) row[index] = fromKey[index];
      return addMetadata(row, { cursor, from });
    });
    if (!upsert) return decoded;
    const rows = decoded instanceof Changes ? decoded.records : [decoded];
    return new Changes(
      rows,
      rows.map(() => '+U'),
    );
  };
}

export function rowEncoding({ key, value }: Layout, table: TableDefinition): Partial<KafkaSinkOptions<Row>> {
  const stored = storedColumns(table);
  const picker = ({ columns }: Part): ((row: Row) => Row) => {
    const indexes = columns.map((column) => stored.indexOf(column));
    return (row) => indexes.map((index) => row[index]);
  };
  const metadata = <Value>(name: string): ((row: Row) => Value | null) | undefined => {
    const index = stored.findIndex((column) => column.metadata?.key === name);
    if (index < 0) return undefined;
    const convert = converter(stored[index]!.type, WRITABLE_METADATA[name]!.type, table);
    return (row) => convert(row[index]) as Value | null;
  };
  const timestamp = metadata<number>('timestamp');
  const headers = metadata<Map<string, Buffer | null>>('headers');
  return {
    format: value.format.create(value.fields, []),
    value: value.columns.length === stored.length ? undefined : picker(value),
    keyFormat: key?.format.create(key.fields, []),
    key: key && picker(key),
    timestamp: (row) => timestamp?.(row) ?? Date.now(),
    headers: headers && ((row) => Object.fromEntries(headers(row) ?? [])),
  };
}
