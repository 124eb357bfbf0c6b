import assert from 'node:assert/strict';
import { cpSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { outage } from '../../test/faulty-store.ts';
import { JobRig } from '../../test/job-rig.ts';
import { assertExactlyOnce } from '../../test/totals.ts';
import { FileStore } from '../storage/file-store.ts';

const HASHMAP = { state: { backend: 'hashmap' } };

/** A running job with a savepoint of its first 150 orders. */
async function withSavepoint(t) {
  const rig = new JobRig(t);
  const launch = await rig.start(HASHMAP);
  await launch.feed();
  const fromSavepoint = join(rig.folder, 'savepoint');
  await launch.savepoint(fromSavepoint);
  return { rig, launch, fromSavepoint };
}

/** After a rewind to 150 orders, the sink has the results that follow them a second time. */
async function concludeRewound(rig, launch, resultsBefore) {
  await rig.until(async () => {
    await launch.checkpoint();
    return rig.sink.results.length >= resultsBefore + rig.log.orders.length - 150;
  });
  assertExactlyOnce(rig.log.orders.slice(0, resultsBefore), rig.sink.results.slice(0, resultsBefore));
  rig.sink.results.splice(150, resultsBefore - 150);
  await rig.conclude(launch);
}

test('failure 1: a value acts once: restarts and upgrades carry on from the newest state, even once the original is gone', async (t) => {
  const { rig, launch, fromSavepoint } = await withSavepoint(t);
  await launch.feed();
  await launch.stop();
  const spec = { ...HASHMAP, fromSavepoint, restart: { strategy: 'fixed-delay', delay: 0 } };
  const rewound = await rig.start(spec);
  assert.equal(rewound.report.lastRestore.savepoint, fromSavepoint);
  rmSync(fromSavepoint, { recursive: true });
  await rewound.feed();
  await rewound.checkpoint();
  await rewound.crash();
  await (await rig.start(spec, { id: rewound.id })).stop();
  await (await rig.start(HASHMAP)).stop();
  const again = await rig.start({ ...spec, fromSavepoint: `${fromSavepoint}/`, parallelism: 2 });
  assert.equal(again.report.lastRestore.savepoint, undefined);
  await concludeRewound(rig, again, 300);
});

test('a rewind first finishes the commit that the old state owes, whichever write a crash follows', async (t) => {
  const origin = await withSavepoint(t);
  const spec = { ...HASHMAP, fromSavepoint: origin.fromSavepoint };
  for (let nth = 1, struck = true; struck; nth++) {
    const rig = new JobRig(t);
    const old = await rig.start(HASHMAP);
    await old.feed();
    await old.checkpoint();
    await old.feed();
    old.store.intercept = async ({ method }, proceed) => {
      const result = await proceed();
      if (method === 'create') void old.crash();
      return result;
    };
    await old.checkpoint();
    await old.crash();
    assert.equal(rig.sink.results.length, 150);
    rig.sink.expireTransactions();

    let writes = 0;
    struck = false;
    const intercept = async ({ isWrite, key }, proceed, launch) => {
      const result = await proceed();
      if (!isWrite || key.startsWith('probes/') || ++writes !== nth) return result;
      struck = true;
      void launch().crash();
      return outage();
    };
    await (await rig.start(spec, { intercept })).crash();
    await concludeRewound(rig, await rig.start(spec), 300);
  }
});

test('a finished job runs again from a savepoint, once', async (t) => {
  const { rig, launch, fromSavepoint } = await withSavepoint(t);
  await launch.feed();
  rig.log.ended = true;
  await launch.reaches();
  for (const alreadyFinished of [false, true]) {
    const again = await rig.start({ ...HASHMAP, fromSavepoint });
    assert.deepEqual([await again.reaches(), again.report.alreadyFinished], ['Finished', alreadyFinished]);
    assert.equal(rig.sink.results.length, 450);
  }
});

test('a job goes back to its own last stop, although the stop for that hand-over deletes it', async (t) => {
  const rig = new JobRig(t);
  const spec = { parallelism: 2, checkpoint: { strategy: 'incremental' } };
  const first = await rig.start(spec);
  await first.feed();
  await first.stop();
  const running = await rig.start(spec);
  await running.feed();
  const rewinding = { fromSavepoint: first.report.lastSavepoint.path };
  const standby = await rig.launch(rewinding);
  assert.equal(await standby.reaches('Standby'), 'Standby');
  await running.stop();
  await standby.crash();
  assert.match((await rig.start(rewinding)).report.problem.message, /a job keeps only that of its latest stop/);
  await concludeRewound(rig, await rig.start(rewinding, { id: standby.id }), 300);
});

test('a second job gets its own id, and changes neither the savepoint nor the first job', async (t) => {
  const { rig, launch, fromSavepoint } = await withSavepoint(t);
  await launch.stop();
  rig.log.send();
  const everything = () => new FileStore(rig.folder).list('s');
  const before = await everything();
  for (const path of [fromSavepoint, launch.report.lastSavepoint.path]) {
    const second = new JobRig(t, rig.log);
    second.sink.results.push(...rig.sink.results);
    await second.conclude(await second.start({ checkpoint: { strategy: 'full' }, fromSavepoint: path }));
    assert.notEqual((await second.ledger()).jobId, (await rig.ledger()).jobId);
  }
  assert.deepEqual(await everything(), before);
  await rig.conclude(await rig.start());
});

test('a savepoint that is missing, damaged or does not fit is refused while the old version runs on', async (t) => {
  const { rig, launch, fromSavepoint } = await withSavepoint(t);
  const spoiled = (name, pattern, spoil) => {
    const copy = join(rig.folder, name);
    cpSync(fromSavepoint, copy, { recursive: true });
    spoil(globSync(join(copy, pattern))[0]);
    return copy;
  };
  const edit = (from, to) => (file) => writeFileSync(file, readFileSync(file, 'latin1').replace(from, to), 'latin1');
  for (const [spec, cause, options] of [
    [{ fromSavepoint: join(rig.folder, 'absent') }, /no complete savepoint at .*absent/],
    [{ fromSavepoint: join(fromSavepoint, 'savepoint.json') }, /no complete savepoint/],
    [{ fromSavepoint: 'ftp://host/savepoint' }, /ftp:\/\/ is not supported/],
    [{ fromSavepoint: spoiled('short', '*/*.seg', rmSync) }, /incomplete: .*1.seg is missing/],
    [{ fromSavepoint: spoiled('flipped', '*/*.seg', edit('customer', 'Customer')) }, /1.seg is damaged/],
    [{ fromSavepoint: spoiled('newer', '*.json', edit(/"format":\d+/, '"format":99')) }, /has format version 99/],
    [{ fromSavepoint, maxParallelism: 7 }, /maxParallelism is 7, but the state was made with 128/],
    [{ fromSavepoint }, /no longer has the stored state "total" of step "totals"/, { uid: 'renamed' }],
  ]) {
    const standby = await rig.launch({ ...HASHMAP, ...spec }, options);
    assert.equal(await standby.reaches('Standby'), 'Refused');
    assert.match(standby.report.problem.message, cause);
  }
  await launch.feed();
  await rig.conclude(launch);
});
