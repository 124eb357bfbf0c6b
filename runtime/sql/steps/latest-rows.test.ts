import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertTable, byTime, checkStep, groupsOf, KEY, started, TIME } from '../../../test/relational-steps.ts';
import { deduplicate, materialize, normalize } from './index.ts';

for (const keep of ['first', 'last']) {
  for (const time of ['event', 'processing']) {
    test(`deduplication keeps the ${keep} row by ${time} time`, () =>
      checkStep(deduplicate, { keep, time }, (events, rows) => {
        const groups = groupsOf(time === 'event' ? byTime(rows) : rows);
        assertTable(
          events,
          groups.map((group) => group.at(keep === 'first' ? 0 : -1)),
        );
        for (const { value, timestamp, kind } of events) {
          assert.equal(timestamp, value[TIME]);
          if (keep === 'first') assert.equal(kind, '+I');
        }
      }));
  }
}

test('a key is seen afresh after its TTL', async () => {
  await using run = await started(deduplicate, { keep: 'first', time: 'processing', ttlMs: 100 });
  await run.add(['a', 1], ['a', 2]);
  await run.advanceTime(100);
  await run.add(['a', 3]);
  assert.deepEqual(run.output('out'), [
    ['a', 1],
    ['a', 3],
  ]);
});

function upserted(changes) {
  const table = new Map();
  for (const [row, kind] of changes) {
    if (kind.startsWith('+')) table.set(row[KEY], row);
    else table.delete(row[KEY]);
  }
  return [...table.values()];
}

test('normalizing takes back the whole row that a key had', () =>
  checkStep(normalize, { updating: true }, (events, _rows, changes) => assertTable(events, upserted(changes))));

test('materializing shows the last row of each key that has not been taken back', () =>
  checkStep(materialize, { updating: true }, (events, rows) => {
    assert.ok(events.every(({ kind }) => kind !== '-U'));
    const table = upserted(events.map(({ value, kind }) => [value, kind]));
    assert.deepEqual(new Set(table), new Set(groupsOf(rows).map((group) => group.at(-1))));
  }));
