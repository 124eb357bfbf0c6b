import assert from 'node:assert/strict';
import { test } from 'node:test';
import { conditionOf } from '../../api/status.ts';
import { FakePlatform } from '../../test/fake-platform.ts';

/** More than any transition takes. */
const STEPS = Array.from({ length: 18 }, (_, step) => step + 1);

async function runningJob() {
  const platform = new FakePlatform();
  platform.apply('v1');
  await platform.run();
  return platform;
}

function assertReady(platform, code) {
  assert.deepEqual(platform.running, [code]);
  assert.equal(platform.deployments.size, 1);
  assert.equal(conditionOf(platform.status, 'Ready').status, 'True');
}

test('an upgrade stops with a savepoint and records its gap', async () => {
  const platform = await runningJob();
  platform.apply('v2');
  await platform.run();
  assertReady(platform, 'v2');
  const { outcome, restoredFrom, gapMs } = platform.status.lastUpgrade;
  assert.deepEqual({ outcome, restoredFrom, gapMs }, { outcome: 'Succeeded', restoredFrom: 'savepoint', gapMs: 1000 });
  assert.deepEqual(platform.events, ['Launching', 'Started', 'UpgradeStarted', 'Stopped', 'Started', 'Upgraded']);
});

test('nothing is written while nothing changes', async () => {
  const platform = await runningJob();
  const { writes } = platform;
  await platform.run();
  assert.equal(platform.writes, writes);
});

for (const [code, cause] of [
  ['broken', /job\.ts:1:1/],
  ['bad pod', /nodeSelecter/],
]) {
  test(`a version that is ${code} leaves the old one running, until it is fixed`, async () => {
    const platform = await runningJob();
    platform.apply(code);
    await platform.run();
    assert.deepEqual([platform.running, platform.ledger.savepoints, platform.status.phase], [['v1'], 0, 'Running']);
    assert.equal(conditionOf(platform.status, 'UpgradeBlocked').status, 'True');
    assert.match(conditionOf(platform.status, 'Ready').message, cause);
    assert.equal(platform.events.filter((reason) => reason === 'UpgradeBlocked').length, 1);
    assert.equal(platform.status.lastUpgrade.outcome, 'Blocked');

    platform.apply('v2');
    await platform.run();
    assertReady(platform, 'v2');
    assert.equal(conditionOf(platform.status, 'UpgradeBlocked').status, 'False');
  });
}

test('an operator killed after any step starts each version once, from one savepoint', async () => {
  for (const step of STEPS) {
    const platform = new FakePlatform();
    for (const [code, spec] of [['v1'], ['v2'], ['v2', { suspend: true }], ['v3']]) {
      platform.apply(code, spec);
      platform.effectsLeft = step;
      await platform.run();
      if (spec) assert.deepEqual([platform.status.phase, platform.deployments.size], ['Suspended', 0]);
      else assertReady(platform, code);
    }
    assert.deepEqual(
      [platform.ledger.activations, platform.ledger.savepoints],
      [['v1', 'v2', 'v3'], 2],
      `killed after ${step}`,
    );
  }
});

test('a status lost at any point of an upgrade does not derail it', async () => {
  for (const step of STEPS) {
    const platform = await runningJob();
    platform.apply('v2');
    await platform.run(step);
    platform.status = undefined;
    await platform.run();
    assertReady(platform, 'v2');
    assert.deepEqual(
      [platform.ledger.activations, platform.ledger.savepoints],
      [['v1', 'v2'], 1],
      `lost after ${step}`,
    );
  }
});

test('a broken edit at any point of an upgrade leaves some version running', async () => {
  for (const step of STEPS) {
    const platform = await runningJob();
    platform.apply('v2');
    await platform.run(step);
    platform.apply('broken');
    await platform.run();
    assert.deepEqual([platform.running.length, platform.deployments.size], [1, 1], `edited after ${step}`);
    assert.equal(platform.status.phase, 'Running');
  }
});
