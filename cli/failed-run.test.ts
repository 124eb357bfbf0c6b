import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { Ledger } from '../runtime/checkpoint/ledger.ts';
import { FileStore } from '../runtime/storage/file-store.ts';
import { folderWith } from '../test/folder-with.ts';
import { weir } from '../test/weir-process.ts';

test('a job that fails during its first checkpoints has every restart, and its end, in the ledger', async (t) => {
  const job = `import { defineJob, files } from 'weir';
export default defineJob((job) => {
  job.source('in', files.source({ path: 'in.jsonl' })).keyBy((record) => record.key).process('p', () => ({ onRecord() {} }));
});`;
  const folder = folderWith(t, { 'job.ts': job, 'in.jsonl': 'null\n' });
  const restart = 'spec.restart={strategy: fixed-delay, attempts: 3, delay: 300ms}';
  const { exitCode, stderr } = await weir(t, folder, ['run', 'job.ts', '--port', '0', '-D', restart]);
  assert.equal(exitCode, 1);
  assert.doesNotMatch(stderr, /another instance/);
  const { status, restarts } = await new Ledger(new FileStore(join(folder, '.weir/job/storage/default/job'))).read();
  assert.deepEqual({ status, restarts }, { status: 'failed', restarts: 3 });
});
