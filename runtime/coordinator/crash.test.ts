import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outage } from '../../test/faulty-store.ts';
import { JobRig } from '../../test/job-rig.ts';

const HASHMAP = { state: { backend: 'hashmap' } };
const RESTARTING = { restart: { strategy: 'fixed-delay', attempts: 100, delay: 0 } };

/** Leaves a checkpoint whose transactions have expired uncommitted, so that the restore has the most to do. */
async function dieOwingOutput(rig) {
  const first = await rig.start(HASHMAP);
  await first.feed();
  first.store.intercept = async ({ key, isWrite }, proceed) => {
    const result = await proceed();
    if (isWrite && key.startsWith('ledger/')) void first.crash();
    return result;
  };
  await first.checkpoint();
  await first.crash();
  assert.deepEqual([(await rig.ledger()).uncommitted, rig.sink.results], [{}, []]);
  rig.sink.expireTransactions();
}

/** Plays a restore, a checkpoint, its commit and a stop, with `fault` after the nth write. Gives the write, if any. */
async function playWithFault(t, nth, spec, fault) {
  const rig = new JobRig(t);
  await dieOwingOutput(rig);
  let writes = 0;
  let struck = null;
  const intercept = async (call, proceed, launch) => {
    const result = await proceed();
    if (!call.isWrite || call.key.startsWith('probes/') || ++writes !== nth) return result;
    struck = call;
    return fault(launch());
  };
  const victim = await rig.start({ ...HASHMAP, ...spec, parallelism: 2 }, { intercept });
  await victim.feed(30);
  await victim.checkpoint();
  await victim.feed(30);
  await victim.stop();
  await victim.crash();
  await rig.conclude(await rig.start(HASHMAP));
  return struck;
}

async function afterEveryWrite(t, spec, fault) {
  const kinds = new Set();
  for (let nth = 1; ; nth++) {
    const struck = await playWithFault(t, nth, spec, fault);
    if (!struck) break;
    kinds.add(struck.method);
  }
  assert.deepEqual([...kinds].sort(), ['create', 'delete', 'put', 'upload']);
}

test('a crash after any write loses nothing, repeats nothing and leaks nothing', (t) =>
  afterEveryWrite(t, {}, (victim) => {
    void victim.crash();
    return outage();
  }));

test('nor does the loss of the reply to any write', (t) => afterEveryWrite(t, RESTARTING, outage));

test('crashes, rescales, changes of backend and new bases leave no object behind', async (t) => {
  const rig = new JobRig(t);
  const versions = [
    [2, 'rocksdb', 'incremental'],
    [3, 'hashmap', 'full'],
    [1, 'rocksdb', 'full'],
    [2, 'rocksdb', 'changelog'],
  ];
  for (const [parallelism, backend, strategy] of versions) {
    const launch = await rig.start({ parallelism, state: { backend }, checkpoint: { strategy } });
    await launch.feed();
    await launch.checkpoint();
    await launch.feed();
    launch.store.intercept = async ({ method }, proceed) => {
      const result = await proceed();
      if (method === 'upload') void launch.crash();
      return result;
    };
    await launch.checkpoint();
    await launch.crash();
  }
  await rig.conclude(await rig.start());
});

test('failure 21: a running job removes what a dead one left, and tries a failed delete again', async (t) => {
  const rig = new JobRig(t);
  await (await rig.start(HASHMAP)).crash();
  await rig.store.put('data/1/0-9-half-uploaded', Buffer.from('x'));
  let refusals = 0;
  const intercept = ({ method, key }, proceed) =>
    method === 'delete' && key.includes('half-uploaded') && refusals++ === 0 ? outage() : proceed();
  const launch = await rig.start(HASHMAP, { intercept });
  await rig.until(async () => {
    await launch.checkpoint();
    return !(await rig.store.stat('data/1/0-9-half-uploaded'));
  });
  assert.ok(refusals > 1);
});

test('failure 4: a worker that dies once the output of a stop is committed does not undo the savepoint', async (t) => {
  const rig = new JobRig(t);
  const launch = await rig.start(HASHMAP);
  await launch.feed();
  const { status } = launch.coordinator;
  t.mock.method(status, 'noteCheckpoint', () => launch.killWorkers());
  assert.equal(await launch.stop(), 'Stopped');
  assert.equal(launch.report.lastSavepoint.checkpointId, launch.report.lastCheckpoint.id);
  await rig.conclude(await rig.start());
});
