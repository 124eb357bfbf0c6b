import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { WorkerFiles } from '../checkpoint/worker-files.ts';
import { FileStore } from '../storage/file-store.ts';
import { EMPTY_FILE, withAppended } from '../storage/local-damage.ts';
import { SinkTransactions } from './sink-transactions.ts';

test('a backup is stored only if it is still what its sink wrote', async (t) => {
  const folder = folderWith(t);
  const files = new WorkerFiles(new FileStore(join(folder, 'storage')), { work: folder, copies: folder }, 1, 0);
  const backup = join(folder, 'backup');
  const prepare = () => ({ transaction: 1, backup, backupDigest: withAppended(EMPTY_FILE, Buffer.from('output')) });
  const exit = { node: { uid: 'out', name: 'out', sink: { kind: 'test' } }, writer: { prepare } };
  const storeAs = async (content) => {
    const sinks = new SinkTransactions([exit], files, assert.fail);
    writeFileSync(backup, content);
    await sinks.prepare();
    return sinks.store();
  };
  assert.equal((await storeAs('output'))[0].backup.size, 6);
  await assert.rejects(storeAs('outpuT'), { name: 'LocalDamageError' });
});
