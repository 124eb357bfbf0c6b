import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { defineJob } from './index.ts';
import { testJob } from './testing.ts';

const connector = { kind: 'replaced', open: assert.fail };
const start = (define, options = {}) => testJob(defineJob(define), options);
const echo = () => ({ onRecord: (record, ctx) => ctx.emit(record) });
const sorted = (values) => values.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));

test('map, filter, flatMap and union', async () => {
  await using run = await start((job) => {
    const doubled = job.source('a', connector).map((n) => n * 2);
    const repeated = job.source('b', connector).flatMap((n) => [n, n]);
    doubled
      .union(repeated)
      .filter((n) => n > 2)
      .sink('out', connector);
  });
  await run.send('a', [1, 2]);
  await run.send('b', [1, 7]);
  assert.deepEqual(run.output('out'), [4, 7, 7]);
});

for (const parallelism of [1, 2]) {
  test(`a reused or changed record does not alter what was emitted (parallelism ${parallelism})`, async () => {
    await using run = await start(
      (job) => {
        const reused = { n: 0, tags: [] };
        const shared = job.source('in', connector).map((n) => Object.assign(reused, { n }));
        shared.map((record) => ({ n: record.tags.push('changed') })).sink('changer', connector);
        shared
          .keyBy((record) => record.n)
          .process('keyed', echo)
          .sink('keyed out', connector);
        shared.map((record) => record.tags.length).sink('witness', connector);
      },
      { parallelism },
    );
    await run.send('in', [1, 2, 3]);
    assert.deepEqual(
      sorted(run.output('keyed out')),
      [1, 2, 3].map((n) => ({ n, tags: [] })),
    );
    assert.deepEqual(run.output('witness'), [0, 0, 0]);
  });
}

test('two keyed streams share state, and side outputs get what is emitted to them', async () => {
  const define = (job) => {
    const byId = (uid) => job.source(uid, connector).keyBy((record) => record.id);
    const named = byId('orders')
      .connect(byId('names'))
      .process('join', (state, step) => {
        const [name, unknown] = [state.value('name'), step.counter('unknown')];
        return {
          onRight: (record) => name.update(record.name),
          onLeft(order, ctx) {
            if (name.value()) return ctx.emit(name.value());
            unknown.inc();
            ctx.emitTo('unknown', order.id);
          },
        };
      })
      .named('Name the orders');
    named.sink('out', connector);
    named.sideOutput('unknown').sink('rest', connector);
  };
  await using run = await start(define, { parallelism: 3 });
  await run.send('names', [{ id: 1, name: 'one' }]);
  await run.send('orders', [{ id: 1n }, { id: '1' }]);
  assert.deepEqual([run.output('out'), run.output('rest')], [['one'], ['1']]);
  assert.equal(run.metric('Name the orders', 'unknown'), 1);
});

describe('operator state', () => {
  test('a split list is dealt out and a union list is shared when the parallelism changes', async () => {
    const seen = [];
    await using run = await start((job) => {
      job.source('in', connector).process('lists', (state, step) => {
        const [split, union] = [state.splitList('split'), state.unionList('union')];
        return {
          open: async () => void seen.push([step.workerIndex, split.get(), union.get()]),
          onRecord: (record) => [split.add(record), union.add(record)],
        };
      });
    });
    await run.send('in', ['a', 'b', 'c']);
    await run.restore({ parallelism: 2 });
    assert.deepEqual(sorted(seen.slice(1)), [
      [0, ['a', 'c'], ['a', 'b', 'c']],
      [1, ['b'], ['a', 'b', 'c']],
    ]);
    await run.restore({ parallelism: 1 });
    assert.deepEqual(seen.at(-1), [0, ['a', 'c', 'b'], ['a', 'b', 'c', 'a', 'b', 'c']]);
  });

  test('broadcast state reaches every worker, old and new, and only onBroadcast changes it', async () => {
    await using run = await start(
      (job) => {
        job
          .source('in', connector)
          .keyBy((n) => n)
          .connect(job.source('rules', connector).broadcast())
          .process('scale', (state) => {
            const rules = state.broadcast('rules');
            return {
              onBroadcast: (factor) => rules.put('factor', factor),
              onRecord: (n, ctx) => (n < 0 ? rules.clear() : ctx.emit(n * rules.get('factor'))),
            };
          })
          .sink('out', connector);
      },
      { parallelism: 2 },
    );
    await run.send('rules', [10]);
    await run.restore({ parallelism: 4 });
    await run.send('in', [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    assert.deepEqual(sorted(run.output('out')), [10, 20, 30, 40, 50, 60, 70, 80, 90]);
    await assert.rejects(run.send('in', [-1]), /"rules" can be changed only in onBroadcast/);
  });
});

describe('watermarks', () => {
  const twoSources = (options) => (job) => {
    const timed = (uid) => job.source(uid, connector, { eventTime: (time) => time, ...options });
    timed('a')
      .union(timed('b'), job.source('untimed', connector))
      .keyBy(() => 'all')
      .process('probe', () => ({ onRecord: (_, ctx) => ctx.emit(ctx.watermark) }))
      .sink('out', connector);
  };
  async function watermarkOf(run) {
    await run.send('untimed', [0]);
    return run.output('out').at(-1);
  }

  test('follow the slower source, less the bound, and do not go back after a crash or rescale', async () => {
    await using run = await start(twoSources({ outOfOrder: 10 }));
    await run.send('a', [500, 400]);
    assert.equal(await watermarkOf(run), Number.NEGATIVE_INFINITY);
    await run.send('b', [100]);
    assert.equal(await watermarkOf(run), 89);
    await run.checkpoint();
    await run.crash({ parallelism: 3 });
    assert.equal(await watermarkOf(run), 89);
    await run.send('b', [900]);
    assert.equal(await watermarkOf(run), 489);
  });

  test('failure 24: pass a silent source only once it has caught up, and wait for it again when it returns', async () => {
    await using run = await start(twoSources({ idleAfter: '1min' }));
    await run.setBacklog('b', true);
    await run.advanceTime('2min');
    await run.send('a', [500]);
    assert.equal(await watermarkOf(run), Number.NEGATIVE_INFINITY);
    await run.setBacklog('b', false);
    await run.advanceTime('1min');
    assert.equal(await watermarkOf(run), 499);
    await run.send('b', [100]);
    await run.send('a', [700]);
    assert.equal(await watermarkOf(run), 499);
  });
});

test('open and close are awaited', async () => {
  const calls = [];
  const slowly = (name) => () => new Promise((resolve) => setTimeout(() => resolve(calls.push(name)), 5));
  await using run = await start((job) => {
    job
      .source('in', connector)
      .process('step', () => ({ open: slowly('open'), onRecord: () => calls.push('record'), close: slowly('close') }));
  });
  await run.send('in', [1]);
  await run.end();
  assert.deepEqual(calls, ['open', 'record', 'close']);
});

describe('mistakes are named', () => {
  const running = {
    'an async filter': [(stream) => stream.filter(async () => false), /a filter function must not be async/],
    'an async handler': [(stream) => stream.process('p', () => ({ async onRecord() {} })), /must not be async/],
    'a flatMap that returns text': [(stream) => stream.flatMap(() => 'ab'), /must return an array/],
    'a missing key': [
      (stream) => stream.keyBy((record) => record.nope).process('p', echo),
      /record 1 of .*a key must be .* not undefined/,
    ],
    'an unread side output': [
      (stream) => stream.process('p', () => ({ onRecord: (r, ctx) => ctx.emitTo('x', r) })),
      /nothing reads the side output "x"/,
    ],
    'a timer without onTimer': [
      (stream) => stream.keyBy(() => 1).process('p', () => ({ onRecord: (_, ctx) => ctx.timers.onEventTime(1) })),
      /onTimer/,
    ],
  };
  for (const [name, [build, message]] of Object.entries(running)) {
    test(name, async () => {
      await using run = await start((job) => build(job.source('in', connector)).sink('out', connector));
      await assert.rejects(run.send('in', [{}]), message);
    });
  }

  test('a repeated uid, a missing uid, a missing param and an event time that is no number', async () => {
    await assert.rejects(
      start((job) => job.source('x', connector).sink('x', connector)),
      /two steps have the uid "x"/,
    );
    await assert.rejects(
      start((job) => job.source(connector)),
      /its uid/,
    );
    await assert.rejects(
      start((job) => job.param('toString')),
      /needs the param "toString"/,
    );
    await using run = await start((job) => void job.source('in', connector, { eventTime: (text) => text }));
    await assert.rejects(run.send('in', ['2024-01-01']), /eventTime must return a number .* '2024-01-01'/);
  });
});
