import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { JobRig } from '../../test/job-rig.ts';
import { CUSTOMERS } from '../../test/totals.ts';
import { exportSavepoint } from './export.ts';
import { openSavepoint } from './savepoint.ts';
import { findState, rowsOf } from './state-rows.ts';

const HASHMAP = { state: { backend: 'hashmap' } };

async function entriesIn(path) {
  const { parts } = (await openSavepoint(path, {})).checkpoint;
  return parts.flatMap((part) => part.segments).reduce((sum, segment) => sum + segment.entries, 0);
}

async function dump(t, path, name) {
  const savepoint = await openSavepoint(path, {});
  const rows = [];
  for await (const part of rowsOf(savepoint, findState(savepoint.checkpoint.catalog, 'totals', name), folderWith(t)))
    rows.push(...part);
  return rows;
}

test('a savepoint moves from each backend and strategy to each backend, and outlives its job', async (t) => {
  const kinds = ['rocksdb', 'hashmap'].flatMap((backend) =>
    ['changelog', 'incremental', 'full'].map((strategy) => ({ state: { backend }, checkpoint: { strategy } })),
  );
  for (const [i, kind] of kinds.entries()) {
    const rig = new JobRig(t);
    const launch = await rig.start({ ...kind, parallelism: 2 });
    await launch.feed();
    await launch.checkpoint();
    await launch.feed();
    const moved = join(folderWith(t), 'moved');
    assert.equal((await launch.savepoint(join(rig.folder, 'savepoint'))).state, 'Completed');
    renameSync(join(rig.folder, 'savepoint'), moved);
    await rig.conclude(launch);
    await rig.store.delete((await rig.store.list('')).map(({ key }) => key));
    assert.equal(await entriesIn(moved), CUSTOMERS);

    rig.log.send();
    for (const [parallelism, next] of [
      [1, kinds[(i + 1) % 3]],
      [3, kinds[3 + ((i + 2) % 3)]],
    ]) {
      const second = new JobRig(t, rig.log);
      second.sink.results.push(...rig.sink.results);
      await second.conclude(await second.start({ ...next, parallelism, fromSavepoint: moved }));
    }
  }
});

test('a savepoint holds every kind of live state, and neither expired entries nor dropped states', async (t) => {
  const rig = new JobRig(t);
  const declare = (withDropped) => (state) => {
    const [ids, amounts] = [state.list('ids'), state.map('amounts')];
    const [fleeting, seen] = [state.value('fleeting', { ttl: '1h' }), state.splitList('seen')];
    const dropped = withDropped && state.value('dropped');
    return ({ id, amount }, ctx) => {
      ids.add(id);
      amounts.put(2n ** 64n + BigInt(id), amount);
      fleeting.update(id);
      seen.add(id);
      ctx.timers.onEventTime(1000 + id);
      if (dropped) dropped.update(id);
    };
  };
  // The job's own clock stands still, so that only the export can find its entries expired.
  const past = Date.now() - 2 * 3_600_000;
  rig.clock = { now: () => past };
  const first = await rig.start({}, { declare: declare(true) });
  await first.feed(2);
  await first.stop();
  const second = await rig.start({ upgrade: { dropState: ['totals'] } }, { declare: declare(false) });
  const target = join(rig.folder, 'savepoint');
  await second.savepoint(target);

  // Each of two keys has a total, a list, a map's entry and a timer.
  assert.equal(await entriesIn(target), 2 * 4);
  const stored = async (name) => (await dump(t, target, name)).find(({ key }) => key === 'customer-31')?.value;
  assert.deepEqual(await stored('ids'), [1]);
  assert.deepEqual(await stored('amounts'), [[2n ** 64n + 1n, 18]]);
  assert.equal(await stored('event-time timers'), 1001);
  assert.deepEqual(await dump(t, target, 'seen'), [{ key: 0, value: [0, 1] }]);
  assert.deepEqual(await dump(t, target, 'fleeting'), []);
  await assert.rejects(dump(t, target, 'dropped'), /has no state "dropped". Its states: .*"total", "ids"/);

  const copy = new JobRig(t, rig.log);
  const rescaled = await copy.start({ ...HASHMAP, parallelism: 2, fromSavepoint: target }, { declare: declare(false) });
  await rescaled.stop();
  const { path } = rescaled.report.lastSavepoint;
  for (const name of ['total', 'ids', 'amounts', 'event-time timers'])
    assert.deepEqual(await dump(t, path, name), await dump(t, target, name));
  assert.deepEqual(await dump(t, path, 'seen'), [
    { key: 0, value: [0] },
    { key: 1, value: [1] },
  ]);
});

test('requests are served one at a time, may be repeated, and never overwrite', async (t) => {
  const rig = new JobRig(t);
  const launch = await rig.start(HASHMAP);
  await launch.feed();
  const [free, taken] = [join(rig.folder, 'free'), folderWith(t, { mine: 'text' })];
  const outcomes = Promise.all([
    launch.savepoint(free, 'a'),
    launch.savepoint(free, 'b'),
    launch.savepoint(taken, 'c'),
    launch.savepoint(`${rig.store.url}/data/1/mine`, 'd'),
  ]);
  let mostAtOnce = 0;
  await rig.until(() => {
    const states = launch.report.savepoints.map(({ state }) => state);
    mostAtOnce = Math.max(mostAtOnce, states.filter((state) => state === 'Exporting').length);
    return states[3] === 'Failed';
  });
  assert.equal(mostAtOnce, 1);
  const [a, b, c, d] = await outcomes;
  assert.equal(a.state, 'Completed');
  for (const { cause } of [b, c]) assert.match(cause, /already holds something/);
  assert.match(d.cause, /among the job's checkpoints/);
  assert.deepEqual(readdirSync(taken), ['mine']);
  assert.deepEqual(await launch.savepoint(free, 'a'), a);
  assert.equal(launch.report.lastSavepoint.path, free);
  assert.throws(() => launch.coordinator.savepoint({ requestId: 'a', target: taken }), /stands for/);
  await rig.conclude(launch);
});

/** Kills the deployment just after it has pinned a checkpoint. */
async function dieExporting(rig, launch, target) {
  launch.store.intercept = async (_call, proceed) => {
    const result = await proceed();
    if ((await rig.ledger()).exports.length > 0) void launch.crash();
    return result;
  };
  launch.coordinator.savepoint({ requestId: 'request', target });
  await launch.reaches();
  await launch.crash();
}

test("failure 11: the next coordinator finishes a dead one's export from the pinned checkpoint, and releases the pin", async (t) => {
  const rig = new JobRig(t);
  const target = join(rig.folder, 'savepoint');
  const first = await rig.start({ checkpoint: { strategy: 'full' } });
  await first.feed(10);
  await dieExporting(rig, first, target);
  assert.equal(existsSync(target), false);

  rig.log.send();
  const second = await rig.start({ checkpoint: { strategy: 'full', interval: 10 } });
  await rig.until(() => second.report.savepoints[0].state !== 'Exporting');
  assert.deepEqual([second.report.savepoints[0].state, await entriesIn(target)], ['Completed', 10]);
  await rig.conclude(second);
  assert.equal((await rig.ledger()).exports[0].pin, undefined);
});

test('an export that is interrupted again and again is given up', async (t) => {
  const rig = new JobRig(t);
  await dieExporting(rig, await rig.start(HASHMAP), join(rig.folder, 'savepoint'));
  const intercept = async ({ method, key }, proceed, launch) => {
    const result = await proceed();
    if (method === 'create' && key.startsWith('ledger/')) void launch().crash();
    return result;
  };
  for (const _ of [1, 2]) await (await rig.start(HASHMAP, { intercept })).crash();
  const last = await rig.start(HASHMAP);
  assert.match(last.report.savepoints[0].cause, /interrupted 3 times/);
  await rig.conclude(last);
});

test('a job that finishes serves its request first', async (t) => {
  const rig = new JobRig(t);
  const launch = await rig.start(HASHMAP);
  await launch.feed();
  launch.coordinator.savepoint({ requestId: 'request', target: join(rig.folder, 'savepoint') });
  rig.log.ended = true;
  assert.equal(await launch.reaches(), 'Finished');
  assert.equal((await rig.ledger()).exports[0].state, 'Completed');
  await rig.assertNoLeak();
});

test('two tries at one export leave one savepoint, and nothing of an earlier try', async (t) => {
  const rig = new JobRig(t);
  const launch = await rig.start();
  await launch.feed();
  await launch.stop();
  const { jobId, savepoint } = await rig.ledger();
  const target = join(rig.folder, 'savepoint');
  const order = { requestId: 'request', target, storage: { url: rig.store.url }, jobId, key: savepoint.key };
  const tryOnce = () => exportSavepoint({ ...order, scratch: folderWith(t) });
  const [one, other] = await Promise.allSettled([tryOnce(), tryOnce()]);
  const names = readdirSync(target);
  assert.equal(names.length, 2);

  const abandoned = join(target, names.find((name) => name !== 'savepoint.json').replace(/-.*/, '-dead'));
  mkdirSync(abandoned);
  writeFileSync(join(abandoned, '1.seg'), 'half');
  assert.deepEqual(await tryOnce(), one.value ?? other.value);
  assert.deepEqual(readdirSync(target), names);
  assert.equal((await dump(t, target, 'total')).length, CUSTOMERS);
});
