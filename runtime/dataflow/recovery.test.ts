import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { defineJob } from '../sdk/index.ts';
import { testJob } from '../sdk/testing.ts';

const connector = { kind: 'replaced', open: assert.fail };
const LONG = 'k'.repeat(5000);
const KEYS = [
  'a',
  'b',
  '1',
  1,
  2n ** 70n,
  true,
  ['a', 1],
  `${LONG}1`,
  `${LONG}2`,
  ...Array.from({ length: 12 }, (_, i) => i + 2),
];
const MEMBERS = [0, 1, 'x', 5n, `${LONG}m`];

/** One step's logic, on the handles that it is given: Weir's in the job, and plain objects in the model. */
function apply(state, timers, { op, member, id, time }) {
  const read = () => ({
    value: state.value.value(),
    list: state.list.get(),
    map: [...state.map.entries()].map(([key, value]) => `${typeof key}${String(key).length} ${value.id}`).sort(),
    sum: state.sum.get(),
    ids: state.ids.get(),
  });
  const actions = {
    update: () => state.value.update({ id, tags: new Set([id]) }),
    // What is read or has been stored is a copy, so neither change may show.
    scribble() {
      const stored = { id, tags: new Set() };
      state.value.update(stored);
      stored.id = -1;
      state.value.value().tags.add('scribble');
    },
    add: () => state.list.add('x'.repeat(id % 90)),
    replace: () => state.list.update([String(id)]),
    put: () => state.map.put(MEMBERS[member], { id }),
    remove: () => state.map.remove(MEMBERS[member]),
    fold() {
      state.sum.add(id);
      state.ids.add(id);
    },
    clear: () => Object.values(state)[member].clear(),
    setTimer: () => timers.onEventTime(time + 1 + member * 40 - (time % 8) + 8),
    deleteTimer: () => timers.deleteEventTime(time + 1 + member * 40 - (time % 8) + 8),
    read() {},
  };
  actions[op]();
  return op === 'read' ? read() : undefined;
}

const job = defineJob((job) => {
  job
    .source('in', connector, { eventTime: (record) => record.time })
    .keyBy((record) => KEYS[record.key])
    .process('model', (states) => {
      const state = {
        value: states.value('value'),
        list: states.list('list'),
        map: states.map('map'),
        sum: states.reducing('sum', (a, b) => a + b),
        ids: states.aggregating('ids', { create: () => [], add: (ids, id) => [...ids.slice(-2), id], result: String }),
      };
      return {
        onRecord: (record, ctx) => ctx.emit({ key: record.key, id: record.id, seen: apply(state, ctx.timers, record) }),
        onTimer: (time, ctx) =>
          ctx.emit({
            key: KEYS.findIndex((key) => String(key) === String(ctx.key) && typeof key === typeof ctx.key),
            time,
            seen: state.sum.get(),
          }),
      };
    })
    // A second exchange has barriers pass through one keyed step on their way to another.
    .keyBy((result) => result.key)
    .process('count', (states) => {
      const count = states.value('count');
      return {
        onRecord(result, ctx) {
          count.update((count.value() ?? 0) + 1);
          ctx.emit({ ...result, nth: count.value() });
        },
      };
    })
    .sink('out', connector);
});

function modelOf(records) {
  const newKey = () => {
    const [value, map, list, sum, ids] = [new Map(), new Map(), [], [], []];
    const state = {
      value: {
        value: () => structuredClone(value.get('only')),
        update: (content) => value.set('only', structuredClone(content)),
        clear: () => value.clear(),
      },
      list: {
        get: () => [...list],
        add: (element) => list.push(element),
        update: (all) => list.splice(0, list.length, ...all),
        clear: () => list.splice(0),
      },
      map: { entries: () => map, put: (k, v) => map.set(k, v), remove: (k) => map.delete(k), clear: () => map.clear() },
      sum: {
        get: () => sum.reduce((a, b) => a + b, 0) || undefined,
        add: (id) => sum.push(id),
        clear: () => sum.splice(0),
      },
      ids: { get: () => ids.slice(-3).join() || undefined, add: (id) => ids.push(id), clear: () => ids.splice(0) },
    };
    return { results: [], timers: new Set(), state };
  };
  const keys = KEYS.map(newKey);
  const fire = (watermark) => {
    for (const [key, { timers, results, state }] of keys.entries()) {
      for (const time of [...timers].filter((due) => due <= watermark).sort((a, b) => a - b)) {
        timers.delete(time);
        results.push({ key, time, seen: state.sum.get(), nth: results.length + 1 });
      }
    }
  };
  for (const record of records) {
    const { results, state, timers } = keys[record.key];
    const seen = apply(
      state,
      { onEventTime: (time) => timers.add(time), deleteEventTime: (time) => timers.delete(time) },
      record,
    );
    results.push({ key: record.key, id: record.id, seen, nth: results.length + 1 });
    fire(record.time - 1);
  }
  fire(Number.POSITIVE_INFINITY);
  return keys.flatMap(({ results }) => results);
}

const OPS = [
  'update',
  'scribble',
  'add',
  'add',
  'replace',
  'put',
  'put',
  'remove',
  'fold',
  'clear',
  'setTimer',
  'setTimer',
  'deleteTimer',
  'read',
  'read',
];
const record = fc.record({ key: fc.nat(KEYS.length - 1), op: fc.constantFrom(...OPS), member: fc.nat(4) });
const tuning = fc.record({
  parallelism: fc.integer({ min: 1, max: 3 }),
  backend: fc.constantFrom('rocksdb', 'rocksdb', 'hashmap'),
  cache: fc.constantFrom('2Ki', '64Ki', '16Mi'),
  timersInMemory: fc.constantFrom(4, 1000),
  checkpoint: fc.record({
    strategy: fc.constantFrom('changelog', 'incremental', 'full'),
    unalignedAfterMs: fc.constantFrom(0, undefined),
  }),
});
const round = fc.record({
  records: fc.array(record, { maxLength: 600, size: 'max' }),
  turns: fc.nat(3),
  next: fc.constantFrom('nothing', 'checkpoint', 'checkpoint and crash', 'crash', 'restore'),
  tuning,
});

test('every kind of state and timer matches a plain model through eviction, checkpoints, crashes and rescaling', async () => {
  const property = fc.asyncProperty(tuning, fc.array(round, { minLength: 2, maxLength: 6 }), async (first, rounds) => {
    await using run = await testJob(job, { ...first, maxParallelism: 12 });
    const sent = [];
    for (const { records, turns, next, tuning } of rounds) {
      const stamped = records.map((one, i) => ({ ...one, id: sent.length + i + 1, time: sent.length + i }));
      sent.push(...stamped);
      const sending = run.send('in', stamped).catch(() => {});
      for (let turn = 0; turn < turns; turn++) await setImmediate();
      if (next.startsWith('checkpoint')) await run.checkpoint();
      if (next.endsWith('crash')) await run.crash(tuning);
      if (next === 'restore') await run.restore(tuning);
      await sending;
    }
    await run.end();
    assert.deepEqual(
      run.output('out').toSorted((a, b) => a.key - b.key || a.nth - b.nth),
      modelOf(sent),
    );
  });
  await fc.assert(property, { seed: 11, numRuns: Number(process.env.PROPERTY_RUNS ?? 20), endOnFailure: true });
});
