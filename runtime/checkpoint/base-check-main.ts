/** A thread that has RocksDB verify a snapshot's manifest and new files. It throws a `LocalDamageError` for damage. */
import { linkSync, mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { workerData } from 'node:worker_threads';
import { RocksDatabase } from '@harperfast/rocksdb-js';
import { LocalDamageError } from '../storage/local-damage.ts';
import { type Table, tablesIn, withoutTables } from './rocks-manifest.ts';

export interface BaseCheck {
  folder: string;
  /** The files that an earlier base has verified. */
  known: string[];
}

/** With a limit, RocksDB does not load every table's index as it opens. */
const FEW_OPEN_FILES = 20;

/** Fails unless the snapshot has exactly these tables, since a manifest whose end is unreadable opens with fewer. */
function read<T>(folder: string, names: string[], reading: (db: RocksDatabase) => T): T {
  const bytes = names.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  const options = { readOnly: true, keyEncoding: 'binary', noBlockCache: true, maxOpenFiles: FEW_OPEN_FILES } as const;
  let db: RocksDatabase | undefined;
  try {
    db = RocksDatabase.open(folder, options);
    if (db.getDBIntProperty('rocksdb.live-sst-files-size') !== bytes)
      throw new Error('its tables are not those of its manifest');
    return reading(db);
  } catch (cause) {
    throw /Too many open files/.test(String(cause)) ? cause : new LocalDamageError(folder, { cause });
  } finally {
    db?.close();
  }
}

const { folder, known } = workerData as BaseCheck;
const files = readdirSync(folder);
const tables = read(
  folder,
  files.filter((name) => name.endsWith('.sst')),
  tablesIn,
);
const manifestName = readFileSync(join(folder, 'CURRENT'), 'utf8').trim();
const manifest = readFileSync(join(folder, manifestName));

// The binding has no call that verifies a table, but a scan checks each block and blob that it passes. So the snapshot is
// narrowed to new tables that share no key, as the older of two values would not be read.
const unverified = tables.filter(({ name }) => !known.includes(name));
const runOf = ({ level, name }: Table): number | string => (level === 0 ? name : level);
for (const run of Map.groupBy(unverified, runOf).values()) {
  // In a folder of its own, since the binding may hand a database that was just closed to the next who opens its path.
  const narrowed = mkdtempSync(join(folder, 'narrowed-'));
  const names = run.map(({ name }) => name);
  for (const name of [...names, ...files.filter((file) => /^CURRENT|^OPTIONS|\.blob$/.test(file))])
    linkSync(join(folder, name), join(narrowed, name));
  writeFileSync(
    join(narrowed, manifestName),
    withoutTables(
      manifest,
      tables.filter((table) => !run.includes(table)),
    ),
  );
  read(narrowed, names, (db) => {
    // `getKeysCount` would be quicker, but it stops at damage in silence.
    for (const _ of db.getKeys());
  });
}
