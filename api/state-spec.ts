/** The `state` part of a StreamJob's spec. */
import { z } from 'zod';
import { quantity, size } from './fields.ts';
import { ROCKSDB_DEFAULTS as defaults, FIXED_ROCKSDB_OPTIONS, SIZED_WRITE_BUFFERS } from './rocksdb-options.ts';

const fixed = Object.fromEntries(
  Object.entries(FIXED_ROCKSDB_OPTIONS).map(([name, instead]) => [
    name,
    z
      .union([z.string(), z.number()])
      .meta({ 'x-kubernetes-int-or-string': true })
      .optional()
      .describe(`Not applied, and reported in the log: ${instead}.`),
  ]),
);

const rocksdb = z.strictObject({
  blockCache: size
    .optional()
    .describe("The size of RocksDB's block cache. Derived from the memory limit unless given."),
  writeBufferSize: size.optional().describe('The size of one memtable. Derived from the memory limit unless given.'),
  writeBufferCount: z
    .int32()
    .min(2)
    .optional()
    .describe(
      `How many memtables there can be before writes wait. Unless given ${defaults.writeBufferCount}, or ${SIZED_WRITE_BUFFERS} with writeBufferSize.`,
    ),
  totalWriteBufferSize: size.optional().describe('Flushes once all memtables together reach this size.'),
  threads: z.int32().min(1).default(defaults.threads).describe('Threads that flush and compact.'),
  maxOpenFiles: z
    .int32()
    .min(-1)
    .default(defaults.maxOpenFiles)
    .describe('How many files stay open. -1 sets no limit.'),
  bloomFilterBits: z
    .number()
    .min(0)
    .max(100)
    .default(defaults.bloomFilterBits)
    .describe('Bits of Bloom filter for each key. 0 turns it off.'),
  compression: z
    .enum(['none', 'snappy', 'lz4', 'zstd'])
    .default(defaults.compression)
    .describe('The codec for all levels.'),
  ...fixed,
});

export const stateSchema = z
  .strictObject({
    backend: z.enum(['rocksdb', 'hashmap']).default('rocksdb').describe('State on local disk, or all in memory.'),
    cache: size
      .optional()
      .describe("Each worker's cache of state entries. Derived from its memory limit unless given."),
    heap: size.optional().describe("Each worker's JavaScript heap. Derived from its memory limit unless given."),
    networkBuffers: size.optional().describe('The most that a worker has on its way to others. Derived unless given.'),
    volume: z
      .strictObject({
        size: quantity.describe('The size of each claim.'),
        storageClassName: z.string().optional().describe("The cluster's default class unless given."),
      })
      .optional()
      .describe('A claim for each pod, so that local state outlives the pod. Without it, pods use an emptyDir.'),
    dataFolders: z
      .array(z.string().regex(/^\//, 'must be an absolute path'))
      .min(1)
      .optional()
      .describe(
        'Folders to keep local state in instead of the volume, such as one on each disk. Workers take them in turn.',
      ),
    rocksdb: rocksdb.prefault({}).describe("RocksDB's options."),
  })
  .transform(({ cache, heap, networkBuffers, ...rest }) => ({
    ...rest,
    cacheBytes: cache,
    heapBytes: heap,
    networkBytes: networkBuffers,
  }));
