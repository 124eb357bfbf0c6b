import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../../test/folder-with.ts';
import { committed, weir } from '../../../test/weir-process.ts';

const EXAMPLE = join(import.meta.dirname, '../../../examples/windowed-revenue');

test('the windowed example prints each minute of each shop, and sets the late order aside', async (t) => {
  const folder = folderWith(t);
  const run = await weir(t, folder, ['run', `${EXAMPLE}.ts`, '--param', `in=${EXAMPLE}.jsonl`, '--param', 'late=late']);
  assert.equal(run.exitCode, 0, run.stderr);
  assert.deepEqual(run.stdout.split('\n').sort(), [
    '{"shop":"north","minute":"2026-03-01T09:00:00.000Z","orders":2,"cents":1500}',
    '{"shop":"north","minute":"2026-03-01T09:01:00.000Z","orders":2,"cents":950}',
    '{"shop":"south","minute":"2026-03-01T09:00:00.000Z","orders":1,"cents":450}',
  ]);
  assert.deepEqual(committed(join(folder, 'late')), [{ shop: 'south', cents: 999, time: '2026-03-01T09:00:45Z' }]);
});
