import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { committed, weir } from '../test/weir-process.ts';

test('the starter project runs, its test can pass and fail, and it is never overwritten', async (t) => {
  const cwd = join(folderWith(t), 'My Orders');
  const run = (...args) => weir(t, cwd, args, { NODE_TEST_CONTEXT: undefined });
  assert.equal((await weir(t, '/', ['init', cwd])).exitCode, 0);
  const passing = await run('test', 'job.test.ts');
  assert.equal(passing.exitCode, 0, passing.stdout + passing.stderr);
  assert.equal((await run('run', 'job.yaml', '--port', '0')).exitCode, 0);
  assert.deepEqual(committed(join(cwd, 'totals')).at(-1), { customer: 'ann', total: 7 });

  const job = join(cwd, 'job.ts');
  writeFileSync(job, readFileSync(job, 'utf8').replace('amount > 0', 'amount > -5'));
  const again = await run('init');
  assert.equal(again.exitCode, 2);
  assert.match(again.stderr, /already has job.ts/);
  assert.equal((await run('test', 'job.test.ts')).exitCode, 1);
});
