import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { ROCKSDB_DEFAULTS } from '../../api/rocksdb-options.ts';
import { liveHeapBytes, sliceOfBlock } from '../../test/live-heap.ts';
import { ByteWriter } from '../codec/bytes.ts';
import { KeyScope } from '../state/key-scope.ts';
import { RocksStore } from '../state/rocks-store.ts';
import { StateTable } from '../state/state-table.ts';
import { KeySampler } from './key-sampler.ts';
import { withSample } from './sample-history.ts';
import { StateCensus } from './state-census.ts';
import { withStory } from './timeline.ts';
import { WatermarkWatch } from './watermark-watch.ts';

const RANGE = { from: 0, to: 32 };

/** A table, and the sizes that its states should have. */
function countedTable(cacheBytes) {
  const options = { ...ROCKSDB_DEFAULTS, blockCacheBytes: 2 ** 20, memtableBytes: 2 ** 23 };
  const store = new RocksStore(mkdtempSync(join(tmpdir(), 'weir-census-')), options);
  const table = new StateTable(cacheBytes, store);
  const census = new StateCensus(table, RANGE);
  const scope = new KeyScope();
  const sizes = { 1: new Map(), 2: new Map() };
  scope.assign(RANGE.to, RANGE);
  return {
    change(id, key, length) {
      scope.set(key);
      const entry = scope.entryOf(id);
      table.get(entry);
      const value = new ByteWriter();
      value.append(Buffer.alloc(length ?? 0));
      if (length === null) sizes[id].delete(key);
      else sizes[id].set(key, entry.length + length);
      if (length === null) table.remove(entry);
      else table.put(entry, value);
    },
    measured(id) {
      for (let step = 0; step < 100; step++) census.step(Number.POSITIVE_INFINITY);
      const { entries, bytes } = census.sizeOf(id);
      return { entries, bytes };
    },
    actual: (id) => ({ entries: sizes[id].size, bytes: sizes[id].values().reduce((sum, size) => sum + size, 0) }),
    [Symbol.asyncDispose]: () => store.destroy(),
  };
}

test('the size of a small state is exact, whatever the cache has evicted', async () => {
  const change = fc.tuple(fc.constantFrom(1, 2), fc.nat(60), fc.option(fc.integer({ min: 1, max: 90 })));
  const property = fc.asyncProperty(
    fc.constantFrom(2048, 2 ** 20),
    fc.array(change, { minLength: 300, maxLength: 500 }),
    async (cacheBytes, changes) => {
      await using counted = countedTable(cacheBytes);
      for (const [id, key, length] of changes) counted.change(id, key, length);
      for (const id of [1, 2]) assert.deepEqual(counted.measured(id), counted.actual(id));
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 12 });
});

test('the size of state far beyond the cache is estimated to within a twentieth', async () => {
  await using counted = countedTable(2 ** 17);
  for (let key = 0; key < 30_000; key++) counted.change(1, `key-${key}`, 40);
  assert.ok(Math.abs(counted.measured(1).bytes / counted.actual(1).bytes - 1) < 0.05);
});

test('the sampler finds a hot key that comes in a fixed pattern, and forgets it once it has cooled', () => {
  const sampler = new KeySampler();
  const second = (keyAt) => {
    const keys = Array.from({ length: 512 }, (_, index) => keyAt(index));
    for (let batch = 0; batch < 200; batch++) sampler.offer(keys, 0, keys.length);
    return sampler.read();
  };
  const hot = Array.from({ length: 10 }, () => second((index) => (index % 2 ? ['hot', 1] : index))).at(-1)[0];
  assert.deepEqual(hot.key, ['hot', 1]);
  assert.ok(Math.abs(hot.share - 0.5) < 0.1, String(hot.share));
  assert.ok(Array.from({ length: 30 }, () => second((index) => index)).at(-1)[0].share < 0.05);
});

test('samples thin with age, and keep the last minute whole', () => {
  let samples = [];
  for (let time = 0; time <= 7_200_000; time += 1000) samples = withSample(samples, { time });
  assert.ok(samples.length < 300, String(samples.length));
  assert.deepEqual([samples[0].time, samples.at(-61).time], [0, 7_140_000]);
  for (const [index, { time }] of samples.slice(1).entries())
    assert.ok(time - samples[index].time <= Math.max((7_200_000 - time) / 16, 1000));
});

test('a watermark is stalled only while records arrive', () => {
  const watch = new WatermarkWatch();
  const stalledAt = (now, records, watermark) => {
    watch.note({ nodes: [{ id: 'in', task: 'in', hasEventTime: true, records, watermark }], edges: [] }, now);
    return watch.stalledMs('in');
  };
  const moments = [
    [0, 1, 5],
    [9000, 1, 5],
    [10_000, 2, 5],
    [14_000, 3, 5],
    [99_000, 3, 5],
    [100_000, 4, 6],
  ];
  assert.deepEqual(
    moments.map((moment) => stalledAt(...moment)),
    [0, 0, 0, 4000, 4000, 0],
  );
});

test('the timeline tells launches apart, and a restart loop does not push them out', () => {
  let job = null;
  const record = (event, change) => {
    job = withStory(event, job, { rewinds: [], checkpoints: [], ...job, ...change });
  };
  const launch = (revision, parallelism, change = {}) =>
    record('epoch', {
      launch: { revision, parallelism },
      code: revision,
      takeOvers: (job?.takeOvers ?? 0) + 1,
      ...change,
    });
  launch('a', 1);
  record('end', { status: 'stopped' });
  launch('b', 1);
  launch('b', 2);
  launch('b', 2);
  launch('b', 2, { rewinds: ['mark'] });
  for (let restart = 0; restart < 100; restart++) for (const event of ['restart', 'epoch']) record(event, {});
  const types = job.timeline.map(({ type }) => type);
  assert.deepEqual(types.slice(0, 8), [
    'Started',
    'Stopped',
    'Upgraded',
    'Rescaled',
    'Redeployed',
    'Rewound',
    'Restarted',
    'Restored',
  ]);
  assert.equal(types.length, 46);
});

test('sampled keys do not keep the input alive that they were cut from', () => {
  const sampler = new KeySampler();
  const before = liveHeapBytes();
  for (let id = 0; id < 500; id++) sampler.offer([id % 2 ? sliceOfBlock(id) : [1, sliceOfBlock(id)]], 0, 1);
  const grown = liveHeapBytes() - before;
  assert.ok(grown < 5e6, `${grown} of the input's 25 million bytes are alive`);
  assert.equal(sampler.read().length, 5);
});
