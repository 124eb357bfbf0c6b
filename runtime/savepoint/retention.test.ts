import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SCHEDULED_FOLDER, scheduledName } from '../../api/savepoint.ts';
import { FaultyStore, outage } from '../../test/faulty-store.ts';
import { folderWith } from '../../test/folder-with.ts';
import { JobRig } from '../../test/job-rig.ts';
import { purgeState } from '../checkpoint/purge.ts';
import { FileStore } from '../storage/file-store.ts';
import { applyRetention } from './retention.ts';

const day = (n) => `2030-01-0${n}T00:00:00.000Z`;
const folderOf = (n) => `${SCHEDULED_FOLDER}${scheduledName(day(n))}`;
const NOT_SCHEDULED = [`${SCHEDULED_FOLDER}mine/savepoint.json`, 'savepoints/monday/savepoint.json'];

/** Those of days 2 and 6 are incomplete. */
function storeOfSix(t) {
  const keys = [1, 2, 3, 4, 5, 6].flatMap((n) => [
    `${folderOf(n)}/part/1.seg`,
    ...(n === 2 || n === 6 ? [] : [`${folderOf(n)}/savepoint.json`]),
  ]);
  return new FileStore(folderWith(t, Object.fromEntries([...keys, ...NOT_SCHEDULED].map((key) => [key, 'x']))));
}

async function daysIn(store) {
  const keys = (await store.list('')).map(({ key }) => key);
  assert.ok(NOT_SCHEDULED.every((key) => keys.includes(key)));
  return [1, 2, 3, 4, 5, 6].filter((n) => keys.some((key) => key.startsWith(folderOf(n))));
}

for (const [name, request, kept, left] of [
  ['count', () => ({ count: 2 }), [4, 5], [4, 5, 6]],
  ['age', () => ({ count: 9, before: day(3) }), [3, 4, 5], [3, 4, 5, 6]],
  ['age, which spares the newest', () => ({ count: 9, before: day(9) }), [5], [5, 6]],
  [
    'count, which spares what a restore needs',
    ({ url }) => ({ count: 1, spare: `${url}/${folderOf(1)}/` }),
    [5],
    [1, 5, 6],
  ],
]) {
  test(`retention by ${name}`, async (t) => {
    const store = storeOfSix(t);
    assert.deepEqual(
      (await applyRetention(store, request(store))).map(({ time }) => time),
      kept.map(day),
    );
    assert.deepEqual(await daysIn(store), left);
  });
}

test('a delete that fails halfway is finished the next time', async (t) => {
  const store = new FaultyStore(storeOfSix(t));
  let deletes = 0;
  store.intercept = (call, proceed) => (call.method === 'delete' && ++deletes === 2 ? outage() : proceed());
  await assert.rejects(applyRetention(store, { count: 1 }), { name: 'StorageError' });
  await applyRetention(store, { count: 1 });
  assert.deepEqual(await daysIn(store), [5, 6]);
});

test("deleting a job's state leaves its portable savepoints alone", async (t) => {
  const rig = new JobRig(t);
  const job = await rig.start();
  await job.feed();
  await job.stop();
  await rig.store.put(NOT_SCHEDULED[1], Buffer.from('x'));
  await purgeState(rig.store);
  assert.deepEqual(
    (await rig.store.list('')).map(({ key }) => key),
    [NOT_SCHEDULED[1]],
  );
});
