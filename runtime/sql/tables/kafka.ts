import { kafkaSink, kafkaSource } from '../../connectors/kafka/connector.ts';
import { type KafkaSinkOptions, sinkSettings, sourceSettings } from '../../connectors/kafka/options.ts';
import type { TableConnector, TableSink, TableSource } from '../table.ts';
import { type Column, checkMetadata, physicalColumns } from './columns.ts';
import { allowWithFormats } from './formats/index.ts';
import { CLIENT_OPTIONS, connectionOf, REFUSED_CLIENT_OPTIONS } from './kafka-client.ts';
import { endOf, pointOptions, startOf, topicsOf } from './kafka-offsets.ts';
import { type Layout, layoutOf, readableMetadata, rowDecoder, rowEncoding, WRITABLE_METADATA } from './kafka-rows.ts';
import type { TableOptions } from './options.ts';

const SHARED_OPTIONS = [
  'topic',
  'topic-pattern',
  'key.fields-prefix',
  'value.fields-include',
  'scan.topic-partition-discovery.interval',
  ...pointOptions('bounded'),
  ...CLIENT_OPTIONS,
  // Output is always exactly once, which keeps each weaker promise too.
  'sink.delivery-guarantee',
  'sink.semantic',
  'sink.transactional-id-prefix',
  'sink.transaction-naming-strategy',
];

const LONGEST_INTERVAL_MS = 2 ** 31 - 1;

function tableSource(options: TableOptions, layout: Layout, upsert: boolean): TableSource {
  const { table } = options;
  checkMetadata(table, 'read', readableMetadata(layout));
  const { connection, tlsFiles } = connectionOf(options);
  const interval = options.duration('scan.topic-partition-discovery.interval');
  const given = {
    ...connection,
    topic: topicsOf(options),
    startFrom: upsert ? 'earliest' : startOf(options),
    stopAt: endOf(options),
    groupId: options.text('properties.group.id'),
    // Zero turns discovery off.
    discoverEvery: interval === 0 ? LONGEST_INTERVAL_MS : interval,
  };
  const settings = { ...options.checked(() => sourceSettings(given)), tlsFiles };
  return {
    changes: upsert ? 'upsert' : layout.value.format.changelog ? 'retract' : 'append',
    bounded: given.stopAt !== undefined,
    create: (indexes, unused) =>
      kafkaSource(
        settings,
        rowDecoder(
          layout,
          indexes.map((index) => table.columns[index]!),
          upsert,
          table,
          unused,
        ),
      ),
  };
}

function tableSink(options: TableOptions, layout: Layout, upsert: boolean): TableSink {
  checkMetadata(options.table, 'written', WRITABLE_METADATA);
  const topics = topicsOf(options);
  if (topics instanceof RegExp || topics.length !== 1)
    throw options.error("a table that is written needs a single 'topic'");
  options.choice('sink.delivery-guarantee', ['exactly-once', 'at-least-once', 'none']);
  const partitioner = options.choice('sink.partitioner', ['default', 'fixed', 'round-robin']);
  const { connection, tlsFiles } = connectionOf(options);
  const given = {
    ...connection,
    ...rowEncoding(layout, options.table),
    topic: topics[0],
    upsert,
    partitioner: partitioner === 'fixed' ? 'fixed' : 'default',
    compression: options.choice('properties.compression.type', ['none', 'gzip', 'snappy', 'lz4', 'zstd']),
    transactionTimeout: options.integer('properties.transaction.timeout.ms', 1),
  };
  const settings = { ...options.checked(() => sinkSettings(given as KafkaSinkOptions<unknown>)), tlsFiles };
  return {
    accepts: upsert ? 'upsert' : layout.value.format.changelog ? 'retract' : 'append',
    create: () => kafkaSink(settings),
  };
}

function keyFields(options: TableOptions): Column[] {
  if (options.has('key.format')) options.required('key.fields');
  const columns = physicalColumns(options.table);
  return options.list('key.fields').map((name) => {
    const column = columns.find((one) => one.name === name);
    if (column) return column;
    throw options.invalid(
      'key.fields',
      `must list physical columns, with ; between them: ${columns.map((one) => one.name).join(';')}`,
    );
  });
}

function connector(options: TableOptions, layout: Layout, upsert: boolean): TableConnector {
  return { source: () => tableSource(options, layout, upsert), sink: () => tableSink(options, layout, upsert) };
}

export function kafka(options: TableOptions): TableConnector {
  const valueOption = options.has('value.format') ? 'value.format' : 'format';
  options.required(valueOption);
  const own = ['key.fields', 'sink.partitioner', ...pointOptions('startup')];
  allowWithFormats(options, [valueOption, 'key.format'], [...own, ...SHARED_OPTIONS], {
    ...REFUSED_CLIENT_OPTIONS,
    format: "'value.format' is set too, so remove one",
  });
  const layout = layoutOf(options, valueOption, keyFields(options));
  if (options.table.primaryKey && !layout.value.format.changelog) {
    throw options.error(
      "a PRIMARY KEY needs a format of changes, such as 'debezium-json', or the connector 'upsert-kafka'",
    );
  }
  return connector(options, layout, false);
}

export function upsertKafka(options: TableOptions): TableConnector {
  const { primaryKey, columns } = options.table;
  const buffering = ['sink.buffer-flush.max-rows', 'sink.buffer-flush.interval'];
  allowWithFormats(options, ['value.format', 'key.format'], [...SHARED_OPTIONS, ...buffering], {
    ...REFUSED_CLIENT_OPTIONS,
    format: "set 'key.format' and 'value.format'",
    'key.fields': 'the PRIMARY KEY is the key',
    'scan.startup.mode': 'upsert-kafka always reads from the start, since it needs the last record of every key',
  });
  if (!primaryKey) throw options.error('upsert-kafka needs a PRIMARY KEY (...) NOT ENFORCED');
  const layout = layoutOf(
    options,
    'value.format',
    primaryKey.map((index) => columns[index]!),
  );
  if (layout.value.format.changelog)
    throw options.invalid('value.format', "holds changes, so use the connector 'kafka'");
  return connector(options, layout, true);
}
