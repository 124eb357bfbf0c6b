import type { Sink, Source } from '../../sdk/connector.ts';
import type { PostgresSettings } from './options.ts';
import type { Parameter } from './parameter.ts';
import type { RowSearch, ScanPosition, Selection } from './reading.ts';
import type { PostgresTransaction, Writing } from './writing.ts';

// The modules that talk to PostgreSQL are imported on first use.

export function postgresSource<T>(settings: PostgresSettings, selection: Selection<T>): Source<T, ScanPosition> {
  return {
    kind: 'postgres',
    bounded: true,
    check: async () => (await import('./reading.ts')).checkScan(settings, selection),
    open: async (context) => (await import('./reading.ts')).openScan(settings, selection, context),
  };
}

export function postgresSink<T>(settings: PostgresSettings, writing: Writing<T>): Sink<T, PostgresTransaction> {
  return {
    kind: 'postgres',
    check: async () => (await import('./writing.ts')).checkSink(settings, writing),
    recover: async (recovery) => (await import('./writing.ts')).recover(settings, writing, recovery),
    open: async (context) => new (await import('./writing.ts')).PostgresWriter(settings, writing, context),
  };
}

export function postgresSearch<T>(
  settings: PostgresSettings,
  key: readonly string[],
  selection: Selection<T>,
): { find(values: Parameter[]): Promise<T[]>; close(): Promise<void> } {
  let search: Promise<RowSearch<T>> | undefined;
  return {
    async find(values) {
      search ??= import('./reading.ts').then((module) => new module.RowSearch(settings, key, selection));
      return (await search).find(values);
    },
    async close() {
      const open = search;
      search = undefined;
      await (await open)?.close();
    },
  };
}
