import { basename } from 'node:path';
import { files } from '../../connectors/files/index.ts';
import { mapDecoded } from '../../formats/changes.ts';
import type { Format } from '../../formats/format.ts';
import type { TableConnector } from '../table.ts';
import type { Row } from '../types.ts';
import { BIGINT, checkMetadata, metadataReaders, physicalColumns, type ReadableMetadata, STRING } from './columns.ts';
import { allowWithFormats, tableFormat } from './formats/index.ts';
import type { TableOptions } from './options.ts';

type File = { path: string; size: number };

/** These decide only how many files there are, and when. Here each checkpoint closes its files. */
const TUNING = [
  'sink.rolling-policy.file-size',
  'sink.rolling-policy.rollover-interval',
  'sink.rolling-policy.inactivity-interval',
  'sink.rolling-policy.check-interval',
  'sink.shuffle-by-partition.enable',
  'auto-compaction',
  'compaction.file-size',
  'source.report-statistics',
];

const NO_PARTITIONS = 'tables are not partitioned. Remove it, and keep the partition columns in the rows';
const REFUSED = {
  'source.path.regex-pattern': 'give the files a folder of their own',
  'partition.default-name': NO_PARTITIONS,
  'partition.time-extractor.timestamp-pattern': NO_PARTITIONS,
  'sink.partition-commit.trigger': NO_PARTITIONS,
  'sink.partition-commit.delay': NO_PARTITIONS,
  'sink.partition-commit.policy.kind': NO_PARTITIONS,
};

const FILE_METADATA: ReadableMetadata<File> = {
  'file.path': { type: STRING, read: ({ path }) => path.replace(/^s3:\/\/[^/]+/, '') },
  'file.name': { type: STRING, read: ({ path }) => basename(path) },
  'file.size': { type: BIGINT, read: ({ size }) => size },
};

function withFileMetadata(format: Format<Row>, fill: (row: Row, file: File) => Row): Format<Row> {
  const forFile = (file: File): Format<Row> => ({
    ...format,
    decodeLines: undefined,
    decode: (bytes) => mapDecoded(format.decode(bytes), (row) => fill(row, file)),
    decodeText: (text) => mapDecoded(format.decodeText!(text), (row) => fill(row, file)),
  });
  return { ...format, forFile };
}

export function filesystem(options: TableOptions): TableConnector {
  const { table } = options;
  if (options.required('format') === 'avro-confluent')
    throw options.invalid('format', "is for Kafka messages: use 'json' or 'csv'");
  allowWithFormats(options, ['format'], ['path', 'source.monitor-interval', ...TUNING], REFUSED);
  // Hadoop's spellings of the same places.
  const path = options
    .required('path')
    .replace(/^s3[anp]:/, 's3:')
    .replace(/^file:\/(?!\/)/, 'file:///');
  if (/^(?!s3:|file:)[a-z][\w+.-]*:\/\//i.test(path)) throw options.invalid('path', 'must be local, file:// or s3://');
  const fields = physicalColumns(table);
  const format = tableFormat(options, 'format', fields);
  const changes = format.changelog ? 'retract' : 'append';
  const follow = options.duration('source.monitor-interval') !== undefined;
  return {
    source() {
      checkMetadata(table, 'read', FILE_METADATA);
      return {
        changes,
        bounded: !follow,
        create(indexes, unused) {
          const columns = indexes.map((index) => table.columns[index]!);
          const wanted = columns.map((column) => (column.metadata ? undefined : column));
          const lines = format.create(fields, wanted, unused);
          const fill = metadataReaders(columns, FILE_METADATA, table);
          return files.source({
            path,
            follow,
            format: wanted.includes(undefined) ? withFileMetadata(lines, fill) : lines,
          });
        },
      };
    },
    sink() {
      checkMetadata(table, 'written');
      return { accepts: changes, create: () => files.sink({ path, format: format.create(fields, []) }) };
    },
  };
}
