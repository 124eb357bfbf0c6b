import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  aggregate,
  aggregatesUnderTest,
  assertTable,
  byTime,
  checkStep,
  DISORDER,
  environment,
  groupsOf,
  ID,
  KEY,
  started,
  TIME,
} from '../../../test/relational-steps.ts';
import { windowAggregate, windowsOf } from './index.ts';

const SHAPES = {
  tumble: [{ sizeMs: 100, offsetMs: 7 }, (start, end) => start % 100 === 7 && end === start + 100],
  hop: [{ sizeMs: 30, slideMs: 10, offsetMs: 0 }, (start, end) => start % 10 === 0 && end === start + 30],
  'hop on the heap': [
    { type: 'hop', sizeMs: 50, slideMs: 20, offsetMs: 3 },
    (start, end) => start % 20 === 3 && end === start + 50,
  ],
  'hop on the heap, with gaps,': [
    { type: 'hop', sizeMs: 10, slideMs: 25, offsetMs: 0 },
    (start, end) => start % 25 === 0 && end === start + 10,
  ],
  cumulate: [
    { sizeMs: 100, stepMs: 20, offsetMs: 0 },
    (start, end) => start % 100 === 0 && end % 20 === 0 && end <= start + 100,
  ],
};

for (const [type, [shape, isWindow]] of Object.entries(SHAPES)) {
  const window = { type, ...shape };
  const containing = (time) => {
    const windows = [];
    for (let start = time - 100; start <= time; start++) {
      for (let end = time + 1; end <= start + 100; end++) if (isWindow(start, end)) windows.push([start, end]);
    }
    return windows;
  };

  test(`${type} puts a time in all its windows`, () => {
    for (let time = 990; time < 1120; time++)
      assert.deepEqual(windowsOf(window, false, environment)(time), containing(time));
  });

  for (const updating of [false, true]) {
    test(`${type} matches a recomputation over ${updating ? 'a retract' : 'an append'} stream`, () => {
      const { aggregates, resultsOf } = aggregatesUnderTest({
        ordered: type === 'tumble',
        distinct: !type.includes('heap'),
      });
      const verify = (events, rows) => {
        const members = rows.flatMap((row) => containing(row[TIME]).map((bounds) => ({ row, bounds })));
        const groups = [...Map.groupBy(members, ({ row, bounds }) => `${row[KEY]} ${bounds}`).values()];
        assertTable(
          events,
          groups.map((all) => [all[0].row[KEY], ...resultsOf(all.map(({ row }) => row)), ...all[0].bounds]),
        );
        for (const { value, timestamp } of events) assert.equal(timestamp, value.at(-1) - 1);
      };
      return checkStep(
        windowAggregate,
        { window, aggregates, updating, time: 'event', local: false },
        verify,
        DISORDER,
      );
    });
  }
}

test('sessions match a recomputation', () => {
  const { aggregates, resultsOf } = aggregatesUnderTest({ ordered: false });
  const gapMs = 12;
  const plan = { window: { type: 'session', gapMs, offsetMs: 0 }, aggregates, time: 'event', local: false };
  // A session can fire before a row that is not late, which then begins another.
  return checkStep(windowAggregate, plan, (events, rows) => {
    const expected = groupsOf(rows).flatMap((group) => {
      let sessions = [];
      const boundsOf = (all) => [byTime(all)[0][TIME], byTime(all).at(-1)[TIME] + gapMs];
      for (const row of group) {
        const watermark = Math.max(...rows.slice(0, row[ID]).map((other) => other[TIME])) - DISORDER - 1;
        const joins = (all, [start, end] = boundsOf(all)) =>
          end - 1 > watermark && row[TIME] <= end && row[TIME] + gapMs >= start;
        sessions = [...sessions.filter((all) => !joins(all)), [row, ...sessions.filter((all) => joins(all)).flat()]];
      }
      return sessions.map((all) => [all[0][KEY], ...resultsOf(all), ...boundsOf(all)]);
    });
    assertTable(events, expected);
  });
});

const counting = { aggregates: [aggregate('COUNT', [])], keys: [], time: 'event', local: false };

for (const [window, expected] of [
  [
    { type: 'hop', sizeMs: 20, slideMs: 10 },
    [
      [1, -10, 10],
      [2, 0, 20],
    ],
  ],
  [
    { type: 'cumulate', sizeMs: 20, stepMs: 10 },
    [
      [1, 0, 10],
      [2, 0, 20],
    ],
  ],
]) {
  test(`${window.type} counts a late row in the windows that are still to fire`, async () => {
    await using run = await started(windowAggregate, { ...counting, window: { ...window, offsetMs: 0 } });
    for (const watermark of [9, 19, 99]) {
      await run.add(['a', 5]);
      await run.watermark('in', watermark);
    }
    assert.deepEqual(run.output('out'), expected);
    assert.equal(run.metric('step', 'late_records'), 1);
  });
}

test('a window of processing time fires once its last millisecond is over', async () => {
  const window = { type: 'tumble', sizeMs: 10, offsetMs: 0 };
  await using run = await started(windowAggregate, { ...counting, window, time: 'processing' });
  await run.add(['a', 500]);
  await run.setTime(9);
  await run.add(['a', 700]);
  await run.restore({ parallelism: 2 });
  assert.deepEqual(run.news(), []);
  await run.setTime(10);
  assert.deepEqual(run.news(), [['+I', 2, 0, 10]]);
});

test('local windows wait out an hour that comes twice, and fire before one that is skipped', async () => {
  const window = { type: 'tumble', sizeMs: 1_800_000, offsetMs: 0 };
  const at = (text) => Date.parse(`2023-${text}Z`);
  const paris = { ...environment, timeZone: 'Europe/Paris' };
  await using run = await started(windowAggregate, { ...counting, window, local: true, environment: paris });
  await run.add(['a', at('03-26T00:45')]);
  await run.watermark('in', at('03-26T01:00') - 1);
  assert.deepEqual(run.news(), [['+I', 1, at('03-26T01:30'), at('03-26T02:00')]]);
  await run.add(['a', at('10-29T00:10')]);
  await run.watermark('in', at('10-29T01:05'));
  await run.add(['a', at('10-29T01:10')]);
  await run.watermark('in', at('10-29T01:30') - 1);
  assert.deepEqual(run.news(), [['+I', 2, at('10-29T02:00'), at('10-29T02:30')]]);
});

test('hops that outgrow the heap go on in state', async () => {
  const window = { type: 'hop', sizeMs: 2000, slideMs: 1, offsetMs: 0 };
  await using run = await started(windowAggregate, { ...counting, window });
  await run.add(...Array.from({ length: 150 }, (_, time) => ['a', time]));
  await run.end();
  const counts = run.output('out').map(([count]) => count);
  assert.deepEqual([counts.length, counts.reduce((a, b) => a + b)], [2149, 150 * 2000]);
});
