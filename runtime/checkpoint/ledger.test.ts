import assert from 'node:assert/strict';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { openStore } from '../storage/open-store.ts';
import { Ledger, LostRaceError } from './ledger.ts';
import { PATHS } from './manifest.ts';

const newStore = (t) => openStore({ url: folderWith(t, {}) });

async function takeOver(store, epoch) {
  const ledger = new Ledger(store);
  await ledger.read();
  await ledger.append('epoch', { epoch });
  return ledger;
}

async function runOn(ledger, records) {
  for (let i = 0; i < records; i++) {
    await ledger.append('checkpoint', ledger.job);
    await ledger.prune();
  }
}

test('a superseded writer loses, however long its successor has run and pruned', async (t) => {
  const store = await newStore(t);
  const old = await takeOver(store, 1);
  await runOn(old, 3);
  await runOn(await takeOver(store, 2), 30);
  await assert.rejects(old.append('checkpoint', old.job), LostRaceError);
  assert.deepEqual(await new Ledger(store).read(), { epoch: 2 });
  assert.ok((await store.list(PATHS.ledger)).length <= 12);
});

test('a twin that began with a restart record fences as an epoch does', async (t) => {
  const store = await newStore(t);
  const old = await takeOver(store, 1);
  const twin = new Ledger(store);
  await twin.append('restart', await twin.read());
  await runOn(twin, 30);
  await assert.rejects(old.append('checkpoint', old.job), LostRaceError);
});

test('a claim from a stale reading loses, although its number has been pruned', async (t) => {
  const store = await newStore(t);
  const owner = await takeOver(store, 1);
  const sleeper = new Ledger(store);
  await sleeper.read();
  await runOn(owner, 30);
  assert.equal(await store.get(PATHS.record(2)), undefined);
  await assert.rejects(sleeper.append('epoch', { epoch: 2 }), LostRaceError);
  await runOn(owner, 1);
  assert.deepEqual(await sleeper.read(), { epoch: 1 });
});

test('of several first claims, one wins', async (t) => {
  const store = await newStore(t);
  const claims = [1, 2, 3, 4].map((epoch) => new Ledger(store).append('epoch', { epoch }));
  assert.equal((await Promise.allSettled(claims)).filter(({ status }) => status === 'fulfilled').length, 1);
});

test('a damaged, newer or missing ledger is never taken for no state', async (t) => {
  const store = await newStore(t);
  await takeOver(store, 1);
  const record = String(await store.get(PATHS.record(1)));
  await store.put(PATHS.record(1), Buffer.from(record.replace('"epoch":1', '"epoch":7')));
  await assert.rejects(new Ledger(store).read(), /000000000001.json is damaged/);
  await store.put(PATHS.record(1), Buffer.from(record.replace(/"format":\d+/, '"format":99')));
  await assert.rejects(new Ledger(store).read(), /has format version 99/);
  await store.delete([PATHS.record(1)]);
  await store.put(PATHS.checkpoint(1, 1), Buffer.from('{}'));
  await assert.rejects(new Ledger(store).read(), /the job has run before/);
});
