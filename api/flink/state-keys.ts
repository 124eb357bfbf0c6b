/** Keys of the state backend and of RocksDB. */
import { FIXED_ROCKSDB_OPTIONS, ROCKSDB_DEFAULTS } from '../rocksdb-options.ts';
import { direct, flag, type Given, list, type Mapping, NoEffect, number, oneOf, type Reader } from './mapping.ts';

const ROCKSDB = 'state.backend.rocksdb';
const USE_BLOOM = `${ROCKSDB}.use-bloom-filter`;
const BLOOM_BITS = `${ROCKSDB}.bloom-filter.bits-per-key`;
const PER_LEVEL = `${ROCKSDB}.compression.per.level`;

const backendNamed = oneOf(
  { rocksdb: 'rocksdb', hashmap: 'hashmap' },
  { forst: 'rocksdb', filesystem: 'hashmap', jobmanager: 'hashmap' },
);
const codecNamed = oneOf({
  NO_COMPRESSION: 'none',
  SNAPPY_COMPRESSION: 'snappy',
  LZ4_COMPRESSION: 'lz4',
  ZSTD_COMPRESSION: 'zstd',
});

/** Also takes the class name of one of Flink's factories. */
function backend(text: string): string {
  return backendNamed(/(RocksDB|ForSt|HashMap)StateBackendFactory$/.exec(text)?.[1] ?? text);
}

function bloomBits(given: Given): number {
  if (!flag(given.text(USE_BLOOM) ?? 'true')) return 0;
  const bits = given.text(BLOOM_BITS);
  return bits === undefined
    ? Number(given.field('state.rocksdb.bloomFilterBits')) || ROCKSDB_DEFAULTS.bloomFilterBits
    : number(bits);
}

function codecs(text: string): string[] {
  return [...new Set(list(text, /[;,]/))];
}

function oneCodec(text: string): string | NoEffect {
  const [codec, ...others] = codecs(text);
  return codec && others.length === 0 ? codecNamed(codec) : new NoEffect(FIXED_ROCKSDB_OPTIONS.compressionPerLevel);
}

function unapplied(key: string, option: keyof typeof FIXED_ROCKSDB_OPTIONS, reader: Reader = String): Mapping {
  return direct(key, `state.rocksdb.${option}`, reader, {
    note: `Reported as not applied: ${FIXED_ROCKSDB_OPTIONS[option]}.`,
    caution: () => `is not applied: ${FIXED_ROCKSDB_OPTIONS[option]}`,
  });
}

export const STATE_KEYS: Mapping[] = [
  direct('state.backend.type', 'state.backend', backend, {
    note: '`filesystem` and `jobmanager` are `hashmap`, and `forst` is `rocksdb`.',
    caution: (chosen) =>
      chosen === 'hashmap' ? "keeps all state in the workers' memory, where it must fit" : undefined,
  }),
  direct(`${ROCKSDB}.localdir`, 'state.dataFolders', (text) => list(text.replaceAll('file://', ''), /[,;:]/), {
    caution: () => "moves local state off the job's volume, to folders that must be writable wherever it runs",
  }),
  direct(`${ROCKSDB}.block.cache-size`, 'state.rocksdb.blockCache'),
  direct(`${ROCKSDB}.writebuffer.size`, 'state.rocksdb.writeBufferSize'),
  direct(`${ROCKSDB}.writebuffer.count`, 'state.rocksdb.writeBufferCount', number),
  direct(`${ROCKSDB}.thread.num`, 'state.rocksdb.threads', number),
  direct(`${ROCKSDB}.files.open`, 'state.rocksdb.maxOpenFiles', number),
  { keys: [USE_BLOOM, BLOOM_BITS], field: 'state.rocksdb.bloomFilterBits', read: bloomBits },
  direct(PER_LEVEL, 'state.rocksdb.compression', oneCodec, { note: 'If all levels have the same codec.' }),
  unapplied(PER_LEVEL, 'compressionPerLevel', (text) => (codecs(text).length > 1 ? text : new NoEffect('it is empty'))),
  unapplied(`${ROCKSDB}.block.blocksize`, 'blockSize'),
  unapplied(`${ROCKSDB}.writebuffer.number-to-merge`, 'writeBuffersToMerge'),
  unapplied(`${ROCKSDB}.compaction.style`, 'compactionStyle'),
  unapplied(`${ROCKSDB}.compaction.level.target-file-size-base`, 'targetFileSize'),
  unapplied(`${ROCKSDB}.memory.high-prio-pool-ratio`, 'highPriorityPoolRatio'),
];
