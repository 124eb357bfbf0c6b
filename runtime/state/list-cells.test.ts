import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { defineJob } from '../sdk/index.ts';
import { testJob } from '../sdk/testing.ts';
import { changeCatalog, EMPTY_CATALOG } from './descriptors.ts';
import { KeyedState } from './keyed-state.ts';
import { StateHost } from './state-host.ts';
import { StateTable } from './state-table.ts';

const connector = { kind: 'replaced', open: assert.fail };
const KEYS = ['a', 7, 'k'.repeat(3000)];

const listJob = (options) =>
  defineJob((job) =>
    job
      .source('in', connector)
      .keyBy(({ key }) => KEYS[key])
      .process('step', (state) => {
        const list = state.list('list', options);
        return {
          onRecord({ action, elements }, ctx) {
            if (action === 'get') ctx.emit({ elements: list.get() });
            else list[action](elements);
          },
        };
      })
      .sink('out', connector),
  );

async function read(run, key) {
  await run.send('in', [{ key, action: 'get' }]);
  return run.output('out').at(-1).elements;
}

test('a list keeps its elements in order through any changes of version, TTL, backend and cache', async () => {
  const migrate = (stored, { version }) => ({ stored, version });
  const change = fc.record({
    key: fc.nat(KEYS.length - 1),
    action: fc.constantFrom('addAll', 'addAll', 'addAll', 'addAll', 'update', 'clear'),
    sizes: fc.array(fc.constantFrom(undefined, 0, 30, 300, 1020, 3000), { maxLength: 8 }),
  });
  const round = fc.record({
    changes: fc.array(change, { maxLength: 12, size: 'max' }),
    hasNewVersion: fc.boolean(),
    ttl: fc.constantFrom(undefined, undefined, '1d'),
    backend: fc.constantFrom('rocksdb', 'rocksdb', 'hashmap'),
    cache: fc.constantFrom('2Ki', '1Mi'),
  });
  const property = fc.asyncProperty(fc.array(round, { minLength: 3, maxLength: 5 }), async (rounds) => {
    await using run = await testJob(listJob());
    const lists = KEYS.map(() => []);
    let version = 0;
    let serial = 0;
    for (const { changes, hasNewVersion, ttl, backend, cache } of rounds) {
      if (hasNewVersion) version++;
      await run.restore({ job: listJob({ version, ttl, ...(version > 0 && { migrate }) }), backend, cache });
      for (const { key, action, sizes } of changes) {
        const elements = sizes.map((size) => size && `${serial++}`.padEnd(size));
        // It is under way while the list changes, and has to store what came before.
        const checkpoint = serial % 4 === 0 && run.checkpoint();
        await run.send('in', [{ key, action, elements }]);
        await checkpoint;
        if (action !== 'addAll') lists[key] = [];
        if (action !== 'clear') lists[key].push(...elements.map((stored) => ({ stored, version })));
      }
      await run.checkpoint();
      await run.crash();
      for (const [key, list] of lists.entries()) {
        const expected = list.map((element) => (element.version === version ? element.stored : element));
        assert.deepEqual(await read(run, key), expected);
      }
    }
  });
  await fc.assert(property, { seed: 5, numRuns: Number(process.env.PROPERTY_RUNS ?? 8), endOnFailure: true });
});

test('elements from before a TTL was set expire a TTL later, whatever is added to them', async () => {
  await using run = await testJob(listJob());
  await run.send('in', [{ key: 0, action: 'addAll', elements: ['x'.repeat(1000), 'y'.repeat(100), 'z'] }]);
  await run.restore({ job: listJob({ ttl: 100 }) });
  await run.setTime(60);
  await run.send('in', [{ key: 0, action: 'add', elements: 'new' }]);
  assert.equal((await read(run, 0)).length, 4);
  await run.setTime(100);
  assert.deepEqual(await read(run, 0), ['new']);
});

test('a list that reading renews stays in order while the clock runs', () => {
  let now = 0;
  let step = 1;
  const host = new StateHost({ now: () => (now += step) });
  const keyed = new KeyedState('step', host);
  const list = keyed.list('list', { ttl: { time: 1000, refresh: 'read' } });
  const descriptors = changeCatalog(EMPTY_CATALOG, host.declarations(), 0).catalog.states;
  host.bind({ table: new StateTable(2 ** 20), keyGroups: 1, range: { from: 0, to: 1 }, descriptors });
  keyed.scope.set('key');
  list.addAll(Array.from({ length: 100 }, (_, index) => index));
  list.get();
  now += 950;
  step = 0;
  list.add('last');
  assert.equal(list.get().at(-1), 'last');
});
