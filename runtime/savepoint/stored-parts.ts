/** Reads a savepoint or checkpoint without its job, in bounded memory. */
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ROCKSDB_DEFAULTS } from '../../api/rocksdb-options.ts';
import type { WorkerPart } from '../checkpoint/manifest.ts';
import { restoreTable } from '../checkpoint/state-restore.ts';
import type { StateDescriptor } from '../state/descriptors.ts';
import { statePrefix } from '../state/entry-key.ts';
import { gradually } from '../state/gradually.ts';
import { groupsOfWorker, type KeyGroupRange } from '../state/key-groups.ts';
import type { RocksOptions, StoredEntry } from '../state/rocks-store.ts';
import type { StateTable } from '../state/state-table.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { haveOneKey, runsOf } from './runs.ts';
import type { Savepoint } from './savepoint.ts';
import { scratchFiles } from './scratch-files.ts';

const MIB = 2 ** 20;
export const SCRATCH_ROCKS: RocksOptions = {
  ...ROCKSDB_DEFAULTS,
  threads: 1,
  blockCacheBytes: 4 * MIB,
  memtableBytes: 24 * MIB,
};

export interface MergedPart {
  part: WorkerPart;
  range: KeyGroupRange;
  /** All its entries are in its RocksDB, in key order. */
  table: StateTable;
}

/** Merges bases and segments in `folder`. It may leave out all but `stateIds`. The caller closes the table's store. */
export async function mergeTable(
  store: ObjectStore,
  wanted: { parts: readonly WorkerPart[]; range: KeyGroupRange; stateIds: readonly number[] },
  folder: string,
): Promise<StateTable> {
  const { parts, range, stateIds } = wanted;
  // Removing the other states from a base would cost more than it saves.
  const kept = new Set([...stateIds, ...parts.flatMap((part) => part.bases.flatMap((base) => base.stateIds))]);
  await mkdir(folder, { recursive: true });
  const { table } = await restoreTable(parts, scratchFiles(store, folder), {
    cacheBytes: 8 * MIB,
    rocks: SCRATCH_ROCKS,
    backend: 'rocksdb',
    range,
    stateIds: kept,
  });
  await gradually(table.cache.drain());
  return table;
}

/** One worker at a time. */
export async function* mergedParts(
  { store, checkpoint, onProgress }: Savepoint,
  stateIds: readonly number[],
  scratch: string,
): AsyncGenerator<MergedPart> {
  const { parts, keyGroups } = checkpoint;
  const folder = join(scratch, 'merged');
  for (const [worker, part] of parts.entries()) {
    const range = groupsOfWorker(worker, keyGroups, parts.length);
    onProgress?.(range.from / keyGroups);
    const table = await mergeTable(store, { parts: [part], range, stateIds }, folder);
    try {
      yield { part, range, table };
    } finally {
      table.store!.close();
      await rm(folder, { recursive: true, force: true });
    }
  }
}

/** The entries of these states, in runs that keep each key's together. Each must be read before the next is asked for. */
export async function* storedEntries(
  savepoint: Savepoint,
  states: readonly StateDescriptor[],
  scratch: string,
): AsyncGenerator<[StateDescriptor, Iterable<StoredEntry>]> {
  if (states.length === 0) return;
  const ids = states.map(({ id }) => id);
  for await (const { table, range } of mergedParts(savepoint, ids, scratch)) {
    for (let group = range.from; group < range.to; group++) {
      for (const state of states) {
        const entries = table.store!.scan(statePrefix(group, state.id), statePrefix(group, state.id + 1), false);
        for await (const run of runsOf(entries, haveOneKey)) yield [state, run];
      }
      savepoint.onProgress?.((group + 1) / savepoint.checkpoint.keyGroups);
    }
  }
}
