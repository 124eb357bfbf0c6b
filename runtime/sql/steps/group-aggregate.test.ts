import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  aggregate,
  aggregatesUnderTest,
  assertTable,
  checkStep,
  column,
  groupsOf,
  KEY,
  NUMBER,
  started,
  WORD,
} from '../../../test/relational-steps.ts';
import { parseLiteral } from '../expressions/index.ts';
import { groupAggregate } from './index.ts';

for (const updating of [false, true]) {
  test(`groups match a recomputation over ${updating ? 'a retract' : 'an append'} stream`, () => {
    const { aggregates, resultsOf } = aggregatesUnderTest({ ordered: true });
    return checkStep(groupAggregate, { aggregates, updating }, (events, rows) =>
      assertTable(
        events,
        groupsOf(rows).map((group) => [group[0][KEY], ...resultsOf(group)]),
      ),
    );
  });
}

const highest = [aggregate('MAX', [column(NUMBER)])];

test('an unchanged result emits nothing, and a group that empties is deleted', async () => {
  await using run = await started(groupAggregate, { aggregates: highest, updating: true });
  await run.add(['a', 0, 5]);
  await run.add(['a', 0, 3]);
  await run.send('in', [[['a', 0, 5], '-U']]);
  await run.send('in', [[['a', 0, 3], '-D']]);
  await run.send('in', [[['b', 0, 3], '-D']]);
  assert.deepEqual(run.news(), [
    ['+I', 'a', 5],
    ['-U', 'a', 5],
    ['+U', 'a', 3],
    ['-D', 'a', 3],
  ]);
});

test('a group starts afresh after its TTL, and until then repeats its result', async () => {
  const aggregates = [...highest, aggregate('COUNT', [column(NUMBER)], { distinct: true })];
  await using run = await started(groupAggregate, { aggregates, updating: true, ttlMs: 100 });
  await run.add(['a', 0, 5]);
  await run.advanceTime(99);
  await run.add(['a', 0, 5]);
  await run.advanceTime(100);
  await run.add(['a', 0, 2]);
  assert.deepEqual(run.news(), [
    ['+I', 'a', 5, 1],
    ['-U', 'a', 5, 1],
    ['+U', 'a', 5, 1],
    ['+I', 'a', 2, 1],
  ]);
});

test('the rows of a busy key are combined before the exchange', async () => {
  await using run = await started(groupAggregate, { aggregates: [aggregate('COUNT', [])], keys: [] });
  await run.add(...Array.from({ length: 5000 }, () => ['a', 0]));
  assert.deepEqual(run.news().at(-1).slice(1), [5000]);
  assert.ok(run.metric('step (combiner)', 'combined_records') > 2500);
});

test('a distinct list that takes values back keeps the order in which they appeared', async () => {
  const aggregates = [aggregate('LISTAGG', [column(WORD), parseLiteral('string', '|')], { distinct: true })];
  await using run = await started(groupAggregate, { aggregates, updating: true, keys: [] });
  const changes = ['+x', '+y', '+z', '+y', '-x', '-y', '+x'];
  await run.send(
    'in',
    changes.map(([sign, word]) => [['a', 0, 0, word], `${sign}U`]),
  );
  assert.deepEqual(run.news().at(-1), ['+U', 'y|z|x']);
});
