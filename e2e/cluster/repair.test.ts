import assert from 'node:assert/strict';
import { once } from 'node:events';
import { weir } from '../../test/weir-process.ts';
import { connectProducer } from './orders.ts';
import { scenario } from './scenario.ts';
import { BUCKET } from './services.ts';
import { services, until } from './stage.ts';

scenario('the command line gets a job past a bad record, steers it and takes it back', async ({ t, start }) => {
  const { job, first } = await start({ checkpoint: { interval: '1s', retained: 60 }, upgrade: { probation: '0s' } });
  const spawn = (command, ...args) => weir(t, '.', [command, job.name, '-n', job.namespace, ...args]);
  const call = async (...args) => {
    const { exitCode, stdout, stderr } = await spawn(...args);
    assert.equal(exitCode, 0, stderr);
    return stdout;
  };

  const producer = await connectProducer(services.brokers);
  const [{ baseOffset }] = await producer.send({ topic: job.topics.orders, messages: [{ partition: 1, value: '{' }] });
  await producer.disconnect();
  await job.when('the failure', ({ repair }) => repair?.failingRecord);
  assert.match(await call('logs'), new RegExp(`partition 1 offset ${baseOffset}`));
  const { skip } = JSON.parse(await call('skip', '--json'));
  assert.equal(skip.position, `${job.topics.orders} partition 1 offset ${baseOffset}`);
  const skipped = await job.ready(first.deployment.id);

  const forwarding = spawn('dashboard', '--json');
  const { url } = JSON.parse(await once(forwarding.stdout, 'data'));
  assert.equal((await fetch(`${url}metrics`)).status, 200);
  forwarding.kill('SIGINT');
  assert.equal((await forwarding).exitCode, 0);

  assert.equal(JSON.parse(await call('suspend', '--json')).phase, 'Suspended');
  await call('resume');
  const resumed = await job.ready(skipped.deployment.id);
  await call('restart');
  await job.ready(resumed.deployment.id);

  const refused = await spawn('restore', '--savepoint', `s3://${BUCKET}/nowhere`, '--yes');
  assert.match(refused.stderr, /refused, so the request is taken back/);
  await job.ready();

  const { id } = JSON.parse(await call('restore', '--json')).at(-1);
  await job.traffic.finish();
  const before = job.traffic.results.length;
  await call('restore', '--checkpoint', `${id}`, '--yes');
  await until('output to repeat', () => job.traffic.results.length > before);
  await job.delete();
});
