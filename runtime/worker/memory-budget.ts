import { totalmem } from 'node:os';
import type { PodAssignment, StateSettings } from '../../api/revision.ts';

const MIB = 2 ** 20;
/** A Node.js process with the runtime loaded, before it has any data. The supervisor is one too. */
const PROCESS_BYTES = 64 * MIB;
/** The child that exports a savepoint, in pod 0. Without room for it, the kernel would kill a worker. */
const EXPORT_BYTES = 192 * MIB;
/** What the shares are taken from when a worker has no limit at all, as under `weir run`. */
const UNLIMITED_WORKER_BYTES = 2048 * MIB;
const LEAST_TO_SHARE = 64 * MIB;

/** They leave a tenth for the allocator's waste and for transfers. */
const SHARES = {
  // The cache already holds what is hot, so memory does more in memtables, whose size decides the cost of compaction.
  rocksdb: { heap: 0.28, young: 0.075, cache: 0.26, blockCache: 0.05, memtables: 0.2, network: 0.03 },
  // The cache is the state, and the rest of RocksDB's shares is room for its garbage.
  hashmap: { heap: 0.28, young: 0.075, cache: 0.35, blockCache: 0.01, memtables: 0.01, network: 0.03 },
} as const;
type Part = keyof typeof SHARES.rocksdb;

/** Sizes that are set by hand squeeze the others, but no further than to this share of their usual size. */
const TIGHTEST_SQUEEZE = 0.2;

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

export interface WorkerMemory {
  bytes: number;
  /** Whether using more would get the worker killed. */
  isLimit: boolean;
}

export function workerMemory(assignment: PodAssignment, container: number = process.constrainedMemory()): WorkerMemory {
  const workers = assignment.workers.length;
  const reserved = PROCESS_BYTES + (assignment.podIndex === 0 ? EXPORT_BYTES : 0);
  if (assignment.workerMemoryBytes !== undefined) return { bytes: assignment.workerMemoryBytes, isLimit: true };
  if (container > 0 && container < totalmem()) return { bytes: (container - reserved) / workers, isLimit: true };
  return { bytes: Math.min(totalmem() / 2 / workers, UNLIMITED_WORKER_BYTES), isLimit: false };
}

export function splitMemory(memory: WorkerMemory, state: StateSettings): MemoryBudget {
  const { blockCache, writeBufferSize, writeBufferCount } = state.rocksdb;
  const free = Math.max(memory.bytes - PROCESS_BYTES, LEAST_TO_SHARE);
  const shares = SHARES[state.backend];
  const given: Partial<Record<Part, number>> = {
    heap: state.heapBytes,
    network: state.networkBytes,
    ...(state.backend === 'rocksdb' && {
      cache: state.cacheBytes,
      blockCache,
      memtables: writeBufferSize && writeBufferSize * writeBufferCount,
    }),
  };
  const sum = (of: (part: Part) => number): number =>
    (Object.keys(shares) as Part[]).reduce((total, part) => total + of(part), 0);
  const excess = sum((part) => (given[part] ?? free * shares[part]) - free * shares[part]);
  const derived = sum((part) => (given[part] === undefined ? free * shares[part] : 0));
  const squeeze = memory.isLimit ? Math.min(1 - excess / derived, 1) : 1;
  if (squeeze < TIGHTEST_SQUEEZE) {
    throw new RangeError(
      `the sizes under spec.state come to ${Math.round(sum((part) => given[part] ?? 0) / MIB)} MiB, too much for a worker ` +
        `with ${Math.round(memory.bytes / MIB)} MiB: lower them, or raise spec.resources.limits.memory`,
    );
  }
  const size = (part: Part, most = Number.POSITIVE_INFINITY): number =>
    given[part] ?? Math.floor(Math.min(free * shares[part] * squeeze, most));
  return {
    heapBytes: size('heap'),
    youngBytes: size('young', 48 * MIB) / 3,
    cacheBytes: size('cache'),
    blockCacheBytes: size('blockCache'),
    memtableBytes: size('memtables', 256 * MIB),
    networkBytes: size('network', 64 * MIB),
    timersInMemory: Math.min(Math.floor(size('heap') / 512), 2 ** 21),
  };
}
