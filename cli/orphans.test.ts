import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { eventually, weir } from '../test/weir-process.ts';

test('a worker in an endless loop ends when its supervisor is killed', async (t) => {
  const job = `import { defineJob, files } from 'weir';
import { existsSync, renameSync, writeFileSync } from 'node:fs';
export default defineJob((job) => {
  job.source('in', files.source({ path: 'in.jsonl' })).map(() => {
    if (existsSync('pids')) return;
    writeFileSync('.pids', JSON.stringify([process.pid, process.ppid]));
    renameSync('.pids', 'pids');
    for (;;);
  });
});`;
  const folder = folderWith(t, { 'job.ts': job, 'in.jsonl': '1\n' });
  const run = weir(t, folder, ['run', 'job.ts', '--port', '0']);
  const [worker, supervisor] = await eventually(t, () => JSON.parse(readFileSync(join(folder, 'pids'), 'utf8')));
  process.kill(supervisor, 'SIGKILL');
  assert.equal((await run).exitCode, 0);
  // Its pipes are the run's, so the run's end has waited for it. Only a zombie can be left.
  assert.ok(!existsSync(`/proc/${worker}`) || / Z /.test(readFileSync(`/proc/${worker}/stat`, 'utf8')));
});

test('a state folder that is a file is an invalid call', async (t) => {
  const folder = folderWith(t, { 'job.ts': '', taken: '' });
  const { exitCode, stderr } = await weir(t, folder, ['run', 'job.ts', '--state-dir', 'taken']);
  assert.equal(exitCode, 2);
  assert.match(stderr, /--state-dir: .*taken is a file/);
});
