import assert from 'node:assert/strict';
import { test } from 'node:test';
import { liveHeapBytes, sliceOfBlock } from '../../../test/live-heap.ts';
import { defineJob, session, sliding, tumbling } from '../../sdk/index.ts';
import { testJob } from '../../sdk/testing.ts';

const connector = { kind: 'replaced', open: assert.fail };
const scripted = { eventTime: ({ time }) => time, watermark: () => undefined };
const count = { create: () => 0, add: (n) => n + 1, merge: (a, b) => a + b, result: (n) => n };
const at = (...times) => times.map((time) => ({ key: 'a', time }));
const range = (length, make) => Array.from({ length }, (_, i) => make(i));
const counts = (job) => job.output('out').map(({ start, end, value }) => [start, end, value]);

function counting(windows, { options, time = scripted, aggregate = count, state } = {}) {
  return defineJob((job) => {
    const keyed = job.source('in', connector, time ?? undefined).keyBy(({ key }) => key);
    keyed.window(windows, options).aggregate('counts', aggregate, state).sink('out', connector);
  });
}

test('a window fires at its last millisecond, again while it is kept, and then counts records as late', async () => {
  await using job = await testJob(counting(tumbling('1s'), { options: { allowedLateness: 50 } }));
  await job.send('in', at(-1, -1000));
  await job.watermark('in', -2);
  assert.deepEqual(job.output('out'), []);
  await job.watermark('in', 48);
  await job.send('in', at(-5));
  await job.watermark('in', 49);
  await job.send('in', at(-5, -6));
  const result = (value) => ({ value: { key: 'a', start: -1000, end: 0, value }, timestamp: -1, kind: '+I' });
  assert.deepEqual(job.events('out'), [{ watermark: -2 }, result(2), { watermark: 48 }, result(3), { watermark: 49 }]);
  assert.equal(job.metric('counts', 'late_records'), 2);
});

for (const windows of [tumbling(1000), sliding(3000, 1000), session(1000)]) {
  test(`a hot key sends few records through the exchange to ${windows.name}`, async () => {
    let merges = 0;
    const merge = (a, b) => {
      merges++;
      return a + b;
    };
    const definition = counting(windows, { time: { eventTime: ({ time }) => time }, aggregate: { ...count, merge } });
    await using job = await testJob(definition, { parallelism: 2 });
    await job.send('in', at(...range(20_000, (i) => i >> 1)));
    await job.end();
    assert.ok(job.metric('counts (combiner)', 'combined_records') > 19_900);
    assert.ok(merges < 100);
    const total = job.output('out').reduce((sum, { value }) => sum + value, 0);
    assert.equal(total, 20_000 * (windows.size / windows.slide || 1));
  });

  test(`${windows.name} leave no state behind`, async () => {
    const definition = counting(windows, { options: { allowedLateness: 500 } });
    await using job = await testJob(definition, { backend: 'hashmap', checkpoint: { strategy: 'full' } });
    await job.send('in', at(...range(2000, (i) => ((i * 7919) % 2000) * 1500)));
    const full = await job.checkpoint();
    await job.watermark('in', 1e7);
    assert.ok(full.fullBytes > 5000 && (await job.checkpoint()).fullBytes < 200);
  });

  test(`other windows cannot take over the state of ${windows.name}`, async () => {
    await using job = await testJob(counting(windows));
    await job.send('in', at(100, 1100));
    const changed = counting(sliding(3000, 700));
    await assert.rejects(job.restore({ job: changed }), new RegExp(`"${windows.name}" of step "counts"`));
    await job.crash({ job: changed, dropState: ['counts'] });
    await job.send('in', at(50));
    await job.end();
    assert.deepEqual(
      counts(job),
      [-2800, -2100, -1400, -700, 0].map((start) => [start, start + 3000, 1]),
    );
  });
}

test('combining does not keep the input alive that its keys were cut from', async () => {
  const definition = defineJob((job) => {
    job
      .source('in', connector, scripted)
      .map(({ id }) => sliceOfBlock(id))
      .keyBy((key) => key)
      .window(tumbling('1h'))
      .aggregate('counts', count)
      .sink('out', connector);
  });
  await using job = await testJob(definition);
  const before = liveHeapBytes();
  for (let second = 0; second < 10; second++) {
    await job.setTime(1000 * second);
    await job.send(
      'in',
      range(100, (i) => ({ id: 100 * second + i, time: 0 })),
    );
  }
  const grown = liveHeapBytes() - before;
  assert.ok(grown < 25e6, `${grown} of the input's 50 million bytes are alive`);
  await job.end();
  assert.equal(job.output('out').length, 1000);
});

test('combining rests while keys do not repeat', async () => {
  await using job = await testJob(counting(tumbling(1000)));
  await job.send('in', [...range(17_000, (key) => ({ key, time: 0 })), ...at(1, 2, 3)]);
  await job.end();
  assert.equal(job.metric('counts (combiner)', 'combined_records'), 0);
  assert.equal(job.output('out').length, 17_001);
});

test('a worker that has been idle combines no more sessions, and still combines plain windows', async () => {
  const combinedAfterIdleness = async (windows) => {
    await using job = await testJob(counting(windows, { time: { ...scripted, idleAfter: 100 } }), { parallelism: 2 });
    await job.send('in', at(1, 2, 3));
    await job.advanceTime(100);
    const before = job.metric('counts (combiner)', 'combined_records');
    assert.ok(before > 0);
    await job.send('in', at(4, 5, 6));
    return job.metric('counts (combiner)', 'combined_records') - before;
  };
  assert.equal(await combinedAfterIdleness(session(1000)), 0);
  assert.equal(await combinedAfterIdleness(tumbling(1000)), 2);
});

test('thousands of open sessions of one key merge in any order, with a tiny cache', async () => {
  await using job = await testJob(counting(session(10)), { cache: '64kb' });
  const shuffled = range(3000, (i) => (i * 7919) % 3000);
  await job.send('in', at(...shuffled.map((i) => i * 20)));
  await job.restore({ parallelism: 2 });
  await job.send('in', at(...shuffled.filter((i) => i % 1000 !== 999).map((i) => i * 20 + 10)));
  await job.end();
  assert.deepEqual(
    counts(job),
    range(3, (i) => [i * 20_000, i * 20_000 + 19_990, 1999]),
  );
});

for (const parallelism of [1, 2]) {
  test(`an input that returns from idleness behind the others has each late record set aside, at parallelism ${parallelism}`, async () => {
    const definition = defineJob((job) => {
      const windows = job
        .source('busy', connector, scripted)
        .union(job.source('quiet', connector, { ...scripted, idleAfter: 100 }))
        .keyBy(({ key }) => key)
        .window(tumbling(10), { allowedLateness: 10, lateTo: 'late' })
        .aggregate('counts', count);
      windows.sink('out', connector);
      windows.sideOutput('late').sink('late', connector);
    });
    await using job = await testJob(definition, { parallelism });
    await job.send('quiet', at(1, 2));
    await job.advanceTime(100);
    await job.watermark('busy', 25);
    await job.send('quiet', at(3, 4, 11, 12));
    assert.deepEqual(job.output('late'), at(3, 4));
    assert.deepEqual(counts(job).map(String), ['0,10,2', '10,20,1', '10,20,2']);
  });
}

test('accumulators are migrated, also those that a checkpoint found on their way', async () => {
  await using job = await testJob(counting(tumbling(10)), { checkpoint: { unalignedAfterMs: 0 } });
  await job.send('in', at(1, 2));
  await job.checkpoint();
  await job.send('in', at(3, 4, 5));
  await job.checkpoint();
  const aggregate = {
    create: () => ({ n: 0 }),
    add: ({ n }) => ({ n: n + 1 }),
    merge: (a, b) => ({ n: a.n + b.n }),
    result: ({ n }) => n,
  };
  await job.crash({ job: counting(tumbling(10), { aggregate, state: { version: 1, migrate: (n) => ({ n }) } }) });
  await job.send('in', at(6));
  await job.end();
  assert.deepEqual(counts(job), [[0, 10, 6]]);
});

test('records that are arrays are not taken for partial results, and 1n is the key 1', async () => {
  const definition = defineJob((job) => {
    const keyed = job.source('in', connector, { eventTime: ([, time]) => time }).keyBy(([key]) => key);
    keyed.window(session(10)).aggregate('counts', count).sink('out', connector);
  });
  await using job = await testJob(definition, { parallelism: 2 });
  await job.send(
    'in',
    [1, 1n, 1, '1'].map((key, time) => [key, time]),
  );
  await job.end();
  assert.deepEqual(counts(job).map(String).sort(), ['0,12,3', '3,13,1']);
});

for (const [fault, settings, kind, message] of [
  ['a record without a timestamp', { time: null }, '+I', /step "counts" got a record without a timestamp/],
  ['a retraction', {}, '-U', /takes back an earlier one/],
  ['an add that returns nothing', { aggregate: { ...count, add() {} } }, '+I', /add function must return the acc/],
  ['an async add', { aggregate: { ...count, add: async () => 1 } }, '+I', /add must not be async/],
]) {
  test(`${fault} fails the job`, async () => {
    await using job = await testJob(counting(tumbling(10), settings));
    await assert.rejects(job.send('in', at(1), kind), message);
  });
}

test('wrong settings are refused before the job starts', async () => {
  assert.throws(() => tumbling(0), /tumbling: size: it must be at least 1 ms/);
  assert.throws(() => sliding('1min', 'often'), /sliding: slide: "often" is not a duration/);
  assert.throws(() => session(1.5), /whole number of milliseconds/);
  const start = (...args) => testJob(counting(...args));
  await assert.rejects(start('1min'), /must be tumbling\(size\)/);
  await assert.rejects(start(session(1), { options: { lateness: 1 } }), /no option "lateness"/);
  await assert.rejects(start(session(1), { options: { lateTo: 'late' } }), /call sideOutput\('late'\)/);
  await assert.rejects(start(session(1), { aggregate: { ...count, merge: 1 } }), /merge must be a function/);
  await assert.rejects(start(session(1), { state: { ttl: 1 } }), /no option "ttl"/);
});

for (const combine of [true, false]) {
  test(`a record that joins two sessions follows both, with combine set to ${combine}`, async () => {
    const aggregate = {
      create: () => '',
      add: (all, { time }) => `${all} ${time}`,
      merge: count.merge,
      result: String,
    };
    await using job = await testJob(counting(session(10), { aggregate, options: { combine } }));
    await job.send('in', at(25, 0, 8, 16, 17));
    await job.end();
    assert.deepEqual(counts(job), [[0, 35, ' 0 8 25 16 17']]);
  });
}
