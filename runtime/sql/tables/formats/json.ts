import { Changes, type Decoded, NOTHING } from '../../../formats/changes.ts';
import { changeEvent, changesIn, type DebeziumEvent } from '../../../formats/debezium-json.ts';
import { isRawJSON } from '../../../formats/json.ts';
import type { Field, Row, SqlType } from '../../types.ts';
import { type Column, INSTANT, metadataReaders, type ReadableMetadata, STRING } from '../columns.ts';
import type { TableOptions } from '../options.ts';
import { type JsonReading, jsonParser, jsonRowReader } from './json-reader.ts';
import { jsonShortcut } from './json-shortcut.ts';
import { type JsonWriting, jsonRowWriter } from './json-writer.ts';
import { type FormatKind, textDecoders } from './table-format.ts';

const SHARED_OPTIONS = [
  'ignore-parse-errors',
  'timestamp-format.standard',
  'map-null-key.mode',
  'map-null-key.literal',
  'encode.decimal-as-plain-number',
  'encode.ignore-null-fields',
];

function checkType(type: SqlType, column: string, options: TableOptions): void {
  if (type.name === 'ROW') for (const field of type.fields) checkType(field.type, column, options);
  if (type.name === 'ARRAY') checkType(type.element, column, options);
  if (type.name !== 'MAP') return;
  if (type.key.name !== 'VARCHAR' && type.key.name !== 'CHAR') {
    throw options.error(`JSON has only text for the keys of a map: declare those of ${column} as STRING`);
  }
  checkType(type.value, column, options);
}

function settingsOf(options: TableOptions, fields: readonly Field[]): JsonReading & JsonWriting {
  for (const { name, type } of fields) checkType(type, name, options);
  const failOnMissing = options.flag('fail-on-missing-field');
  const lenient = options.flag('ignore-parse-errors');
  if (failOnMissing && lenient) throw options.invalid('ignore-parse-errors', 'cannot go with fail-on-missing-field');
  return {
    failOnMissing,
    lenient,
    separator: options.choice('timestamp-format.standard', ['SQL', 'ISO-8601']) === 'ISO-8601' ? 'T' : ' ',
    plainDecimals: options.flag('encode.decimal-as-plain-number'),
    omitNulls: options.flag('encode.ignore-null-fields'),
    nullKeys: options.choice('map-null-key.mode', ['FAIL', 'DROP', 'LITERAL']) ?? 'FAIL',
    nullKeyLiteral: options.text('map-null-key.literal') ?? 'null',
  };
}

export const json: FormatKind = {
  options: [...SHARED_OPTIONS, 'fail-on-missing-field', 'decode.json-parser.enabled'],
  configure(options, allFields) {
    const settings = settingsOf(options, allFields);
    return {
      create(fields, wanted, unused) {
        const shortcut = jsonShortcut(fields, wanted, { ...settings, unused });
        const readRow = jsonRowReader(wanted, { ...settings, unused });
        const parse = jsonParser<Decoded<Row>>(wanted, (parsed) => {
          if (parsed === null) return NOTHING;
          return Array.isArray(parsed) ? new Changes(parsed.map(readRow)) : readRow(parsed);
        });
        const read = (text: string): Decoded<Row> => shortcut.record(text) ?? (text === '' ? NOTHING : parse(text));
        return {
          name: 'json',
          ...textDecoders(read, wanted, settings.lenient),
          decodeLines: wanted.every((column) => column?.type.nullable ?? true) ? shortcut.lines : undefined,
          encode: jsonRowWriter(fields, settings),
        };
      },
    };
  },
};

function textOrNull(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function millisOrNull(value: unknown): number | null {
  return isRawJSON(value) ? Number(value.rawJSON) : typeof value === 'number' ? value : null;
}

const EVENT_METADATA: ReadableMetadata<DebeziumEvent> = {
  'ingestion-timestamp': { type: INSTANT, read: (event) => millisOrNull(event.ts_ms) },
  'source.timestamp': { type: INSTANT, read: ({ source }) => millisOrNull(source?.ts_ms) },
  'source.database': { type: STRING, read: ({ source }) => textOrNull(source?.db) },
  'source.schema': { type: STRING, read: ({ source }) => textOrNull(source?.schema) },
  'source.table': { type: STRING, read: ({ source }) => textOrNull(source?.table) },
  'source.properties': {
    type: { name: 'MAP', key: STRING, value: STRING, nullable: true },
    read: ({ source }) => (source ? new Map(Object.keys(source).map((key) => [key, textOrNull(source[key])])) : null),
  },
};

export const debeziumJson: FormatKind = {
  // The schema is recognised whether or not schema-include announces it.
  options: [...SHARED_OPTIONS, 'schema-include'],
  configure(options, allFields) {
    const settings = settingsOf(options, allFields);
    options.flag('schema-include');
    return {
      changelog: true,
      metadata: EVENT_METADATA,
      create(fields, wanted, unused) {
        const physical = wanted.map((column): Column | undefined => (column?.metadata ? undefined : column));
        const readRow = jsonRowReader(physical, { ...settings, unused });
        const addMetadata = metadataReaders(wanted, EVENT_METADATA, options.table);
        const convert = (image: unknown, event: DebeziumEvent): Row => addMetadata(readRow(image), event);
        const parse = jsonParser(physical, (parsed) => changesIn(parsed, convert));
        const write = jsonRowWriter(fields, settings);
        return {
          name: 'debezium-json',
          changelog: true,
          ...textDecoders((text) => (text === '' ? NOTHING : parse(text)), wanted, settings.lenient),
          encode: (row, kind) => changeEvent(write(row), kind),
        };
      },
    };
  },
};
