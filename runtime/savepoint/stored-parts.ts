/** Reads a savepoint or checkpoint without its job, in bounded memory. */
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ROCKSDB_DEFAULTS } from '../../api/rocksdb-options.ts';
import type { WorkerPart } from '../checkpoint/manifest.ts';
import { restoreTable } from '../checkpoint/state-restore.ts';
import { gradually } from '../state/gradually.ts';
import { groupsOfWorker, type KeyGroupRange } from '../state/key-groups.ts';
import type { StateTable } from '../state/state-table.ts';
import type { Savepoint } from './savepoint.ts';
import { scratchFiles } from './scratch-files.ts';

const MIB = 2 ** 20;
const SIZES = {
  cacheBytes: 8 * MIB,
  rocks: { ...ROCKSDB_DEFAULTS, threads: 1, blockCacheBytes: 4 * MIB, memtableBytes: 24 * MIB },
};

export interface MergedPart {
  part: WorkerPart;
  range: KeyGroupRange;
  /** All its entries are in its RocksDB, in key order. */
  table: StateTable;
}

/** Merges each worker's bases and segments on local disk, one worker at a time. It may leave out all but `stateIds`. */
export async function* mergedParts(
  { store, checkpoint }: Savepoint,
  stateIds: readonly number[],
  scratch: string,
): AsyncGenerator<MergedPart> {
  const { parts, keyGroups } = checkpoint;
  const folder = join(scratch, 'merged');
  for (const [worker, part] of parts.entries()) {
    const range = groupsOfWorker(worker, keyGroups, parts.length);
    // Removing the other states from a base would cost more than it saves.
    const kept = new Set([...stateIds, ...part.bases.flatMap((base) => base.stateIds)]);
    await mkdir(folder, { recursive: true });
    const { table } = await restoreTable([part], scratchFiles(store, folder), {
      ...SIZES,
      backend: 'rocksdb',
      range,
      stateIds: kept,
    });
    try {
      await gradually(table.cache.drain());
      yield { part, range, table };
    } finally {
      table.store!.close();
      await rm(folder, { recursive: true, force: true });
    }
  }
}
