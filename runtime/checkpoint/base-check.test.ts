import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROCKSDB_DEFAULTS } from '../../api/rocksdb-options.ts';
import { folderWith } from '../../test/folder-with.ts';
import { RocksStore } from '../state/rocks-store.ts';
import { checkUploadedBase, isImmutable } from './base-check.ts';

const OPTIONS = { ...ROCKSDB_DEFAULTS, blockCacheBytes: 2 ** 20, memtableBytes: 2 ** 24, compression: 'none' };

/** A table in the last level, and three in the first, of which each hides all of the one before. The last only deletes. */
async function snapshotIn(folder) {
  const store = new RocksStore(join(folder, 'db'), OPTIONS);
  for (let round = 0; round < 4; round++) {
    for (let key = 0; key < 300; key++) {
      const value = Buffer.alloc(key % 10 === 0 ? 3000 : 50, hash('sha1', `${round} ${key}`));
      if (round < 3) store.put(Buffer.from(`key ${key}`), value);
      else store.remove(Buffer.from(`key ${key}`));
    }
    await (round === 0 ? store.compact() : store.snapshot(join(folder, `snapshot-${round}`)));
  }
  await store.destroy();
  return join(folder, 'snapshot-3');
}

function copyWithFlip(snapshot, name, copy) {
  cpSync(snapshot, copy, { recursive: true });
  const bytes = readFileSync(join(copy, name));
  bytes[Math.floor(bytes.length / 3)] ^= 4;
  writeFileSync(join(copy, name), bytes);
  return copy;
}

test('a flipped bit is found in any new table or blob file, and those of earlier bases are not read', async (t) => {
  const folder = folderWith(t);
  const snapshot = await snapshotIn(folder);
  const names = readdirSync(snapshot).filter(isImmutable);
  assert.equal(names.length, 7);
  for (const name of names) {
    const damaged = copyWithFlip(snapshot, name, join(folder, name));
    await assert.rejects(checkUploadedBase({ folder: damaged, known: [] }), (error) => {
      assert.equal(error.name, 'LocalDamageError');
      return /Corruption/.test(error.cause.message);
    });
  }
  for (const name of names.filter((name) => name.endsWith('.sst')))
    await checkUploadedBase({ folder: copyWithFlip(snapshot, name, join(folder, `known-${name}`)), known: [name] });
  await checkUploadedBase({ folder: snapshot, known: [] });
});
