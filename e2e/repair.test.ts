// The ways out of trouble, against a real broker and a real bucket.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { committed, eventually, weir } from '../test/weir-process.ts';
import { broker } from './kafka/broker.ts';
import { messages, range } from './kafka/job.ts';
import { installMinio, startMinio } from './services/minio.ts';

const job = (topic, { option = '', steps = '' } = {}) => `import { defineJob, files, kafka } from 'weir';
export default defineJob((job) => {
  const numbers = job.source('numbers', kafka.source({ brokers: '${broker.brokers}', topic: '${topic}', ${option} }));
  numbers.sink('out', files.sink({ path: 'out' }));
  ${steps}
});`;

const RUN = 'run job.ts --state-dir state --port 0 -D spec.checkpoint.interval=200ms';

function caller(t, folder, env) {
  return async (line, exitCode = 0) => {
    const ended = await weir(t, folder, line.split(' '), env);
    assert.equal(ended.exitCode, exitCode, ended.stderr);
    return exitCode === 0 ? ended.stdout : ended.stderr;
  };
}

test('on Kafka', async (t) => {
  await broker.start();
  t.after(() => broker.stop());
  const runUntil = async (folder, expected, ...lines) => {
    const call = caller(t, folder);
    const running = call(RUN);
    await eventually(t, () =>
      assert.deepEqual(
        committed(join(folder, 'out')).sort((a, b) => a - b),
        expected,
      ),
    );
    for (const line of [...lines, 'stop']) await call(`${line} --state-dir state`);
    await running;
  };

  await t.test('an unreadable message is skipped, and lost offsets are passed over once', async () => {
    const topic = await broker.topic();
    const folder = folderWith(t, { 'job.ts': job(topic) });
    const call = caller(t, folder);
    const loseUpTo = (offset) => broker.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset }] });
    await broker.send(topic, [{ value: '0' }, { value: '{' }, { value: '2' }]);
    await call(RUN, 1);
    assert.match(await call('skip --state-dir state'), /partition 0 offset 1 from source "numbers"/);
    await runUntil(folder, [0, 2], 'savepoint --to saved');

    await broker.send(topic, messages(range(3, 8)));
    await loseUpTo('6');
    assert.match(await call(RUN, 1), /Offsets 3 to 5 .* weir skip --lost-offsets/);
    await call('skip --state-dir state --lost-offsets');
    await runUntil(folder, [0, 2, 6, 7]);
    assert.match(await call('restore --state-dir state --savepoint saved', 2), /:0: from offset 3 to offset 8\b/);

    await broker.send(topic, messages(range(8, 12)));
    await loseUpTo('10');
    assert.match(await call(RUN, 1), /Offsets 8 to 9 /);
  });

  await t.test('an unreadable message goes to the dead letters', async () => {
    const topic = await broker.topic();
    const steps = "numbers.sideOutput('bad').sink('dead', files.sink({ path: 'dead' }));";
    const folder = folderWith(t, { 'job.ts': job(topic, { option: "deadLetter: 'bad'", steps }) });
    await broker.send(topic, [{ value: '0' }, { value: '{oops' }, { value: '2' }]);
    await runUntil(folder, [0, 2]);
    assert.deepEqual(
      committed(join(folder, 'dead')).map(({ position, data }) => [position, data]),
      [[`${topic} partition 0 offset 1`, '{oops']],
    );
  });
});

test('the state tools write to a bucket and read from it', async (t) => {
  await installMinio();
  const minio = await startMinio({ host: '127.0.0.1' });
  t.after(() => minio.stop());
  await minio.createBucket('weir');
  const script = `import { newSavepoint, readSavepoint } from 'weir/state';
    await newSavepoint().bootstrap('step', 'n', [{ key: 'a', value: 1 }, { key: 'b', value: 2 }]).write('s3://weir/a');
    await (await readSavepoint('s3://weir/a')).edit().change('step', 'n', (n) => Math.min(n, 1)).write('s3://weir/b');`;
  const call = caller(t, folderWith(t, { 'script.ts': script }), {
    AWS_ENDPOINT_URL: minio.endpoint,
    AWS_ACCESS_KEY_ID: minio.accessKey,
    AWS_SECRET_ACCESS_KEY: minio.secretKey,
    AWS_SESSION_TOKEN: undefined,
  });
  await call('state run script.ts');
  assert.equal(await call('state diff s3://weir/a s3://weir/b'), '~ step n "b": 2 -> 1');
  assert.equal(JSON.parse(await call('state summary s3://weir/b --json')).states[0].keys, 2);
});
