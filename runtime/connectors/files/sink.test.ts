import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import { FilesRig, testFilesSink, transactionOf } from '../../../test/files-connector-contract.ts';
import { folderWith } from '../../../test/folder-with.ts';
import { openStore } from '../../storage/open-store.ts';
import { files } from './index.ts';

const emptyRig = async (t: TestContext) => new FilesRig(t, await openStore({ url: folderWith(t) }));

testFilesSink(emptyRig);

test('keeps the order of a format that gives both text and bytes', async (t) => {
  const rig = await emptyRig(t);
  const format = { name: 'txt', decode: String, encode: (n) => (n % 2 ? Buffer.from(`${n}`) : `${n}`) };
  const writer = await files.sink({ path: rig.store.url, format }).open(rig.context());
  await writer.commit(await transactionOf(writer, [0, 1, 2, 4, 5]));
  assert.equal(await rig.output(), '0\n1\n2\n4\n5\n');
  assert.match((await rig.names('part'))[0], /\.txt$/);
});

test('never prepares the remainder of a hidden file that was deleted half-way', async (t) => {
  const rig = await emptyRig(t);
  const writer = await files.sink({ path: rig.store.url }).open(rig.context());
  writer.write('x'.repeat(5e6), Number.NaN, '+I');
  await writer.flush();
  await rig.store.delete(await rig.names('.'));
  await assert.rejects(transactionOf(writer, ['rest']), /ENOENT/);
});

test('refuses updates, and a path that is a file', async (t) => {
  const rig = await emptyRig(t);
  const { writer } = await rig.prepared([1]);
  assert.throws(() => writer.write(1, Number.NaN, '-D'), /can only append/);
  await rig.put({ file: '' });
  await assert.rejects(
    files.sink({ path: `${rig.store.url}/file` }).check(rig.context()),
    /is a file, and files.sink writes into a folder/,
  );
});
