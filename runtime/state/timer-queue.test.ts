import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { ROCKSDB_DEFAULTS } from '../../api/rocksdb-options.ts';
import { KeyScope } from './key-scope.ts';
import { ReadAhead } from './read-ahead.ts';
import { RocksStore } from './rocks-store.ts';
import { StateTable } from './state-table.ts';
import { TimerQueue } from './timer-queue.ts';

function timersWith({ cacheBytes, timersInMemory, keyGroups }) {
  const options = { ...ROCKSDB_DEFAULTS, blockCacheBytes: 2 ** 20, memtableBytes: 2 ** 23 };
  const store = new RocksStore(mkdtempSync(join(tmpdir(), 'weir-timers-')), options);
  const scope = new KeyScope();
  const fired = [];
  const queue = new TimerQueue(scope, new ReadAhead(scope), 'step', 'timers', (time) => fired.push([time, scope.key]));
  const table = new StateTable(cacheBytes, store);
  queue.bind({ id: 1 }, { table, keyGroups, range: { from: 0, to: keyGroups }, timersInMemory });
  return {
    store,
    change(method, time, key) {
      scope.set(key);
      queue[method](time);
    },
    fire(until) {
      while (queue.fireNext(until));
      return fired.splice(0);
    },
    [Symbol.asyncDispose]: () => store.destroy(),
  };
}

const byTimeAndKey = (a, b) => a[0] - b[0] || a[1] - b[1];

test('every timer fires once and in its turn, however the heap overflows between refills', async () => {
  const tuning = fc.record({
    cacheBytes: fc.constantFrom(2048, 32_768),
    timersInMemory: fc.constantFrom(2, 64, 400),
    keyGroups: fc.constantFrom(1, 4, 16),
  });
  const round = fc.record({
    method: fc.constantFrom('add', 'add', 'add', 'remove'),
    count: fc.constantFrom(50, 300, 1500),
    ahead: fc.constantFrom(0, 50, 5000),
    spread: fc.constantFrom(1, 20, 1000),
    advance: fc.constantFrom(0, 1, 30, 300),
  });
  const property = fc.asyncProperty(tuning, fc.array(round, { minLength: 6, maxLength: 12 }), async (tuned, rounds) => {
    await using timers = timersWith(tuned);
    const pending = new Map();
    const fire = (until) => {
      const due = [...pending.values()].filter(([time]) => time <= until).sort(byTimeAndKey);
      for (const timer of due) pending.delete(String(timer));
      const fired = timers.fire(until);
      assert.equal(fired.length, due.length);
      assert.ok(fired.every(([time], i) => time === due[i][0]));
      assert.deepEqual(fired.sort(byTimeAndKey), due);
    };
    let now = 0;
    for (const { method, count, ahead, spread, advance } of rounds) {
      for (let key = 0; key < count; key++) {
        const timer = [now + ahead + ((key * 7919) % spread), key];
        timers.change(method, ...timer);
        if (method === 'add') pending.set(String(timer), timer);
        else pending.delete(String(timer));
      }
      now += advance;
      fire(now);
    }
    fire(Number.MAX_SAFE_INTEGER);
  });
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.PROPERTY_RUNS ?? 8), endOnFailure: true });
});

test('timers that share one time are not read again and again', async (t) => {
  await using timers = timersWith({ cacheBytes: 32_768, timersInMemory: 256, keyGroups: 8 });
  for (let key = 0; key < 20_000; key++) timers.change('add', 1000, key);
  const scan = t.mock.method(timers.store, 'scan');
  assert.equal(timers.fire(1000).length, 20_000);
  const starts = scan.mock.calls.map(({ arguments: [start] }) => start.toString('hex'));
  // A scan that starts where an earlier one did has to pass over all that has been deleted since.
  const [first] = starts.toSorted();
  const atFirstTimer = starts.filter((start) => start === first);
  assert.ok(atFirstTimer.length <= 3, `${atFirstTimer.length} scans began at the first timer`);
});

test('a heap that overflows just after a refill does not pass over timers that are still on disk', async () => {
  // The cache decides how many distant timers a refill takes along.
  for (let cacheBytes = 20_000; cacheBytes < 36_000; cacheBytes += 1000) {
    await using timers = timersWith({ cacheBytes, timersInMemory: 400, keyGroups: 4 });
    for (let key = 0; key < 2000; key++) timers.change('add', key, key);
    const early = timers.fire(340);
    for (let key = 2000; key < 2200; key++) timers.change('add', 341, key);
    assert.equal(early.length + timers.fire(2000).length, 2200, `with a cache of ${cacheBytes} bytes`);
  }
});
