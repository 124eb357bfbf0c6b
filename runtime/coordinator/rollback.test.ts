import assert from 'node:assert/strict';
import { test } from 'node:test';
import { JobRig } from '../../test/job-rig.ts';
import { KafkaError } from '../connectors/kafka/errors.ts';

const HASHMAP = { state: { backend: 'hashmap' } };
const AGAIN = { ...HASHMAP, restart: { strategy: 'fixed-delay', attempts: 5, delay: 0 } };
const withList = { declare: (state) => void state.list('recent') };

async function stoppedJob(t, options) {
  const rig = new JobRig(t);
  const first = await rig.start(HASHMAP, options);
  await first.feed();
  await first.stop();
  return rig;
}

function failing(error) {
  const due = [];
  const onOrder = () => {
    if (due.length > 0) throw due.pop();
  };
  return { options: { declare: () => onOrder }, once: () => due.push(error) };
}

test('failure 2: a job that has never been upgraded restores its third checkpoint after a failure', async (t) => {
  const rig = new JobRig(t);
  const { options, once } = failing(new Error('no luck'));
  const job = await rig.start(AGAIN, options);
  for (let more = 0; more < 2; more++) {
    await job.feed();
    await job.checkpoint();
  }
  once();
  await job.feed();
  await rig.until(() => job.report.lastRestore);
  assert.equal(job.report.lastRestore.checkpointId, 3);
  assert.match(job.report.fault.message, /no luck/);
  await rig.conclude(job);
});

test('a lost worker, a broker that is down and a refused connection are not faults of the job', async (t) => {
  const gaveUp = new KafkaError('gave up', { retriable: false, cause: new KafkaError('down', { retriable: true }) });
  const refused = new TypeError('fetch failed', { cause: Object.assign(new Error('no'), { code: 'ECONNREFUSED' }) });
  for (const error of [gaveUp, refused, undefined]) {
    const rig = new JobRig(t);
    const { options, once } = failing(error);
    const job = await rig.start(HASHMAP, options);
    if (error) once();
    else job.killWorkers();
    rig.log.send();
    assert.equal(await job.reaches(), 'Failed');
    assert.equal(job.report.fault, undefined);
  }
});

test('failure 6: a rollback takes the newest state, and drops what only the failed version added', async (t) => {
  const rig = await stoppedJob(t);
  const failed = await rig.start(HASHMAP, withList);
  await failed.feed();
  await failed.checkpoint();
  await failed.feed();
  await failed.crash();
  const back = await rig.start(HASHMAP, { rollback: true });
  await back.feed();
  await rig.conclude(back);
});

test('failure 6: a rollback is refused if the failed version has dropped state that the old code needs', async (t) => {
  const rig = await stoppedJob(t, withList);
  await (await rig.start({ ...HASHMAP, upgrade: { dropState: ['totals'] } })).stop();
  const back = await rig.launch(HASHMAP, { ...withList, rollback: true });
  assert.equal(await back.reaches('Standby'), 'Refused');
  assert.match(back.report.problem.message, /the state "recent" of step "totals" has been dropped/);
});

test('failure 6: a rollback undoes a reset that no checkpoint has followed', async (t) => {
  const rig = await stoppedJob(t);
  const intercept = (call, proceed) =>
    call.method === 'put' && call.key.startsWith('checkpoints/') ? Promise.reject(new Error('no luck')) : proceed();
  const failed = await rig.start(HASHMAP, { reset: 'once', intercept });
  assert.deepEqual([await failed.reaches(), failed.report.hasCheckpointed], ['Failed', false]);
  const back = await rig.start(HASHMAP, { rollback: true });
  await back.feed();
  await rig.conclude(back);
});
