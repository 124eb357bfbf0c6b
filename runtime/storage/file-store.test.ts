import assert from 'node:assert/strict';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { folderWith } from '../../test/folder-with.ts';
import { testObjectStore } from '../../test/object-store-contract.ts';
import { openStore } from './open-store.ts';
import { verifyCreateIfAbsent } from './verify.ts';

testObjectStore((t) => openStore({ url: join(folderWith(t), 'not yet made') }));

test('a path and its file URL are the same store', async (t) => {
  const folder = folderWith(t, { key: 'value' });
  const store = await openStore({ url: `${pathToFileURL(folder)}/` });
  assert.equal(store.url, (await openStore({ url: folder })).url);
  assert.equal(String(await store.get('key')), 'value');
});

test('refuses other schemes, and keys that lead outside', async (t) => {
  await assert.rejects(openStore({ url: 'gs://bucket' }), /gs:\/\/ is not supported/);
  await assert.rejects(openStore({ url: 'file://relative/folder' }), /three slashes/);
  const store = await openStore({ url: join(folderWith(t, { outside: '' }), 'store') });
  await assert.rejects(store.get('../outside'), /may not lead out/);
});

test('a root that is a file is an error, not an empty store', async (t) => {
  const store = await openStore({ url: join(folderWith(t, { file: '' }), 'file') });
  await assert.rejects(store.get('key'), { name: 'StorageError' });
  await assert.rejects(store.list('ledger/'), { name: 'StorageError' });
});

test('hides temporary files, and sweeps those whose writer is long gone', async (t) => {
  const folder = folderWith(t, { 'a/.weir-tmp-old': '', 'a/.weir-tmp-new': '' });
  utimesSync(join(folder, 'a/.weir-tmp-old'), 0, 0);
  assert.deepEqual(await (await openStore({ url: folder })).list(''), []);
  assert.deepEqual(readdirSync(join(folder, 'a')), ['.weir-tmp-new']);
});

test('removes emptied folders without failing those who write into them', async (t) => {
  const folder = folderWith(t);
  const store = await openStore({ url: folder });
  const churn = async (key: string) => {
    for (let round = 0; round < 60; round++) {
      assert.ok(await store.create(key, Buffer.from(`${round}`)));
      await store.delete([key]);
    }
  };
  await Promise.all(['a/b/c/1', 'a/b/c/2', 'a/b/3', 'a/d/4'].map(churn));
  assert.deepEqual(readdirSync(folder), []);
});

test('the probe refuses a store on which create overwrites', async (t) => {
  const store = await openStore({ url: folderWith(t) });
  store.create = (key, data) => store.put(key, data).then(() => true);
  await assert.rejects(verifyCreateIfAbsent(store), /does not honour conditional writes/);
  assert.deepEqual(await store.list(''), []);
});
