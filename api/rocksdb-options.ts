/** RocksDB options that users of Flink set and that the binding does not expose, each with what holds instead. */
export const FIXED_ROCKSDB_OPTIONS = {
  blockSize: 'blocks are 4 KiB',
  writeBuffersToMerge: 'each memtable is flushed by itself',
  compactionStyle: 'compaction is levelled',
  targetFileSize: "files have RocksDB's default size",
  compressionPerLevel: 'one codec serves all levels, set by compression',
  highPriorityPoolRatio: 'the block cache has no priority pool',
} as const;

/** Sizes are bytes. */
export interface RocksDbSettings extends Partial<Record<keyof typeof FIXED_ROCKSDB_OPTIONS, string | number>> {
  blockCache?: number;
  writeBufferSize?: number;
  writeBufferCount: number;
  totalWriteBufferSize?: number;
  threads: number;
  maxOpenFiles: number;
  bloomFilterBits: number;
  compression: 'none' | 'snappy' | 'lz4' | 'zstd';
}

export const ROCKSDB_DEFAULTS = {
  writeBufferCount: 2,
  threads: 2,
  maxOpenFiles: -1,
  bloomFilterBits: 10,
  compression: 'lz4',
} as const satisfies RocksDbSettings;

/** How many memtables there are of a size that is set by hand. */
export const SIZED_WRITE_BUFFERS = 3;

/** A notice for each option that is set and cannot be applied. */
export function unappliedOptions(settings: RocksDbSettings): string[] {
  return Object.entries(FIXED_ROCKSDB_OPTIONS)
    .filter(([name]) => settings[name as keyof RocksDbSettings] !== undefined)
    .map(
      ([name, instead]) =>
        `spec.state.rocksdb.${name} is not applied, since RocksDB's binding cannot set it: ${instead}`,
    );
}
