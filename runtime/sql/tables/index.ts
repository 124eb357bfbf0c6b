import type { TableConnector, TableDefinition } from '../table.ts';
import { filesystem } from './filesystem.ts';
import { TableOptions } from './options.ts';

const CONNECTORS: Record<string, (options: TableOptions) => TableConnector> = { filesystem };

/** Throws a `SqlError` for an unknown connector, format or option. */
export function connectTable(definition: TableDefinition): TableConnector {
  const options = new TableOptions(definition);
  if (options.required('connector').endsWith('-cdc')) {
    throw options.invalid(
      'connector',
      "cannot read a database's log: run Debezium, and use 'kafka' with the format 'debezium-json'",
    );
  }
  return CONNECTORS[options.choice('connector', Object.keys(CONNECTORS))!]!(options);
}
