import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type TestContext, test } from 'node:test';
import { crc32 } from 'node:zlib';
import pLimit from 'p-limit';
import { type ObjectStore, StorageError } from '../runtime/storage/object-store.ts';
import { verifyCreateIfAbsent } from '../runtime/storage/verify.ts';
import { folderWith } from './folder-with.ts';

const bytes = (text: string) => Buffer.from(text);
const keysOf = async (store: ObjectStore, prefix = '') => (await store.list(prefix)).map(({ key }) => key);

/** What every `ObjectStore` must do. `open` gives an empty one. */
export function testObjectStore(open: (t: TestContext) => Promise<ObjectStore>): void {
  test('gives back what was put last, and nothing for an unknown key', async (t) => {
    const store = await open(t);
    assert.equal(await store.get('a/b'), undefined);
    assert.equal(await store.stat('a/b'), undefined);
    await store.put('a/b', bytes('one'));
    await store.put('a/b', bytes('three'));
    await store.put('empty', Buffer.alloc(0));
    assert.deepEqual(await store.get('a/b'), bytes('three'));
    assert.deepEqual(await store.get('empty'), Buffer.alloc(0));
    assert.equal((await store.stat('a/b'))?.size, 5);
    assert.equal(await store.stat('a'), undefined);
  });

  test('lets exactly one of many rivals create a key', async (t) => {
    const store = await open(t);
    const won = await Promise.all(Array.from({ length: 12 }, (_, n) => store.create('ledger/1', bytes(`rival ${n}`))));
    assert.equal(won.filter(Boolean).length, 1);
    const winner = bytes(`rival ${won.indexOf(true)}`);
    assert.deepEqual(await store.get('ledger/1'), winner);
    assert.equal(await store.create('ledger/1', winner), true, 'the winner may ask again');
    assert.deepEqual(await keysOf(store), ['ledger/1']);
  });

  test('lists by prefix, at any depth, in key order', async (t) => {
    const store = await open(t);
    for (const key of ['b', 'a/z', 'a/b/c', 'a-1', 'ab/c']) await store.put(key, bytes(key));
    assert.deepEqual(await keysOf(store), ['a-1', 'a/b/c', 'a/z', 'ab/c', 'b']);
    assert.deepEqual(await keysOf(store, 'a/'), ['a/b/c', 'a/z']);
    assert.deepEqual(await keysOf(store, 'ab'), ['ab/c']);
    assert.deepEqual(await keysOf(store, 'none/'), []);
  });

  test('keeps awkward keys as they are', async (t) => {
    const store = await open(t);
    const keys = ['007', '1e3', 'a b+c', "it's (1)*!", '%2F%', 'x&y<z>"', '?#=', '注文/é😀', ' padded '].sort();
    for (const key of keys) await store.put(key, bytes(key));
    assert.deepEqual(await keysOf(store), keys);
    for (const key of keys) {
      assert.equal((await store.stat(key))?.key, key);
      assert.equal(await store.move(key, `moved/${key}`), true);
      assert.deepEqual(await store.get(`moved/${key}`), bytes(key));
    }
    await store.delete(keys.map((key) => `moved/${key}`));
    assert.deepEqual(await keysOf(store), []);
  });

  test('lists and deletes more keys than fit in one request', async (t) => {
    const store = await open(t);
    const keys = Array.from({ length: 1010 }, (_, n) => `many/${String(n).padStart(4, '0')}`);
    await pLimit(16).map(keys, (key) => store.put(key, bytes('x')));
    assert.deepEqual(await keysOf(store, 'many/'), keys);
    await store.delete([...keys.slice(1), 'never/there']);
    await store.delete([]);
    assert.deepEqual(await keysOf(store), keys.slice(0, 1));
  });

  for (const size of [0, 1000, 8 * 2 ** 20, 17 * 2 ** 20 + 1]) {
    test(`uploads and downloads a file of ${size} bytes`, async (t) => {
      const store = await open(t);
      const content = randomBytes(size);
      const folder = folderWith(t, { original: content, copy: 'an older and longer file' });
      const digest = { size, crc32: crc32(content) };
      assert.deepEqual(await store.upload('base/file', join(folder, 'original')), digest);
      assert.deepEqual(await store.download('base/file', join(folder, 'copy')), digest);
      assert.ok(content.equals(await readFile(join(folder, 'copy'))));
    });
  }

  test('names the object when it or the local file is missing', async (t) => {
    const store = await open(t);
    const file = join(folderWith(t), 'absent');
    const namesIt = (error: Error) => error instanceof StorageError && error.message.includes(`${store.url}/gone`);
    await assert.rejects(store.download('gone', file), namesIt);
    await assert.rejects(store.upload('gone', file), namesIt);
    assert.equal(await store.move('gone', 'elsewhere'), false);
    assert.deepEqual(await keysOf(store), []);
  });

  test('reads a range of one version only', async (t) => {
    const store = await open(t);
    await store.put('file', bytes('0123456789'));
    const [listed] = await store.list('');
    assert.deepEqual(await store.stat('file'), listed);
    assert.deepEqual(await store.read(listed!, 7, 3), bytes('789'));
    await store.put('file', bytes('abcdefghij'));
    await assert.rejects(store.read(listed!, 7, 3), /changed while it was being read/);
  });

  test('passes the create-if-absent probe, which leaves nothing behind', async (t) => {
    const store = await open(t);
    await verifyCreateIfAbsent(store);
    assert.deepEqual(await keysOf(store), []);
  });
}
