import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outage } from '../../test/faulty-store.ts';
import { JobRig } from '../../test/job-rig.ts';
import { totalsJob } from '../../test/order-system.ts';
import { afterFailure } from './restart-strategy.ts';

const HASHMAP = { state: { backend: 'hashmap' } };
const AGAIN = { ...HASHMAP, restart: { strategy: 'fixed-delay', attempts: 2, delay: 0 } };

for (const [rival, sameId] of [
  ['deployment', false],
  ['pod of the same deployment', true],
]) {
  test(`a coordinator that another ${rival} has superseded completes nothing and deletes nothing`, async (t) => {
    const rig = new JobRig(t);
    const old = await rig.start(AGAIN);
    await old.feed();
    await old.checkpoint();
    const successor = await rig.start(AGAIN, sameId ? { id: old.id } : {});
    rig.log.send();
    await rig.until(() => rig.sink.written >= 450);
    for (let round = 0; round < 12; round++) await successor.checkpoint();
    const head = await rig.ledger();

    old.store.writes.length = 0;
    await old.checkpoint();
    assert.equal(await old.reaches(), 'Superseded');
    assert.deepEqual([...new Set(old.store.writes.map(({ method }) => method))], ['upload', 'put', 'create']);
    assert.deepEqual(await rig.ledger(), head);
    assert.equal(old.report.restarts, head.restarts);
    await successor.stop();
    rig.sink.assertExactlyOnce(rig.log);
    await rig.assertNoLeak();
    if (!sameId) assert.equal(await (await rig.launch(AGAIN, { id: old.id })).reaches(), 'Superseded');
  });
}

test('failure 3: a standby that cannot read storage waits, and never starts empty', async (t) => {
  const rig = new JobRig(t);
  const first = await rig.start(HASHMAP);
  await first.feed();
  await first.stop();
  let isDown = true;
  const second = await rig.launch(HASHMAP, { intercept: (_call, proceed) => (isDown ? outage() : proceed()) });
  await rig.until(() => second.report.problem);
  assert.deepEqual([second.report.phase, second.report.problem.reason], ['Starting', 'StorageUnreachable']);
  isDown = false;
  await second.activate();
  await second.feed();
  await rig.conclude(second);
});

test('restarts are counted across the death of the coordinator, until the strategy gives up for good', async (t) => {
  const rig = new JobRig(t);
  const first = await rig.start(AGAIN);
  await first.feed();
  first.killWorkers();
  await rig.until(() => first.coordinator.status.completedCheckpoints > 1);
  assert.equal(first.report.restarts, 1);
  await first.crash();

  const second = await rig.start(AGAIN, { id: first.id });
  assert.deepEqual([second.report.phase, second.report.restarts], ['Running', 2]);
  second.killWorkers();
  assert.equal(await second.reaches(), 'Failed');

  const third = await rig.start(AGAIN, { id: first.id });
  assert.deepEqual([third.report.phase, third.report.restarts], ['Failed', 2]);
  assert.match(third.report.problem.message, /crashed on purpose/);
  await rig.conclude(await rig.start(AGAIN));
});

test('a job waits out its delay, shows the next attempt, and can be stopped meanwhile', async (t) => {
  const launch = await new JobRig(t).start({ ...HASHMAP, restart: { strategy: 'fixed-delay', delay: '20d' } });
  launch.killWorkers();
  await t.waitFor(() => assert.ok(launch.report.nextAttempt), { timeout: 60_000 });
  assert.ok(Date.parse(launch.report.nextAttempt) > Date.now() + 19 * 86_400_000);
  assert.equal(launch.report.phase, 'Restarting');
  assert.equal(await launch.stop(), 'Stopped');
  assert.equal(launch.report.lastSavepoint, undefined);
});

test('each strategy gives its delays and gives up when it should', () => {
  const delays = (settings, times) => {
    let previous = null;
    return times.map((now) => {
      const { canRestart, history } = afterFailure(settings, previous, now, () => 0.5);
      previous = history;
      return canRestart && history.restartAt - now;
    });
  };
  assert.deepEqual(delays({ strategy: 'none' }, [0]), [false]);
  assert.deepEqual(delays({ strategy: 'fixed-delay', attempts: 2, delayMs: 5 }, [0, 1e9, 2e9]), [5, 5, false]);
  const rate = { strategy: 'failure-rate', maxFailures: 2, intervalMs: 100, delayMs: 5 };
  assert.deepEqual(delays(rate, [0, 50, 101, 149]), [5, 5, 5, false]);
  const growing = { strategy: 'exponential-delay', initialDelayMs: 10, maxDelayMs: 35, multiplier: 2, jitter: 0.1 };
  assert.deepEqual(delays({ ...growing, resetAfterMs: 1000 }, [0, 100, 110, 200, 5000]), [10, 20, 10, 35, 10]);
  assert.deepEqual(delays({ ...growing, resetAfterMs: 1000, attempts: 1 }, [0, 100]), [10, false]);
});

test('failure 10: a version that does not fit the state is refused by name, and the running one is untouched', async (t) => {
  const rig = new JobRig(t);
  const withList = { declare: (state) => void state.list('recent') };
  const running = await rig.start({ ...HASHMAP, maxParallelism: 4 }, withList);
  await running.feed();
  for (const [spec, options, cause] of [
    [{ maxParallelism: 8 }, withList, /spec.maxParallelism is 8, but the state was made with 4/],
    [{ parallelism: 5 }, withList, /spec.parallelism is 5, above the maxParallelism of 4/],
    [{}, {}, /no longer has the stored state "recent" of step "totals".*dropState: \["totals"\], or pass --allow/],
    [{}, { ...withList, uid: 'renamed' }, /no longer has the stored state "total" of step "totals"/],
    [{}, { declare: (state) => void state.map('recent') }, /"recent" of step "totals" was stored as list .* now map/],
  ]) {
    const standby = await rig.launch({ ...HASHMAP, ...spec }, options);
    assert.equal(await standby.reaches('Standby'), 'Refused');
    assert.match(standby.report.problem.message, cause);
    assert.deepEqual(standby.store.writes, []);
  }
  assert.equal(await running.stop(), 'Stopped');
  const consenting = await rig.start({ ...HASHMAP, upgrade: { dropState: ['totals'] } });
  await consenting.feed();
  await rig.conclude(consenting);
});

test("a job clears away a dead standby's probe, and a live standby whose probe it takes tries again", async (t) => {
  const rig = new JobRig(t);
  await rig.store.put('probes/left-behind', Buffer.from('first'));
  let creates = 0;
  const intercept = async ({ method, key }, proceed) => {
    if (method === 'create' && ++creates === 2) await rig.store.delete([key]);
    return proceed();
  };
  const launch = await rig.launch(HASHMAP, { intercept });
  await rig.until(() => launch.report.phase === 'Standby' || launch.report.problem);
  assert.equal(launch.report.problem, undefined);
  await launch.activate();
  await launch.stop();
  assert.deepEqual(await rig.store.list('probes/'), []);
});

test('a job that has had checkpoints refuses storage without a ledger, and writes nothing there', async (t) => {
  const rig = new JobRig(t);
  const launch = await rig.launch(HASHMAP, { needsState: true });
  assert.equal(await launch.reaches('Standby'), 'Refused');
  assert.match(launch.report.problem.message, /holds no ledger: check spec.storage/);
  assert.deepEqual(await rig.store.list(''), []);
  await (await rig.start(HASHMAP)).stop();
  assert.equal(await (await rig.launch(HASHMAP, { needsState: true })).reaches('Standby'), 'Standby');
});

test('a version without the sink waits for the commit that is under way, and is not refused', async (t) => {
  const rig = new JobRig(t);
  const old = await rig.start(HASHMAP);
  await old.feed();
  const held = Promise.withResolvers();
  old.store.intercept = async (call, proceed) => {
    if (call.method === 'create' && (await rig.ledger()).uncommitted) await held.promise;
    return proceed();
  };
  old.coordinator.requestCheckpoint();
  await rig.until(async () => (await rig.ledger()).uncommitted);
  let readings = 0;
  const intercept = (call, proceed) => {
    if (call.key.startsWith('checkpoints/') && ++readings > 2) held.resolve();
    return proceed();
  };
  const job = totalsJob(rig.log, { kind: 'another', open: assert.fail });
  const phase = await (await rig.launch(HASHMAP, { job, intercept })).reaches('Standby');
  held.resolve();
  assert.equal(phase, 'Standby');
});
