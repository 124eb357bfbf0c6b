import { rm } from 'node:fs/promises';
import { RocksDatabase } from '@harperfast/rocksdb-js';
import type { RocksDbSettings } from '../../api/rocksdb-options.ts';

export interface RocksOptions extends RocksDbSettings {
  blockCacheBytes: number;
  memtableBytes: number;
}

const FIGURES = {
  sst_files_bytes: 'total-sst-files-size',
  memtable_bytes: 'size-all-mem-tables',
  block_cache_bytes: 'block-cache-usage',
  pending_compaction_bytes: 'estimate-pending-compaction-bytes',
  running_compactions: 'num-running-compactions',
  estimated_keys: 'estimate-num-keys',
  write_stopped: 'is-write-stopped',
};

/** Otherwise each flush and compaction adds kilobytes to the LOG file on the volume. */
const WARNINGS_ONLY = 2;

export interface StoredEntry {
  key: Buffer;
  value: Buffer;
}

/** The binding releases an iterator that is left early. One that runs out pins its memtables until it is collected. */
function* releasing(entries: IterableIterator<StoredEntry>): Generator<StoredEntry> {
  yield* entries;
  entries.return!();
}

/** RocksDB as the table needs it: bytes to bytes, one writer, and no write-ahead log, since checkpoints are the log. */
export class RocksStore {
  private readonly db: RocksDatabase;
  private readonly directory: string;

  constructor(directory: string, options: RocksOptions) {
    this.directory = directory;
    RocksDatabase.config({ blockCacheSize: options.blockCacheBytes });
    this.db = RocksDatabase.open(directory, {
      disableWAL: true,
      infoLogLevel: WARNINGS_ONLY,
      encoding: 'binary',
      keyEncoding: 'binary',
      writeBufferSize: Math.floor(options.memtableBytes / options.writeBufferCount),
      maxWriteBufferNumber: options.writeBufferCount,
      maxWriteBufferSizeToMaintain: 0,
      dbWriteBufferSize: options.totalWriteBufferSize,
      parallelismThreads: options.threads,
      maxOpenFiles: options.maxOpenFiles,
      bloomFilterBitsPerKey: options.bloomFilterBits,
      compression: options.compression,
    });
  }

  /** The result is valid until the next read. */
  get(key: Buffer): Buffer | undefined {
    const shared = this.db.getBinaryFastSync(key) as (Buffer & { end?: number }) | undefined;
    return shared?.subarray(0, shared.end);
  }

  getMany(keys: Buffer[]): (Buffer | undefined)[] {
    return this.db.getManyBinarySync(keys);
  }

  put(key: Buffer, value: Buffer): void {
    this.db.putSync(key, value);
  }

  remove(key: Buffer): void {
    this.db.removeSync(key);
  }

  /** The entries from `start` up to, but without, `end`, in key order and as they were when the scan began. */
  scan(start: Buffer, end: Buffer, fillCache: boolean): Iterable<StoredEntry> {
    return releasing(this.db.getRange({ start, end, fillCache })[Symbol.iterator]() as IterableIterator<StoredEntry>);
  }

  /** RocksDB's own properties, by the names of their metrics. */
  figures(): Record<string, number> {
    return Object.fromEntries(
      Object.entries(FIGURES).map(([name, property]) => [name, this.db.getDBIntProperty(`rocksdb.${property}`) ?? 0]),
    );
  }

  /** Hard-links a consistent copy into a folder that does not exist yet. Writes may go on meanwhile. */
  snapshot(directory: string): Promise<void> {
    return this.db.createCheckpoint(directory);
  }

  /** Rewrites the files without what has been deleted. */
  compact(): Promise<void> {
    return this.db.compact({ bottommost: true });
  }

  /** Closes it and deletes its folder. */
  async destroy(): Promise<void> {
    this.close();
    await rm(this.directory, { recursive: true, force: true });
  }

  close(): void {
    this.db.close();
  }
}
