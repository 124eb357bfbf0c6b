import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  aggregate,
  aggregatesUnderTest,
  assertTable,
  byTime,
  checkStep,
  column,
  groupsOf,
  NUMBER,
  started,
  TIME,
} from '../../../test/relational-steps.ts';
import { parseLiteral } from '../expressions/index.ts';
import { overAggregate } from './index.ts';

for (const frame of [
  { unit: 'rows' },
  { unit: 'range' },
  { unit: 'rows', preceding: 20 },
  { unit: 'range', preceding: 15 },
]) {
  test(`${frame.unit} from ${frame.preceding ?? 'unbounded'} preceding match a recomputation`, () => {
    const { aggregates, resultsOf } = aggregatesUnderTest({ ordered: true });
    const { unit, preceding = Number.POSITIVE_INFINITY } = frame;
    const frameOf = (row, at, all) =>
      unit === 'rows'
        ? all.slice(Math.max(at - preceding, 0), at + 1)
        : all.filter((other) => other[TIME] <= row[TIME] && other[TIME] >= row[TIME] - preceding);
    return checkStep(overAggregate, { frame, aggregates, time: 'event' }, (events, rows) => {
      const withResults = (row, at, all) => [...row, ...resultsOf(frameOf(row, at, all))];
      assertTable(
        events,
        groupsOf(byTime(rows)).flatMap((group) => group.map(withResults)),
      );
      for (const { value, timestamp } of events) assert.equal(timestamp, value[TIME]);
    });
  });
}

const counting = { aggregates: [aggregate('COUNT', [])], time: 'event' };

for (const [frame, kept] of [
  [{ unit: 'rows' }, []],
  [{ unit: 'rows', preceding: 5 }, [['a', 15, 2]]],
]) {
  test(`a row behind the watermark is ${kept.length ? 'kept by a bounded' : 'dropped by an unbounded'} frame`, async () => {
    await using run = await started(overAggregate, { ...counting, frame });
    await run.add(['a', 10]);
    await run.watermark('in', 20);
    await run.add(['a', 10], ['a', 15]);
    await run.watermark('in', 30);
    assert.deepEqual(run.output('out'), [['a', 10, 1], ...kept]);
    assert.equal(run.metric('step', 'late_records'), 2 - kept.length);
  });
}

test('a range of processing time has peers, and loses no row at the end of input', async () => {
  await using run = await started(overAggregate, {
    ...counting,
    time: 'processing',
    frame: { unit: 'range', preceding: 10 },
  });
  await run.add(['a', 1], ['a', 2]);
  await run.setTime(10);
  await run.add(['a', 3]);
  await run.setTime(11);
  await run.add(['a', 4]);
  await run.end();
  assert.deepEqual(run.output('out'), [
    ['a', 1, 2],
    ['a', 2, 2],
    ['a', 3, 3],
    ['a', 4, 2],
  ]);
});

test('a frame of rows expires as a whole', async () => {
  const aggregates = [aggregate('COUNT', [column(NUMBER)], { distinct: true })];
  const frame = { unit: 'rows', preceding: 5 };
  await using run = await started(overAggregate, { aggregates, time: 'processing', frame, ttlMs: 100 });
  for (const [time, number] of [
    [0, 1],
    [90, 2],
    [180, 1],
    [280, 1],
  ]) {
    await run.setTime(time);
    await run.add(['a', 0, number]);
  }
  assert.deepEqual(
    run.output('out').map((row) => row.at(-1)),
    [1, 2, 2, 1],
  );
});

test('LAG looks back past NULLs, and gives its default at first', async () => {
  const aggregates = [aggregate('LAG', [column(NUMBER), ...['2', '9'].map((text) => parseLiteral('number', text))])];
  await using run = await started(overAggregate, { aggregates, time: 'processing', frame: { unit: 'range' } });
  await run.add(...[1, null, 3, 4, 5].map((number) => ['a', 0, number]));
  assert.deepEqual(
    run.output('out').map((row) => row.at(-1)),
    [9, 9, 1, null, 3],
  );
});
