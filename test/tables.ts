// Tables from their DDL, and the calls that the runtime would make to their sources and sinks.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseScript } from '../runtime/sql/syntax/script-syntax.ts';
import { connectTable } from '../runtime/sql/tables/index.ts';
import { openStore } from '../runtime/storage/open-store.ts';
import { folderWith } from './folder-with.ts';

/** Each option is on a line of its own, from line 2 on. */
export function table(columnList: string, options: Record<string, string>, timeZone = 'UTC') {
  const [{ columns, primaryKey }] = parseScript(`CREATE TABLE t (${columnList}) WITH ('a' = 'b')`, () => undefined);
  const names = columns.map(({ name }) => name.text);
  const entries = Object.entries(options).map(([key, value], at) => [
    key,
    { value, position: { line: at + 2, column: 3 } },
  ]);
  const connector = connectTable({
    name: 't',
    position: { line: 1, column: 1 },
    columns: columns.map((column, index) => ({ ...column, name: names[index] })),
    primaryKey: primaryKey?.map(({ text }) => names.indexOf(text)),
    options: new Map(entries),
    timeZone,
  });
  return { ...connector, everyColumn: () => connector.source().create([...names.keys()]) };
}

export function contextFor(t, overrides = {}) {
  return {
    ...{
      uid: 'step',
      jobName: 'test/job',
      jobId: crypto.randomUUID(),
      workerIndex: 0,
      parallelism: 1,
      epoch: 1,
      slots: 3,
    },
    ...{
      checkpointIntervalMs: 100,
      checkpointTimeoutMs: 60_000,
      scratch: folderWith(t),
      log: { info() {}, warn() {} },
    },
    openStore: (url) => openStore({ url, endpoint: process.env.AWS_ENDPOINT_URL }),
    ...overrides,
  };
}

/** Reads until the input ends, or `limit` records have come. `changes` pairs each record with its kind. */
export async function readAll(t, source, { limit = Number.POSITIVE_INFINITY, ...overrides } = {}) {
  const reader = await source.open(contextFor(t, overrides));
  const result = { records: [], changes: [], positions: new Map(overrides.restored) };
  try {
    while (result.records.length < limit) {
      t.signal.throwIfAborted();
      const batches = await reader.read(new Set());
      if (!batches) break;
      for (const { records, kinds, split, position } of batches) {
        result.records.push(...records);
        result.changes.push(...records.map((record, index) => [kinds?.[index] ?? '+I', record]));
        if (position === null) result.positions.delete(split);
        else result.positions.set(split, position);
      }
    }
  } finally {
    await reader.close?.();
  }
  return result;
}

export const inserts = (records) => records.map((record) => ['+I', record]);

/** Commits pairs of a kind and a record in one transaction. */
export async function writeAll(t, sink, changes) {
  const context = contextFor(t);
  await sink.recover?.({ ...context, pending: [], abandoned: [] });
  const writer = await sink.open(context);
  try {
    for (const [kind, record] of changes) writer.write(record, Number.NaN, kind);
    const prepared = await writer.prepare();
    if (prepared) await writer.commit(prepared.transaction);
  } finally {
    await writer.close?.();
  }
}

export function textIn(folder: string): string {
  return readdirSync(folder)
    .sort()
    .map((name) => readFileSync(join(folder, name), 'utf8'))
    .join('');
}
