import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  assertTable,
  checkStep,
  column,
  DISORDER,
  groupsOf,
  jobOf,
  NUMBER,
  started,
  TIME,
} from '../../../test/relational-steps.ts';
import { testJob } from '../../sdk/testing.ts';
import { topN } from './index.ts';

const order = [{ expression: column(NUMBER), descending: true, nullsFirst: false }];

function leaders(group, { from, to, withRank }) {
  const sorted = group.toSorted((a, b) => (b[NUMBER] ?? -1) - (a[NUMBER] ?? -1));
  return sorted.map((row, at) => (withRank ? [...row, at + 1] : row)).slice(from - 1, to);
}

for (const ranks of [
  { from: 1, to: 1, withRank: false },
  { from: 3, to: 40, withRank: false },
  { from: 2, to: 20, withRank: true },
]) {
  for (const updating of [false, true]) {
    test(`ranks ${ranks.from} to ${ranks.to} match a sort of ${updating ? 'a retract' : 'an append'} stream`, () =>
      checkStep(topN, { ...ranks, order, updating }, (events, rows) => {
        assertTable(
          events,
          groupsOf(rows).flatMap((group) => leaders(group, ranks)),
        );
        for (const { value, timestamp } of events) assert.equal(timestamp, value[TIME]);
      }));
  }
}

test('ranks within windows match a sort, and are given once', () => {
  const ranks = { from: 2, to: 20, withRank: true };
  const withEnd = (row) => [...row, (Math.floor(row[TIME] / 100) + 1) * 100];
  const step = (input, plan) => topN(input.map(withEnd), plan);
  return checkStep(step, { ...ranks, order, windowEnd: 5 }, (events, rows) => {
    const windows = [...Map.groupBy(rows.map(withEnd), (row) => row[5]).values()];
    assertTable(
      events,
      windows.flatMap(groupsOf).flatMap((group) => leaders(group, ranks)),
    );
    for (const { value, timestamp, kind } of events) assert.deepEqual([kind, timestamp], ['+I', value[5] - 1]);
  });
});

test('no watermark overtakes a row that waits in a batch', async () => {
  await using run = await testJob(jobOf(topN, { from: 1, to: 1000, withRank: false, order }));
  await run.send(
    'in',
    Array.from({ length: 1000 }, (_, time) => [['a', time, time]]),
  );
  let watermark = Number.NEGATIVE_INFINITY;
  for (const event of run.events('out')) {
    if ('watermark' in event) watermark = event.watermark;
    else assert.ok(event.timestamp > watermark);
  }
  assert.deepEqual([run.output('out').length, watermark], [1000, 998 - DISORDER]);
});

test('of the last rows in a window, the one that arrives last is kept', async () => {
  const latest = [{ expression: column(TIME), descending: true, nullsFirst: false }];
  await using run = await started(topN, { from: 1, to: 1, withRank: false, order: latest, windowEnd: 2 });
  await run.add(['a', 5, 10, 'first']);
  await run.checkpoint();
  await run.add(['a', 5, 10, 'second'], ['a', 5, 10, 'third'], ['a', 4, 10, 'older']);
  await run.end();
  assert.deepEqual(run.output('out'), [['a', 5, 10, 'third']]);
});
