import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { unappliedOptions } from '../../api/rocksdb-options.ts';
import { stateSchema } from '../../api/state-spec.ts';
import { folderWith } from '../../test/folder-with.ts';
import { RocksStore } from '../state/rocks-store.ts';
import { splitMemory, workerMemory } from './memory-budget.ts';

const MIB = 2 ** 20;
const split = (mebibytes, spec, isLimit = true) =>
  splitMemory({ bytes: mebibytes * MIB, isLimit }, stateSchema.parse(spec));
const total = (budget) =>
  budget.heapBytes +
  3 * budget.youngBytes +
  budget.cacheBytes +
  budget.blockCacheBytes +
  budget.memtableBytes +
  budget.networkBytes;

test('the parts fit the limit, also when some are set by hand', () => {
  for (const spec of [
    {},
    { backend: 'hashmap' },
    { cache: '256Mi' },
    { heap: '200Mi', rocksdb: { blockCache: '64Mi' } },
  ]) {
    assert.ok(total(split(512, spec)) <= 448 * MIB * 0.9, JSON.stringify(spec));
  }
  assert.equal(split(512, { cache: '256Mi' }).cacheBytes, 256 * MIB);
});

test('workers share their pod, and those of pod 0 leave room for an export', () => {
  const share = (podIndex) => workerMemory({ podIndex, workers: [0, 1] }, 1024 * MIB).bytes / MIB;
  assert.deepEqual([share(0), share(1)], [384, 480]);
});

test('sizes that cannot fit a limit are refused, and without a limit they are granted', () => {
  assert.throws(() => split(512, { cache: '1Gi' }), /come to 1024 MiB, too much for a worker with 512 MiB/);
  assert.equal(split(512, { cache: '1Gi' }, false).heapBytes, split(512, {}).heapBytes);
});

test("RocksDB's options reach it, and those that cannot are named", (t) => {
  const rocksdb = {
    writeBufferSize: '8Mi',
    writeBufferCount: 4,
    totalWriteBufferSize: '24Mi',
    threads: 4,
    maxOpenFiles: 500,
    bloomFilterBits: 12,
    compression: 'zstd',
    blockSize: '32kb',
  };
  const settings = stateSchema.parse({ rocksdb }).rocksdb;
  const folder = join(folderWith(t), 'db');
  new RocksStore(folder, { ...settings, ...split(1024, { rocksdb }) }).close();
  const applied = readFileSync(join(folder, globSync('OPTIONS-*', { cwd: folder }).sort().at(-1)), 'utf8').split(/\s+/);
  const expected = [
    `write_buffer_size=${8 * MIB}`,
    'max_write_buffer_number=4',
    `db_write_buffer_size=${24 * MIB}`,
    'max_background_jobs=4',
    'max_open_files=500',
    'compression=kZSTD',
    'block_size=4096',
    'compaction_style=kCompactionStyleLevel',
  ];
  assert.deepEqual(
    expected.filter((option) => !applied.includes(option)),
    [],
  );
  assert.ok(applied.some((option) => /^filter_policy=.*bloomfilter:12/i.test(option)));
  assert.match(unappliedOptions(settings).join(), /^spec.state.rocksdb.blockSize is not applied/);
});
