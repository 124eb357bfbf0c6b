import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { committed, weir } from '../test/weir-process.ts';
import { useLocalBucket } from './services/minio.ts';

const JOB = `import { datagen, defineJob, files } from 'weir';
import names from './names.json';
export default defineJob((job) => {
  job.source('names', datagen({ count: 2, generate: (n) => names[n] })).sink('out', files.sink({ path: job.param('out') }));
});`;

test('a job too large for a manifest runs from the bucket, and never starts empty on another', async (t) => {
  await useLocalBucket('weir', (stop) => t.after(stop));
  const folder = folderWith(t, { 'job.ts': JOB, 'names.json': JSON.stringify(['ann', 'bob', 'x'.repeat(2 ** 20)]) });
  const args = ['package', 'job.ts', '--name', 'big', '--param', 'out=out', '--upload', 's3://weir/code'];
  const packaged = await weir(t, folder, args);
  assert.match(packaged.stdout, /url: s3:\/\/weir\/code\//, packaged.stderr);
  writeFileSync(join(folder, 'big.yaml'), packaged.stdout);
  rmSync(join(folder, 'names.json'));

  const run = (...more) => weir(t, folder, ['run', 'big.yaml', '--storage', 's3://weir/state', ...more]);
  const first = await run();
  assert.equal(first.exitCode, 0, first.stderr);
  assert.deepEqual(committed(join(folder, 'out')).sort(), ['ann', 'bob']);

  await useLocalBucket('weir', (stop) => t.after(stop));
  writeFileSync(join(folder, 'names.json'), '["cy", "di"]');
  writeFileSync(join(folder, 'big.yaml'), (await weir(t, folder, args)).stdout);
  assert.match((await run()).stderr, /has had checkpoints, but s3:\/\/weir\/state\S* holds no ledger/);
  assert.equal(committed(join(folder, 'out')).length, 2);
  const reset = await run('-D', 'spec.upgrade.reset=once');
  assert.equal(reset.exitCode, 0, reset.stderr);
  assert.deepEqual(committed(join(folder, 'out')).sort(), ['ann', 'bob', 'cy', 'di']);
});
