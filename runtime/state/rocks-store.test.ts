import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { ROCKSDB_DEFAULTS } from '../../api/rocksdb-options.ts';
import { folderWith } from '../../test/folder-with.ts';
import { RocksStore } from './rocks-store.ts';

test('a scan that has run out holds on to nothing', async (t) => {
  const folder = folderWith(t);
  const store = new RocksStore(folder, { ...ROCKSDB_DEFAULTS, blockCacheBytes: 2 ** 20, memtableBytes: 2 ** 22 });
  const scans = [];
  for (let round = 0; round < 3; round++) {
    store.put(Buffer.of(1), Buffer.of(round));
    await store.compact();
    scans.push(store.scan(Buffer.of(0), Buffer.of(2), false)[Symbol.iterator]());
    assert.deepEqual([...scans[round]], [{ key: Buffer.of(1), value: Buffer.of(round) }]);
  }
  const tables = () => readdirSync(folder).filter((name) => name.endsWith('.sst'));
  await t.waitFor(() => assert.equal(tables().length, 1), { timeout: 10_000 }).finally(() => store.close());
});
