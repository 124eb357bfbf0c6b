import type { TableConnector, TableDefinition } from '../table.ts';
import { datagen } from './datagen.ts';
import { filesystem } from './filesystem.ts';
import { jdbc } from './jdbc.ts';
import { kafka, upsertKafka } from './kafka.ts';
import { TableOptions } from './options.ts';
import { blackhole, print } from './print.ts';

const CONNECTORS: Record<string, (options: TableOptions) => TableConnector> = {
  kafka,
  'upsert-kafka': upsertKafka,
  filesystem,
  jdbc,
  datagen,
  print,
  blackhole,
};

/** Throws a `SqlError` for an unknown connector, format or option. */
export function connectTable(definition: TableDefinition): TableConnector {
  const options = new TableOptions(definition);
  if (options.required('connector').endsWith('-cdc')) {
    throw options.invalid(
      'connector',
      "cannot read a database's log: run Debezium, and use 'kafka' with the format 'debezium-json'",
    );
  }
  const connector = CONNECTORS[options.choice('connector', Object.keys(CONNECTORS))!]!(options);
  const idleTimeoutMs = options.duration('scan.watermark.idle-timeout');
  return { ...connector, source: () => ({ ...connector.source(), idleTimeoutMs }) };
}
