import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outage } from '../../test/faulty-store.ts';
import { JobRig } from '../../test/job-rig.ts';

const failing = (what) => (call, proceed) => (call.method === what ? outage() : proceed());
const healthy = (_call, proceed) => proceed();
const hanging = (what) => (call, proceed) => (call.method === what ? new Promise(() => {}) : proceed());

test('failures are tolerated up to the limit, and a success starts the count again', async (t) => {
  const rig = new JobRig(t);
  const launch = await rig.start({ parallelism: 2, checkpoint: { tolerableFailures: 2 } });
  const failTwice = async () => {
    for (const method of ['upload', 'put']) {
      launch.store.intercept = failing(method);
      await launch.feed();
      await launch.checkpoint();
      assert.deepEqual([launch.report.phase, launch.report.problem.reason], ['Running', 'CheckpointFailed']);
    }
  };
  await failTwice();
  assert.deepEqual(rig.sink.results, []);
  launch.store.intercept = healthy;
  await launch.checkpoint();
  assert.equal(launch.report.problem, undefined);
  rig.sink.assertExactlyOnce(rig.log);

  await failTwice();
  await launch.checkpoint();
  assert.equal(await launch.reaches(), 'Failed');
  assert.match(launch.report.problem.message, /checkpoint 7 failed: storage is down/);
  await rig.conclude(await rig.start());
});

test('a write that lands after its checkpoint has failed does not replace a later checkpoint', async (t) => {
  const rig = new JobRig(t);
  const launch = await rig.start();
  let land = null;
  launch.store.intercept = (call, proceed) => {
    if (call.method !== 'put' || land) return proceed();
    land = proceed;
    return outage();
  };
  for (const _ of ['fails', 'completes']) {
    await launch.feed();
    await launch.checkpoint();
  }
  await land();
  await launch.crash();
  await rig.conclude(await rig.start());
});

for (const method of ['upload', 'put', 'create']) {
  test(`a checkpoint whose ${method} hangs times out, and fails the job once that is no longer tolerated`, async (t) => {
    const rig = new JobRig(t);
    const launch = await rig.start({ checkpoint: { timeout: '1h', tolerableFailures: 1 } });
    await launch.feed();
    const intervals = t.mock.method(globalThis, 'setInterval');
    const reached = Promise.withResolvers();
    launch.store.intercept = (call, proceed) => {
      if (call.method === method) reached.resolve();
      return hanging(method)(call, proceed);
    };
    launch.coordinator.requestCheckpoint();
    await reached.promise;
    launch.store.intercept = healthy;
    const [timeIsUp] = intervals.mock.calls.find((call) => call.arguments[1] === 3_600_000).arguments;
    timeIsUp();
    assert.equal(launch.report.phase, 'Running');
    assert.match(launch.report.problem.message, /checkpoint 2 has not completed within 3600000 ms/);
    timeIsUp();
    assert.equal(await launch.reaches(), 'Failed');
    await rig.conclude(await rig.start());
  });
}

test('the minimum pause holds back a checkpoint that the interval calls for, but not a stop', async (t) => {
  const busy = await new JobRig(t).start({ checkpoint: { interval: 10 } });
  const rig = new JobRig(t);
  const paused = await rig.start({ checkpoint: { interval: 10, minPause: '20d' } });
  const goal = busy.coordinator.status.completedCheckpoints + 10;
  await rig.until(() => busy.coordinator.status.completedCheckpoints >= goal);
  assert.equal(paused.report.lastCheckpoint.id, 1);
  assert.equal(await paused.stop(), 'Stopped');
});

test('failure 22: the retained checkpoints and the savepoint of the last stop stay whole, and no others', async (t) => {
  const rig = new JobRig(t);
  const spec = { checkpoint: { retained: 3, strategy: 'incremental' } };
  const first = await rig.start(spec);
  await first.feed();
  await first.stop();
  const second = await rig.start(spec);
  for (let round = 0; round < 4; round++) {
    await second.feed();
    await second.checkpoint();
  }
  rig.log.ended = true;
  assert.equal(await second.reaches(), 'Finished');
  const keys = (await rig.store.list('checkpoints/')).map(({ key }) => key);
  assert.deepEqual(
    keys,
    ['1/2', '2/6', '2/7', '2/8'].map((name) => `checkpoints/${name}.json`),
  );
  await rig.assertNoLeak();
});

test('records flow on every worker while one of them is slow to store its base', async (t) => {
  const rig = new JobRig(t);
  const launch = await rig.start({ parallelism: 2, checkpoint: { strategy: 'incremental' } });
  const slow = Promise.withResolvers();
  let isHeld = false;
  launch.store.intercept = async (call, proceed) => {
    if (call.method === 'upload' && call.key.startsWith('data/1/1-')) {
      isHeld = true;
      await slow.promise;
    }
    return proceed();
  };
  const checkpoint = launch.checkpoint();
  await rig.until(() => isHeld);
  for (let round = 0; round < 20; round++) await launch.feed();
  slow.resolve();
  await checkpoint;
  await rig.conclude(launch);
});
