import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LoadMeter } from './load-meter.ts';

test('the load is that of the last half minute', () => {
  const meter = new LoadMeter();
  const job = { keyGroups: 128, checkpoints: [{ fullBytes: 7 }] };
  assert.equal(meter.report(job), undefined);
  for (let second = 0; second <= 100; second++) {
    const since = Math.max(second - 50, 0);
    const hot = { busyMs: 900 * since, read: 100 * since, keyed: 150 * since, backlog: 10 * second };
    meter.note([hot, { busyMs: 300 * since, read: 100 * since, keyed: 50 * since }], second * 1000);
  }
  const rates = { busy: [0.9, 0.3], recordsPerSecond: 200, backlog: 1000, backlogPerSecond: 10, skew: 1.5 };
  assert.deepEqual(meter.report(job), { ...rates, stateBytes: 7, keyGroups: 128 });
});
