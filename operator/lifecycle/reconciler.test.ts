import assert from 'node:assert/strict';
import { test } from 'node:test';
import { conditionOf } from '../../api/status.ts';
import { assertReady, runningJob, STEPS } from '../../test/fake-platform.ts';

test('an upgrade restores ahead, stops with a savepoint and records its gap', async () => {
  const platform = await runningJob();
  platform.apply('v2');
  await platform.run();
  assertReady(platform, 'v2');
  const { outcome, restoredFrom, gapMs } = platform.status.lastUpgrade;
  assert.deepEqual({ outcome, restoredFrom, gapMs }, { outcome: 'Succeeded', restoredFrom: 'savepoint', gapMs: 1000 });
  assert.equal(platform.status.lastUpgrade.method, 'RestoreAhead');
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

for (const [fallback, code, room] of [
  ['NoRoom', 'v2', 1],
  ['CatchUpDeadline', 'v2 slow', 2],
]) {
  test(`an upgrade falls back to stop-then-start, and says so: ${fallback}`, async () => {
    const platform = Object.assign(await runningJob(), { room });
    platform.apply(code, { upgrade: { deadline: '20s' } });
    await platform.run(9);
    assert.deepEqual(platform.running, ['v1']);
    assert.match(conditionOf(platform.status, 'Ready').message, /Insufficient memory|catching up/);
    await platform.run(30);
    assertReady(platform, code);
    const { method, outcome, fallback: said } = platform.status.lastUpgrade;
    assert.deepEqual([method, outcome, said], ['StopThenStart', 'Succeeded', fallback]);
    assert.ok(platform.events.includes(fallback));
  });
}

test('a version that has passed its probation is not rolled back, and nor is one for an outage', async () => {
  const platform = await runningJob();
  platform.apply('v2', { upgrade: { probation: '1min' } });
  await platform.run();
  platform.ledger.isReachable = false;
  await platform.run();
  platform.ledger.isReachable = true;
  await platform.run(60);
  platform.inCharge.kind = 'crashes';
  await platform.run();
  assert.deepEqual([platform.ledger.activations, platform.status.problem.message], [['v1', 'v2'], 'no luck']);
});

test('a job moves as it is, although its spec is blocked', async () => {
  const platform = await runningJob();
  platform.apply('broken');
  await platform.run();
  platform.inCharge.mustMove = 'its node is being drained';
  await platform.run();
  assert.deepEqual([platform.ledger.activations, platform.running], [['v1', 'v1'], ['v1']]);
  assert.equal(conditionOf(platform.status, 'UpgradeBlocked').reason, 'CodeInvalid');
});

test('stateless empties a job for a new revision alone, and a reset once for each value', async () => {
  const stateless = { upgrade: { mode: 'stateless' } };
  const platform = await runningJob('v1', stateless);
  const reset = (value) => ({ upgrade: { reset: value } });
  for (const [code, spec, emptyStarts] of [
    ['v1', { ...stateless, suspend: true }, 0],
    ['v1', stateless, 0],
    ['v2', stateless, 1],
    ['v2', { ...stateless, restartNonce: 'again' }, 1],
    ['v3', { ...stateless, suspend: true }, 1],
    ['v3', stateless, 2],
    ['v3', reset('a'), 3],
    ['v4', reset('a'), 3],
    ['v4', reset('b'), 4],
    ['v4', reset('a'), 4],
  ]) {
    platform.apply(code, spec);
    await platform.run();
    assert.equal(platform.ledger.emptyStarts.length, emptyStarts, JSON.stringify([code, spec]));
  }
  assert.equal(platform.events.filter((reason) => reason === 'StateReset').length, 5);

  platform.apply('v4', stateless);
  await platform.run();
  platform.rotateSecret();
  await platform.run();
  assert.deepEqual([platform.ledger.emptyStarts.length, platform.status.lastUpgrade.restoredFrom], [4, 'savepoint']);
});

test('a cron schedule takes its savepoint when it is due, and age expires all but the newest', async () => {
  const platform = await runningJob('v1', { savepoints: { cron: '*/2 * * * *', retain: { age: '150s' } } });
  await platform.run(240);
  const times = () => platform.status.savepoints.kept.map(({ path }) => path.slice(-13));
  assert.deepEqual(times(), ['00-02-00.000Z', '00-04-00.000Z']);
  await platform.run(30);
  assert.deepEqual(times(), ['00-04-00.000Z']);
});

for (const [what, spec, needsState] of [
  ['an upgrade', {}, true],
  ['a reset', { upgrade: { reset: 'once' } }, undefined],
  ['a stateless upgrade', { upgrade: { mode: 'stateless' } }, undefined],
  ['a start from a savepoint', { fromSavepoint: 's3://bucket/savepoint' }, undefined],
]) {
  test(`${what} is ${needsState ? '' : 'not '}told that it must find state`, async () => {
    const platform = await runningJob();
    platform.apply('v2', spec);
    await platform.run(STEPS[0]);
    assert.equal((await platform.shelf.get(platform.status.attempt.id)).consent.needsState, needsState);
  });
}
