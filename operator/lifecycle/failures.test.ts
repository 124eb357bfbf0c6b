/** Ways in which other operators have lost state or got stuck. The runtime's tests cover its side of each. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { conditionOf } from '../../api/status.ts';
import { assertReady, FakePlatform, runningJob, STEPS } from '../../test/fake-platform.ts';

test('failure 3: with all pods gone in the middle of an upgrade and storage down, the job waits and says why', async () => {
  for (const step of STEPS) {
    const platform = await runningJob();
    platform.apply('v2');
    await platform.run(step);
    platform.deployments.clear();
    platform.ledger.isReachable = false;
    await platform.run(60);
    assert.deepEqual([platform.running, platform.status.problem.reason], [[], 'StorageUnreachable']);
    platform.ledger.isReachable = true;
    await platform.run(90);
    assertReady(platform, 'v2');
    assert.deepEqual(platform.ledger.emptyStarts, []);
  }
});

test('failure 5: an operator killed after any step starts each version once, from one savepoint', async () => {
  for (const step of STEPS) {
    const platform = new FakePlatform();
    for (const [code, spec] of [['v1'], ['v2'], ['v2', { suspend: true }], ['v3']]) {
      platform.apply(code, spec);
      platform.effectsLeft = step;
      await platform.run();
      if (spec) assert.deepEqual([platform.status.phase, platform.deployments.size], ['Suspended', 0]);
      else assertReady(platform, code);
    }
    const { activations, savepoints } = platform.ledger;
    assert.deepEqual([activations, savepoints], [['v1', 'v2', 'v3'], 2], `killed after ${step}`);
  }
});

test('failure 5: the operator and the coordinator die just after the savepoint', async () => {
  const platform = await runningJob();
  const { id } = platform.status.deployment;
  platform.apply('v2');
  while (platform.ledger.savepoints === 0) await platform.run(1);
  platform.replaceOperator();
  platform.restartPods(id);
  await platform.run();
  assertReady(platform, 'v2');
  assert.deepEqual(
    [platform.ledger.activations, platform.status.lastUpgrade.restoredFrom],
    [['v1', 'v2'], 'savepoint'],
  );
});

for (const [code, when] of [
  ['v2 crashes', 'before its first checkpoint'],
  ['v2 sours', 'after it has committed output'],
]) {
  test(`failure 6: a version that fails ${when} is rolled back, and not tried again unasked`, async () => {
    const platform = await runningJob();
    platform.apply(code);
    await platform.run(60);
    platform.apply(code, { savepoints: { cron: '0 3 * * *' } });
    await platform.run(60);
    const { status, ledger } = platform;
    assert.deepEqual([platform.running, ledger.activations, ledger.emptyStarts], [['v1'], ['v1', code, 'v1'], []]);
    assert.deepEqual([status.phase, status.lastUpgrade.outcome], ['Running', 'RolledBack']);
    assert.deepEqual(
      ['Ready', 'UpgradeBlocked'].map((type) => conditionOf(status, type).status),
      ['False', 'True'],
    );
    assert.match(conditionOf(status, 'UpgradeBlocked').message, /no luck/);

    platform.apply(code, { restartNonce: 1 });
    await platform.run(60);
    assert.deepEqual(ledger.activations.slice(3), [code, 'v1']);
    platform.apply('v1', { restartNonce: 1 });
    await platform.run();
    assertReady(platform, 'v1');
    assert.equal(ledger.activations.length, 5);
  });
}

test('failure 6: if the old code cannot read the newest state, the job stops and says why', async () => {
  const platform = await runningJob();
  platform.apply('v2 migrates');
  await platform.run(60);
  assert.deepEqual([platform.status.phase, platform.deployments.size], ['Failed', 0]);
  assert.match(conditionOf(platform.status, 'Ready').message, /no luck.*the state has version 2/);
  assert.deepEqual(platform.ledger.activations, ['v1', 'v2 migrates']);
});

test('failure 7: another operator resumes a suspended job with no status to go by, and restarts no running one', async () => {
  const [suspended, running] = [await runningJob(), await runningJob()];
  suspended.apply('v1', { suspend: true });
  await suspended.run();
  for (const platform of [suspended, running]) {
    platform.replaceOperator();
    platform.status = undefined;
    platform.apply('v1');
    await platform.run();
    assertReady(platform, 'v1');
    assert.equal(platform.inCharge.release.consent.reset, undefined);
  }
  assert.equal(suspended.status.lastSavepoint.path, 'savepoint-1');
  assert.deepEqual(running.ledger.activations, ['v1']);
});

test('failure 8: a fix replaces a job that keeps crashing, from a checkpoint whose age an event gives', async () => {
  const platform = await runningJob('v1 sours');
  platform.apply('v2');
  await platform.run(90);
  assertReady(platform, 'v2');
  assert.deepEqual(
    [platform.status.lastUpgrade.restoredFrom, platform.status.lastUpgrade.fallback],
    ['checkpoint', 'NotRunning'],
  );
  assert.match(platform.messages.NoSavepoint, /from \d+ s ago/);
});

test('failure 9: a typo in the image leaves the old version running, and its correction is taken up at once', async () => {
  for (const step of [1, 10]) {
    const platform = await runningJob();
    platform.apply('v2', { image: 'typo' });
    await platform.run(step);
    assert.deepEqual(platform.running, ['v1']);
    if (step > 1) assert.match(conditionOf(platform.status, 'UpgradeBlocked').message, /no tag typo/);
    platform.apply('v2', { image: 'fixed' });
    await platform.run(1);
    assert.equal(platform.deployments.get(platform.status.attempt.id).release.pods.image, 'fixed');
    await platform.run();
    assertReady(platform, 'v2');
  }
});

test('failure 10: orphaned state is refused by name before the old version stops, until there is consent', async () => {
  const platform = await runningJob();
  platform.apply('v2 renamed');
  await platform.run();
  assert.deepEqual([platform.running, platform.ledger.savepoints], [['v1'], 0]);
  assert.match(conditionOf(platform.status, 'UpgradeBlocked').message, /step "totals"/);
  platform.apply('v2 renamed', { upgrade: { dropState: ['totals'] } });
  await platform.run();
  assertReady(platform, 'v2 renamed');
});

test('failure 11: savepoints that take longer than their interval go one at a time, through restarts and lost status', async () => {
  for (const step of STEPS) {
    const platform = await runningJob('v1', { savepoints: { interval: '1s', retain: { count: 2 } } });
    platform.check = () =>
      assert.ok(
        platform.inCharge?.savepoints().filter(({ state }) => state !== 'Completed').length <= 1 || !platform.inCharge,
      );
    await platform.run(step);
    const before = platform.ledger.exports.size;
    if (step % 2) platform.restartPods(platform.status.deployment.id);
    else platform.status = undefined;
    await platform.run(30);
    assert.ok(platform.ledger.exports.size >= before + 3, `after ${step}`);
    assert.deepEqual([platform.status.savepoints.kept.length, platform.ledger.activations], [2, ['v1']]);
  }
});

test('failure 12: a launch whose replies are all lost happens once', async () => {
  const platform = new FakePlatform();
  const made = new Set();
  platform.check = () => [...platform.deployments.keys()].map((id) => made.add(id));
  let effects = 0;
  platform.losesReply = () => effects++ < 12;
  platform.apply('v1');
  await platform.run(40);
  assertReady(platform, 'v1');
  assert.deepEqual([made.size, platform.ledger.activations], [1, ['v1']]);
});

test('failure 20: reordered keys, a default spelled out and edits of policy restart nothing', async () => {
  const platform = await runningJob('v1', { checkpoint: { interval: '5s', retained: 2 } });
  platform.apply('v1', {
    parallelism: 1,
    checkpoint: { retained: 2, interval: 5000, timeout: '10min' },
    upgrade: { mode: 'stateless', probation: '1h' },
    savepoints: { cron: '0 3 * * *' },
    autoscale: { max: 4 },
    alerts: { checkpointSlow: { threshold: '1min' }, stateGrowing: { enabled: false } },
    metrics: { flinkNames: true },
    deletion: { state: 'delete' },
  });
  await platform.run();
  assertReady(platform, 'v1');
  assert.deepEqual(platform.events, ['Launching', 'Started']);
});
