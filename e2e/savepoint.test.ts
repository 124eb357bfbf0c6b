import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { assertExactlyOnce, CUSTOMERS, makeOrders } from '../test/totals.ts';
import { committed, deliver, eventually, jsonLines, weir } from '../test/weir-process.ts';
import { installMinio, startMinio } from './services/minio.ts';

test('a savepoint goes to a bucket from a running job, and is read and started from there', async (t) => {
  await installMinio();
  const minio = await startMinio({ host: '127.0.0.1' });
  t.after(() => minio.stop());
  await minio.createBucket('weir');
  const env = {
    AWS_ENDPOINT_URL: minio.endpoint,
    AWS_ACCESS_KEY_ID: minio.accessKey,
    AWS_SECRET_ACCESS_KEY: minio.secretKey,
    AWS_SESSION_TOKEN: undefined,
  };
  const job = readFileSync(new URL('../examples/totals.ts', import.meta.url));
  const folder = folderWith(t, { 'job.ts': job, 'in/0.jsonl': jsonLines(makeOrders(0, 200)) });
  const call = async (line: string, exitCode = 0) => {
    const ended = await weir(t, folder, line.split(' '), env);
    assert.equal(ended.exitCode, exitCode, ended.stderr);
    return ended.stdout;
  };
  const results = () => committed(join(folder, 'out')).sort((a, b) => a.order - b.order);

  let origin = '';
  for (const [round, storage] of ['', ' --storage s3://weir/jobs', ''].entries()) {
    const [sent, dir, target] = [200 * (round + 1), `--state-dir state${round}`, `s3://weir/saved/${round}`];
    const running = call(
      `run job.ts ${dir} --port 0 --param in=in --param out=out -D spec.checkpoint.interval=200ms${storage}${origin}`,
    );
    await eventually(t, () => assertExactlyOnce(makeOrders(0, sent), results()));
    await call(`savepoint ${dir} --to ${target}`);
    await call(`savepoint ${dir} --to ${target}`, 2);
    const stoppedAt = await call(`stop ${dir}`);
    await running;
    await call(`savepoint ${dir} --to ${target}-stopped`);
    for (const path of [target, `${target}-stopped`])
      assert.equal((await call(`state dump ${path} --uid totals --state total`)).split('\n').length, CUSTOMERS);
    origin = ` --from-savepoint ${storage ? stoppedAt : target}`;
    deliver(join(folder, 'in'), `${sent}.jsonl`, makeOrders(sent, 200));
  }
});
