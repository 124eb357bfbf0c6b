import assert from 'node:assert/strict';
import { test } from 'node:test';
import { JobRig } from '../../test/job-rig.ts';

const leading = (launch) => (request) => launch.coordinator.lead(request);

for (const [from, to] of [
  [{}, {}],
  [{ checkpoint: { strategy: 'incremental' } }, { parallelism: 2 }],
  [
    { parallelism: 3, checkpoint: { strategy: 'full' } },
    { parallelism: 2, state: { backend: 'hashmap' } },
  ],
]) {
  test(`a standby restores ahead and, after its claim, fetches only the stop's changes: ${JSON.stringify([from, to])}`, async (t) => {
    const rig = new JobRig(t);
    const old = await rig.start(from);
    await old.feed();
    await old.checkpoint();
    const fetched = [];
    const intercept = (call, proceed, launch) => {
      if (call.method === 'download') fetched.push({ key: call.key, phase: launch().report.phase });
      return proceed();
    };
    const next = await rig.launch(to, { intercept });
    await next.reaches('Standby');
    next.coordinator.follow(leading(old));
    await rig.until(() => next.report.following === 'CaughtUp');
    const ahead = fetched.map(({ key }) => key);
    assert.ok(ahead.length > 0);
    await old.feed();
    assert.equal(old.report.phase, 'Running');

    next.coordinator.follow(async (request) => {
      if (request.after?.stop) await old.feed(5);
      return old.coordinator.lead(request);
    }, 'hand-over');
    assert.equal(await next.reaches('Running'), 'Running');
    assert.equal(await old.reaches(), 'Stopped');
    assert.equal(old.report.lastSavepoint.requestId, 'hand-over');
    const late = fetched.filter(({ phase }) => phase !== 'Standby').map(({ key }) => key);
    assert.ok(late.length > 0 && late.every((key) => key.endsWith('log.seg') && !ahead.includes(key)), `${late}`);
    await next.feed();
    await rig.conclude(next);
  });
}

test('a standby whose leader made a new base or died meanwhile still starts from the newest state', async (t) => {
  const rig = new JobRig(t);
  const old = await rig.start({ checkpoint: { strategy: 'incremental' } });
  await old.feed();
  await old.checkpoint();
  const next = await rig.launch();
  await next.reaches('Standby');
  next.coordinator.follow(() => Promise.reject(new Error('unreachable')));
  await rig.until(() => next.report.following === 'CaughtUp');
  await old.feed();
  await old.checkpoint();
  await old.feed();
  await old.crash();
  await next.activate();
  await rig.conclude(next);
});

test('a reset empties the state once for each request id', async (t) => {
  const rig = new JobRig(t);
  const restoresWith = async (reset) => {
    const launch = await rig.start({}, { reset });
    const restored = launch.report.lastRestore !== undefined;
    await launch.stop();
    return restored;
  };
  assert.equal(await restoresWith('first'), false);
  assert.equal(await restoresWith('first'), true);
  assert.equal(await restoresWith('second'), false);
  assert.equal(await restoresWith('first'), true);
  assert.equal(await restoresWith('second'), true);
});

for (const how of ['activation', 'hand-over']) {
  test(`a standby's ${how} lapses if another deployment takes the job over before it is carried out`, async (t) => {
    const rig = new JobRig(t);
    const old = await rig.start();
    let link = Promise.withResolvers();
    link.resolve();
    const late = await rig.launch({}, { intercept: (_call, proceed) => link.promise.then(proceed) });
    await late.reaches('Standby');
    link = Promise.withResolvers();
    if (how === 'activation') late.coordinator.activate();
    else late.coordinator.follow(leading(old), 'hand-over');
    await old.stop();
    const replacement = await rig.start();
    const probes = late.store.writes.length;
    link.resolve();
    await rig.until(() => late.store.writes.length > probes);
    assert.equal(await late.reaches('Standby', 'Running'), 'Standby');
    await replacement.feed();
    await replacement.checkpoint();
    assert.equal((await rig.ledger()).deployments.at(-1), replacement.id);

    await late.activate();
    await rig.conclude(late);
  });
}
