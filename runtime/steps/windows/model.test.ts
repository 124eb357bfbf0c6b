import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { defineJob, session, sliding, tumbling } from '../../sdk/index.ts';
import { testJob } from '../../sdk/testing.ts';

const connector = { kind: 'replaced', open: assert.fail };
const KEYS = ['a', 1, ['a', 1]];

/** Flink's window operator, with a list of records for each window. */
function model(shape, lateness, events) {
  let open = [];
  let watermark = Number.NEGATIVE_INFINITY;
  const results = [];
  const late = [];
  const fire = ({ key, start, end, records }) =>
    results.push({ key: KEYS[key], start, end, ids: records.map(({ id }) => id) });
  const advance = (time) => {
    for (const window of open) if (window.end - 1 > watermark && window.end - 1 <= time) fire(window);
    watermark = Math.max(watermark, time);
    open = open.filter(({ end }) => end - 1 + lateness > watermark);
  };
  const windowsOf = ({ key, time }) => {
    const own = open.filter((window) => window.key === key);
    if (shape.gap) {
      const old = own.filter(({ start, end }) => start <= time + shape.gap && end >= time);
      const start = Math.min(time, ...old.map((window) => window.start));
      return [{ start, end: Math.max(time + shape.gap, ...old.map((window) => window.end)), old }];
    }
    const starts = Array.from({ length: shape.size }, (_, back) => time - back);
    return starts
      .filter((start) => (start - shape.offset) % shape.slide === 0)
      .map((start) => ({ start, end: start + shape.size, old: own.filter((window) => window.start === start) }));
  };
  for (const event of events) {
    if ('watermark' in event) {
      advance(event.watermark);
      continue;
    }
    const windows = windowsOf(event).filter(({ end }) => end - 1 + lateness > watermark);
    if (windows.length === 0 && event.time + lateness <= watermark) late.push(event.id);
    for (const { start, end, old } of windows) {
      const records = [...old.sort((a, b) => a.start - b.start).flatMap((window) => window.records), event];
      const window = { key: event.key, start, end, records: shape.gap ? records : byPane(shape, records) };
      open = [...open.filter((other) => !old.includes(other)), window];
      if (end - 1 <= watermark) fire(window);
    }
  }
  advance(Number.POSITIVE_INFINITY);
  return { results, late };
}

function byPane({ size, slide, offset }, records) {
  const isCut = (time) => (time - offset) % slide === 0 || (time - offset - size) % slide === 0;
  const paneOf = (time) => (isCut(time) ? time : paneOf(time - 1));
  return records.toSorted((a, b) => paneOf(a.time) - paneOf(b.time));
}

/** Needs a codec, depends on order, and both keeps and changes its records. */
class Trail {
  records = [];

  add(record) {
    record.visits++;
    this.records.push(record);
    return this;
  }
}

const trail = {
  create: () => new Trail(),
  add: (accumulator, record) => accumulator.add(record),
  merge(a, b) {
    a.records.push(...b.records);
    return a;
  },
  result: ({ records }) => records.splice(0).map(({ id, visits }) => (visits === 1 ? id : 'shared')),
};
const codec = { encode: ({ records }) => records, decode: (records) => Object.assign(new Trail(), { records }) };

function jobFor({ gap, size, slide, offset }, options) {
  const fixed = () => (size === slide ? tumbling(size, { offset }) : sliding(size, slide, { offset }));
  return defineJob((job) => {
    const reused = {};
    const windows = job
      .source('in', connector, { eventTime: ({ time }) => time, watermark: ({ mark }) => mark })
      .map(({ key, id }) => Object.assign(reused, { key, id, visits: 0 }))
      .keyBy(({ key }) => KEYS[key])
      .window(gap ? session(gap) : fixed(), options)
      .aggregate('trails', trail, { codec });
    windows.map(({ value, ...window }) => ({ ...window, ids: value })).sink('out', connector);
    if (options.lateTo) windows.sideOutput('late').sink('late', connector);
  });
}

const between = (min, max) => fc.noBias(fc.integer({ min, max }));
const SHAPES = {
  tumbling: fc.record({ size: between(1, 30), offset: between(-9, 9) }).map((one) => ({ ...one, slide: one.size })),
  sliding: fc.record({ size: between(2, 40), slide: between(1, 15), offset: between(-9, 9) }),
  session: fc.record({ gap: between(1, 12) }),
};
const tuning = fc.record({
  parallelism: between(1, 3),
  backend: fc.constantFrom('rocksdb', 'hashmap'),
  checkpoint: fc.constantFrom({}, { unalignedAfterMs: 0 }),
});
const input = fc.record({ key: between(0, 2), step: between(0, 3), back: between(0, 40), lag: between(0, 200) });
const round = fc.record({
  inputs: fc.array(input, { minLength: 20, maxLength: 120, size: 'max' }),
  disorder: fc.constantFrom(0, 0.2, 1),
  after: fc.constantFrom('nothing', 'checkpoint', 'crash', 'checkpoint and crash', 'checkpoint and crash', 'restore'),
  tuning,
  combine: fc.constantFrom(true, true, false),
});
const sorted = (results) => results.map((result) => JSON.stringify(result)).sort();

for (const [kind, shapes] of Object.entries(SHAPES)) {
  test(`${kind} windows give the model's results whatever is combined, lost or rescaled`, async () => {
    let combined = 0;
    const scenario = fc.record({
      shape: shapes,
      allowedLateness: fc.constantFrom(0, 0, 7, 30),
      lateTo: fc.constantFrom(undefined, 'late'),
      rounds: fc.array(round, { minLength: 3, maxLength: 4 }),
    });
    const check = async ({ shape, allowedLateness, lateTo, rounds }) => {
      const version = (combine) => jobFor(shape, { allowedLateness, lateTo, combine });
      await using job = await testJob(version(true), { backend: 'hashmap' });
      const events = [];
      let clock = -60;
      for (const { inputs, disorder, after, tuning, combine } of rounds) {
        const records = inputs.map(({ key, step, back, lag }) => {
          clock += step;
          const record = { key, id: events.length, time: clock - Math.floor(back * disorder) };
          events.push(record, ...(lag < 25 ? [{ watermark: clock - lag }] : []));
          return { ...record, mark: lag < 25 ? clock - lag : undefined };
        });
        await Promise.all([job.send('in', records), after.startsWith('checkpoint') && job.checkpoint()]);
        combined += job.metric('trails (combiner)', 'combined_records');
        if (after.endsWith('crash')) await job.crash({ ...tuning, job: version(combine) });
        if (after === 'restore') await job.restore({ ...tuning, job: version(combine) });
      }
      await job.end();
      const expected = model(shape, allowedLateness, events);
      assert.deepEqual(sorted(job.output('out')), sorted(expected.results));
      if (lateTo) assert.deepEqual(sorted(job.output('late').map(({ id }) => id)), sorted(expected.late));
    };
    await fc.assert(fc.asyncProperty(scenario, check), { seed: 7, numRuns: 15, endOnFailure: true });
    assert.ok(combined > 100, `only ${combined} records were combined`);
  });
}
