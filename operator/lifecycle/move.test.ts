import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertReady, FakePlatform, runningJob } from '../../test/fake-platform.ts';

test('a job with nowhere to move to runs on, and the move ends with its cause', async () => {
  const platform = await runningJob();
  platform.room = 1;
  platform.inCharge.mustMove = 'its node is cordoned';
  await platform.run(200);
  assert.deepEqual([platform.running, platform.status.attempt.purpose], [['v1'], 'Move']);
  platform.inCharge.mustMove = undefined;
  await platform.run(2);
  assertReady(platform, 'v1');
  assert.deepEqual(platform.ledger.activations, ['v1']);
});

test('an attempt whose own node is lost is begun again', async () => {
  const platform = await runningJob();
  platform.apply('v2');
  await platform.run(1);
  const { id } = platform.status.attempt;
  platform.deployments.get(id).mustMove = 'its node is not ready';
  await platform.run();
  assertReady(platform, 'v2');
  assert.notEqual(platform.status.deployment.id, id);
});

test('a job that must move before its first checkpoint still starts from its savepoint', async () => {
  const platform = new FakePlatform();
  platform.apply('v1', { fromSavepoint: 's3://streams/saved' });
  while (!platform.status?.deployment) await platform.run(1);
  platform.inCharge.mustMove = 'its node is not ready';
  await platform.run(1);
  assert.equal(
    platform.deployments.get(platform.status.attempt.id).release.revision.fromSavepoint,
    's3://streams/saved',
  );
});
