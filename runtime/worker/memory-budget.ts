import { totalmem } from 'node:os';
import type { PodAssignment, StateSettings } from '../../api/revision.ts';

const MIB = 2 ** 20;
/** A Node.js process with the runtime loaded, before it has any data. The supervisor is one too. */
const PROCESS_BYTES = 64 * MIB;
/** For a worker with no limit at all, as under `weir run`. */
const UNLIMITED_WORKER_BYTES = 2048 * MIB;
const LEAST_TO_SHARE = 64 * MIB;

/** How one worker's memory is split. The shares leave a tenth for the allocator's waste and for transfers. */
export interface MemoryBudget {
  heapBytes: number;
  /** One of the three spaces of the young generation. */
  youngBytes: number;
  cacheBytes: number;
  blockCacheBytes: number;
  memtableBytes: number;
  networkBytes: number;
  timersInMemory: number;
}

export function workerMemory(assignment: PodAssignment): number {
  const workers = assignment.workers.length;
  const limit = process.constrainedMemory();
  const isLimited = limit > 0 && limit < totalmem();
  const share = isLimited
    ? (limit - PROCESS_BYTES) / workers
    : Math.min(totalmem() / 2 / workers, UNLIMITED_WORKER_BYTES);
  return assignment.workerMemoryBytes ?? share;
}

export function splitMemory(workerBytes: number, state: StateSettings): MemoryBudget {
  const free = Math.max(workerBytes - PROCESS_BYTES, LEAST_TO_SHARE);
  const share = (fraction: number, most = Number.POSITIVE_INFINITY): number =>
    Math.floor(Math.min(free * fraction, most));
  const heapBytes = share(0.28);
  return {
    heapBytes,
    youngBytes: share(0.025, 16 * MIB),
    // Without RocksDB the cache is the state, and has RocksDB's shares too, less room for garbage.
    cacheBytes: state.backend === 'hashmap' ? share(0.35) : (state.cacheBytes ?? share(0.26)),
    blockCacheBytes: share(0.12),
    memtableBytes: share(0.13, 192 * MIB),
    networkBytes: share(0.03, 64 * MIB),
    timersInMemory: Math.min(Math.floor(heapBytes / 2048), 2 ** 19),
  };
}
