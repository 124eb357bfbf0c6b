import assert from 'node:assert/strict';
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { ROCKSDB_DEFAULTS } from '../../api/rocksdb-options.ts';
import { folderWith } from '../../test/folder-with.ts';
import { keyGroupOf } from '../codec/key-codec.ts';
import { changeCatalog, EMPTY_CATALOG } from '../state/descriptors.ts';
import { groupsOfWorker, workerOfGroup } from '../state/key-groups.ts';
import { KeyedState } from '../state/keyed-state.ts';
import { StateHost } from '../state/state-host.ts';
import { openStore } from '../storage/open-store.ts';
import { stateFilesOf } from './manifest.ts';
import { restoreTable } from './state-restore.ts';
import { StateSnapshots } from './state-snapshots.ts';
import { WorkerFiles } from './worker-files.ts';

const KEY_GROUPS = 8;
const log = { info() {}, warn: assert.fail };

/** The tables of one epoch's workers, each with a value and a map state. */
async function startWorkers(
  folder,
  epoch,
  parts,
  { parallelism = 1, backend = 'rocksdb', cacheBytes = 2 ** 20, strategy = 'changelog' },
) {
  const store = await openStore({ url: join(folder, 'storage') });
  const start = async (_, index) => {
    const work = join(folder, `work-${epoch}-${index}`);
    mkdirSync(work);
    const files = new WorkerFiles(store, { work, copies: join(folder, 'copies') }, epoch, index);
    const host = new StateHost({ now: () => 0 });
    const keyed = new KeyedState('step', host);
    const handles = { value: keyed.value('value'), map: keyed.map('map') };
    const descriptors = changeCatalog(EMPTY_CATALOG, host.declarations(), 0).catalog.states;
    const stateIds = descriptors.map(({ id }) => id);
    const range = groupsOfWorker(index, KEY_GROUPS, parallelism);
    const { table, lineage } = await restoreTable(parts, files, {
      backend,
      cacheBytes: backend === 'hashmap' ? 2 ** 22 : cacheBytes,
      rocks: { ...ROCKSDB_DEFAULTS, blockCacheBytes: 2 ** 20, memtableBytes: 2 ** 22 },
      range,
      stateIds: new Set(stateIds),
    });
    host.bind({ table, keyGroups: KEY_GROUPS, range, descriptors, timersInMemory: 8 });
    return {
      ...handles,
      keyed,
      table,
      files,
      snapshots: new StateSnapshots(table, lineage, files, { strategy, range, stateIds, log }),
    };
  };
  const workers = await Promise.all(Array.from({ length: parallelism }, start));
  return {
    workers,
    at(key) {
      const worker = workers[workerOfGroup(keyGroupOf(key, KEY_GROUPS), KEY_GROUPS, parallelism)];
      worker.keyed.scope.set(key);
      return worker;
    },
    snapshot: () => Promise.all(workers.map((worker) => worker.snapshots.snapshot())),
    close: () => workers.forEach((worker) => void worker.table.store?.close()),
  };
}

const KEYS = 40;
const write = fc.record({
  key: fc.nat(KEYS - 1),
  member: fc.option(fc.nat(5), { nil: undefined, freq: 2 }),
  size: fc.option(fc.oneof(fc.nat(20), fc.nat(700)), { nil: undefined, freq: 3 }),
});
const writes = fc.array(write, { maxLength: 150, size: 'max' });
const tuning = fc.record({
  parallelism: fc.integer({ min: 1, max: 3 }),
  backend: fc.constantFrom('rocksdb', 'rocksdb', 'hashmap'),
  cacheBytes: fc.constantFrom(1024, 8192, 2 ** 20),
  strategy: fc.constantFrom('changelog', 'changelog', 'incremental', 'full'),
});
const interval = fc.record({
  before: writes,
  during: writes,
  base: fc.boolean(),
  settle: fc.boolean(),
  ahead: fc.constantFrom('no', 'begun', 'sealed', 'done'),
});
const epochs = fc.array(fc.record({ tuning, intervals: fc.array(interval, { minLength: 1, maxLength: 5 }) }), {
  minLength: 2,
  maxLength: 3,
});

test('a restore gives exactly the state at the barrier, whatever was evicted, written or rescaled around it', async (t) => {
  const root = folderWith(t);
  const property = fc.asyncProperty(epochs, async (plan) => {
    const folder = mkdtempSync(join(root, 'run-'));
    let checkpoint = { parts: [], model: new Map() };
    let serial = 0;
    for (const [epoch, { tuning, intervals }] of [...plan, { tuning: {}, intervals: [] }].entries()) {
      const job = await startWorkers(folder, epoch, checkpoint.parts, tuning);
      const model = new Map(checkpoint.model);
      const apply = ({ key, member, size }) => {
        const { value, map } = job.at(key);
        const content = size === undefined ? undefined : `${++serial}`.padEnd(size, '.');
        if (size % 2 === 0)
          assert.equal(member === undefined ? value.value() : map.get(member), model.get(`${key}/${member}`));
        if (member === undefined) value.update(content);
        else if (content === undefined) map.remove(member);
        else map.put(member, content);
        model.set(`${key}/${member}`, content);
      };
      const compare = () => {
        for (let key = 0; key < KEYS; key++) {
          const { value, map } = job.at(key);
          const members = [0, 1, 2, 3, 4, 5]
            .map((member) => [member, model.get(`${key}/${member}`)])
            .filter(([, content]) => content);
          assert.equal(map.isEmpty(), members.length === 0);
          assert.deepEqual([...map.entries()], members);
          assert.equal(value.value(), model.get(`${key}/undefined`));
        }
      };
      /** Writes while the promise is pending, as records do while a checkpoint or a base is made. */
      const during = async (pending, all) => {
        for (const [i, one] of all.entries()) {
          apply(one);
          if (i % 10 === 0) await setImmediate();
        }
        return pending;
      };
      compare();
      const bases = [];
      for (const { before, during: concurrent, base, settle, ahead } of intervals) {
        await during(Promise.all(job.workers.map((worker) => worker.snapshots.prepare())), before);
        const early = ahead === 'no' ? [] : job.workers.map((worker) => worker.snapshots.changelog.store());
        if (ahead === 'done') await during(Promise.all(early), before.toReversed());
        if (ahead === 'sealed') await setImmediate();
        if (ahead !== 'no') before.slice(0, 20).forEach(apply);
        const atBarrier = new Map(model);
        checkpoint = { parts: await during(job.snapshot(), concurrent), model: atBarrier };
        for (const { snapshots } of job.workers) {
          if (base) snapshots.want('base');
          bases.push(snapshots.makeBaseIfDue());
        }
        if (settle) await during(Promise.all(bases), concurrent.toReversed());
      }
      await Promise.all(bases);
      compare();
      job.close();
    }
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.PROPERTY_RUNS ?? 20), endOnFailure: true });
});

async function withBase(job) {
  await job.snapshot();
  job.workers[0].snapshots.want('base');
  await job.workers[0].snapshots.makeBaseIfDue();
  return job.snapshot();
}

test('a base replaces the log, and the next one uploads only new files', async (t) => {
  const job = await startWorkers(folderWith(t), 1, [], {});
  for (let key = 0; key < 2000; key++) job.at(key).value.update(`value ${key}`);
  const [first] = await withBase(job);
  job.at(1).value.update('changed');
  const [second] = await withBase(job);
  const tables = (part) => part.bases[0].files.filter(({ name }) => name.endsWith('.sst')).map(({ key }) => key);
  assert.deepEqual(second.segments, []);
  assert.equal(tables(first).length, 1);
  assert.equal(tables(second).length, 2);
  assert.ok(tables(second).includes(tables(first)[0]));
  job.close();
});

test('a value that is set and cleared between two barriers is never logged', async (t) => {
  const job = await startWorkers(folderWith(t), 1, [], {});
  job.at('brief').value.update(1);
  job.at('brief').value.clear();
  assert.deepEqual(await job.snapshot(), [{ bases: [], segments: [] }]);
  job.close();
});

test('a flood of changes is stored ahead of the barrier, unless it rewrites the same entries', async (t) => {
  for (const [rounds, segments] of [
    [1, [20, 1]],
    [2, [21]],
  ]) {
    const job = await startWorkers(folderWith(t), 1, [], { cacheBytes: 2 ** 26 });
    const [{ snapshots, files }] = job.workers;
    for (let write = 0; write < 20 * rounds; write++) job.at(write % 20).value.update(Buffer.alloc(2 ** 20));
    await snapshots.storeAhead();
    assert.equal(files.uploadedBytes > 20 * 2 ** 20, rounds === 1);
    job.at('last').value.update(1);
    const [part] = await job.snapshot();
    assert.deepEqual(
      part.segments.map(({ entries }) => entries),
      segments,
    );
    job.close();
  }
});

test('a burst of new keys becomes a base once it is over', async (t) => {
  const job = await startWorkers(folderWith(t), 1, [], { cacheBytes: 2 ** 24 });
  const [{ snapshots }] = job.workers;
  const basesAfter = async (keys) => {
    for (let key = 0; key < keys; key++) job.at(key).value.update('x'.repeat(1000));
    const [{ bases }] = await job.snapshot();
    await snapshots.makeBaseIfDue();
    return bases.length;
  };
  assert.deepEqual([await basesAfter(2000), await basesAfter(1), await basesAfter(1)], [0, 0, 1]);
  job.close();
});

test('a damaged local copy is downloaded again, and a damaged object is refused by name', async (t) => {
  const folder = folderWith(t);
  const job = await startWorkers(folder, 1, [], { backend: 'hashmap' });
  job.at('a').value.update('kept');
  const parts = await job.snapshot();
  const [{ key, size }] = stateFilesOf(parts);
  const flip = (path) => {
    const bytes = readFileSync(path);
    bytes[bytes.length - 1] ^= 1;
    rmSync(path);
    writeFileSync(path, bytes);
  };
  const restore = async (epoch) => {
    const restored = await startWorkers(folder, epoch, parts, { backend: 'hashmap' });
    assert.equal(restored.at('a').value.value(), 'kept');
    return [restored.workers[0].files.localBytes, restored.workers[0].files.downloadedBytes];
  };
  const copy = join(folder, 'copies', '0', key.replaceAll('/', '_'));
  assert.deepEqual(await restore(2), [size, 0]);
  flip(copy);
  assert.deepEqual(await restore(3), [0, size]);
  flip(copy);
  flip(join(folder, 'storage', key));
  await assert.rejects(restore(4), new RegExp(`${key} is damaged: its checksum does not match`));
});

/** In place, as a disk would. */
function damage(folder, pattern, change) {
  const paths = globSync(join(folder, pattern));
  assert.equal(paths.length, 1);
  writeFileSync(paths[0], change(readFileSync(paths[0])));
}
const flipEnd = (bytes) => bytes.fill(bytes.at(-1) ^ 1, bytes.length - 1);

test('a segment that is damaged or removed before its upload ends the worker, and is in no checkpoint', async (t) => {
  for (const change of [flipEnd, () => '']) {
    const folder = folderWith(t);
    const job = await startWorkers(folder, 1, [], { backend: 'hashmap' });
    const { store } = job.workers[0].files;
    const upload = store.upload.bind(store);
    store.upload = (key, path) => {
      damage(folder, 'work-1-0/*-log.seg', change);
      return upload(key, path);
    };
    job.at('a').value.update('kept');
    await assert.rejects(job.snapshot(), { name: 'LocalDamageError' });
  }
});

for (const [what, pattern, change, strategy] of [
  ["the end of RocksDB's manifest", 'MANIFEST-*', flipEnd, 'incremental'],
  ["the tail of RocksDB's manifest", 'MANIFEST-*', (bytes) => bytes.fill(0, 200), 'incremental'],
  ['a table that is uploaded again', '*.sst', (bytes) => bytes.fill(0, 100, 110), 'full'],
]) {
  test(`damage to ${what} ends the worker, and is in no base`, async (t) => {
    const folder = folderWith(t);
    const job = await startWorkers(folder, 1, [], { strategy });
    const [{ snapshots }] = job.workers;
    for (let key = 0; key < 2000; key++) job.at(key).value.update(`value ${key}`);
    await snapshots.prepare();
    await job.snapshot();
    damage(folder, `work-1-0/*-rocksdb/${pattern}`, change);
    await assert.rejects(snapshots.prepare(), { name: 'LocalDamageError' });
    await assert.rejects(job.snapshot(), { name: 'LocalDamageError' });
    job.close();
  });
}

test('a table that is damaged before its first upload ends the worker, and the base before it still opens', async (t) => {
  const folder = folderWith(t);
  const job = await startWorkers(folder, 1, [], { strategy: 'incremental' });
  const [{ snapshots, files }] = job.workers;
  const storeAll = async (text) => {
    for (let key = 0; key < 2000; key++) job.at(key).value.update(`${text} ${key}`);
    await snapshots.prepare();
    return job.snapshot();
  };
  const parts = await storeAll('first');
  const upload = files.store.upload.bind(files.store);
  files.store.upload = (key, path) => {
    if (path.endsWith('.sst')) writeFileSync(path, readFileSync(path).fill(0, 100, 110));
    return upload(key, path);
  };
  await assert.rejects(storeAll('second'), { name: 'LocalDamageError' });
  await assert.rejects(job.snapshot(), { name: 'LocalDamageError' });
  job.close();
  const restored = await startWorkers(folder, 2, parts, {});
  for (let key = 0; key < 2000; key++) assert.equal(restored.at(key).value.value(), `first ${key}`);
  restored.close();
});

test('a segment that is damaged between its fetch and its replay fails the restore', async (t) => {
  const folder = folderWith(t);
  const job = await startWorkers(folder, 1, [], { backend: 'hashmap' });
  job.at('a').value.update('kept');
  const parts = await job.snapshot();
  const { fetch } = WorkerFiles.prototype;
  t.mock.method(WorkerFiles.prototype, 'fetch', async function (file, path) {
    await fetch.call(this, file, path);
    damage(folder, 'work-2-0/*-restored.seg', flipEnd);
  });
  await assert.rejects(startWorkers(folder, 2, parts, { backend: 'hashmap' }), { name: 'LocalDamageError' });
});

test('a segment that cannot be written before a base ends the worker, even once the disk works again', async (t) => {
  const folder = folderWith(t);
  const job = await startWorkers(folder, 1, [], { backend: 'hashmap', strategy: 'incremental' });
  job.at('a').value.update('in no file');
  rmSync(join(folder, 'work-1-0'), { recursive: true });
  await assert.rejects(job.workers[0].snapshots.prepare(), { code: 'ENOENT' });
  mkdirSync(join(folder, 'work-1-0'));
  await assert.rejects(job.snapshot(), { code: 'ENOENT' });
});
