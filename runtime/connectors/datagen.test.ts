import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readAll } from '../../test/tables.ts';
import { datagen } from './datagen.ts';

test('generates each number once across changes of parallelism', async (t) => {
  const source = datagen({ generate: (index) => index, count: 10_001 });
  const seen = [];
  let restored: Map<string, unknown> | undefined;
  for (const [parallelism, limit] of [
    [3, 1],
    [1, 1],
    [5, Number.POSITIVE_INFINITY],
  ]) {
    const positions = new Map(restored);
    for (let workerIndex = 0; workerIndex < parallelism; workerIndex++) {
      const run = await readAll(t, source, { limit, workerIndex, parallelism, restored });
      seen.push(...run.records);
      for (const [split, position] of run.positions)
        if (position !== restored?.get(split)) positions.set(split, position);
    }
    restored = positions;
  }
  assert.deepEqual(
    seen.sort((a, b) => a - b),
    [...Array(10_001).keys()],
  );
});

test('goes no faster than it is told to', async (t) => {
  const started = performance.now();
  const { records } = await readAll(t, datagen({ generate: String, perSecond: 200 }), { limit: 20 });
  assert.ok(records.length <= 1 + (performance.now() - started) / 5);
});
