import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defineJob } from '../sdk/index.ts';
import { testJob } from '../sdk/testing.ts';

const connector = { kind: 'replaced', open: assert.fail };
const records = (keys) => [...keys].map((key, time) => ({ key, time }));

function lookingUp(options) {
  return defineJob((job) => {
    job
      .source('in', connector, { eventTime: ({ time }) => time })
      .lookup('names', { key: ({ key }) => key, join: (_record, value) => value, retryDelay: 0, ...options })
      .sink('out', connector);
  });
}

/** A service whose calls end when the test says so. */
function heldService(t) {
  const calls = [];
  return {
    calls,
    load: (key) => new Promise((resolve) => calls.push({ key, answer: () => resolve(key.toUpperCase()) })),
    called: (count) => t.waitFor(() => assert.equal(calls.length, count), { interval: 2, timeout: 30_000 }),
  };
}

test('calls overlap up to the limit and are merged by key, and records keep their place among watermarks', async (t) => {
  const { calls, load, called } = heldService(t);
  await using job = await testJob(lookingUp({ load, concurrency: 3 }));
  const sent = job.send('in', records('abacd'));
  await called(3);
  calls[2].answer();
  await called(4);
  calls[3].answer();
  calls[1].answer();
  assert.deepEqual(job.events('out'), []);
  calls[0].answer();
  await sent;
  assert.deepEqual(
    job.events('out'),
    [...'ABACD'].flatMap((value, timestamp) => [{ value, timestamp, kind: '+I' }, { watermark: timestamp - 1 }]),
  );
  assert.equal(calls.length, 4);
});

test('a record that arrives later has its call started while an earlier one waits', async (t) => {
  const { calls, load, called } = heldService(t);
  await using job = await testJob(lookingUp({ load }));
  const first = job.send('in', records('a'));
  await called(1);
  const second = job.send('in', records('b'));
  await called(2);
  for (const call of calls) call.answer();
  await Promise.all([first, second]);
  assert.deepEqual(job.output('out'), ['A', 'B']);
});

test('an unaligned checkpoint completes while calls are pending, and a restore makes them again', async (t) => {
  const { calls, load, called } = heldService(t);
  await using job = await testJob(lookingUp({ load }), { checkpoint: { unalignedAfterMs: 0 } });
  const sent = job.send('in', records('abcb'));
  await called(3);
  calls[0].answer();
  await t.waitFor(() => assert.deepEqual(job.output('out'), ['A']), { timeout: 30_000 });
  await job.checkpoint();
  const interrupted = sent.catch(() => {});
  await job.crash({ job: lookingUp({ load: async (key) => `${key}2` }), parallelism: 2 });
  await interrupted;
  await job.send('in', records('cd'));
  assert.deepEqual(job.output('out'), ['A', 'b2', 'c2', 'b2', 'c2', 'd2']);
});

test('an aligned checkpoint waits for pending calls, so a restore repeats none', async (t) => {
  const { calls, load, called } = heldService(t);
  await using job = await testJob(lookingUp({ load }));
  const sent = job.send('in', records('ab'));
  await called(2);
  const checkpoint = job.checkpoint();
  for (const call of calls) call.answer();
  await Promise.all([sent, checkpoint]);
  await job.crash();
  assert.deepEqual(job.output('out'), ['A', 'B']);
  assert.equal(calls.length, 2);
});

test('the cache keeps the most recent keys, found or not, for their time, and shares no value', async () => {
  let loaded = '';
  const load = async (key) => {
    loaded += key;
    return key === 'x' ? undefined : { uses: 0 };
  };
  const join = (_record, value) => (value ? ++value.uses : 'none');
  await using job = await testJob(lookingUp({ load, join, cache: { size: 2, ttl: '1s' } }));
  for (const keys of ['aa', 'x', 'xa', 'b', 'a', 'x']) await job.send('in', records(keys));
  await job.advanceTime(999);
  await job.send('in', records('a'));
  assert.equal(loaded, 'axbx');
  await job.advanceTime(1);
  await job.send('in', records('a'));
  assert.equal(loaded, 'axbxa');
  assert.deepEqual(job.output('out'), [1, 1, 'none', 'none', 1, 1, 1, 'none', 1, 1]);
  assert.equal(job.metric('names', 'lookup_cache_hits'), 4);
});

test('a failed call is tried again', async () => {
  let attempts = 0;
  const load = async () => (++attempts < 3 ? Promise.reject(new TypeError('socket closed')) : 'found');
  await using job = await testJob(lookingUp({ load }));
  await job.send('in', records('a'));
  assert.deepEqual(job.output('out'), ['found']);
});

test('a call that never ends is aborted, and fails the job with its step and key', async () => {
  const signals = [];
  const load = (_key, signal) => new Promise(() => signals.push(signal));
  await using job = await testJob(lookingUp({ load, timeout: 5, retries: 1 }));
  const message = /step "names": the look-up of key 'a' failed 2 times: there was no answer within 5 ms/;
  await assert.rejects(job.send('in', records('a')), message);
  assert.deepEqual(
    signals.map(({ aborted }) => aborted),
    [true, true],
  );
});

test('a value that cannot be copied, and wrong options, are refused', async () => {
  await using job = await testJob(lookingUp({ load: async () => new URL('file:///') }));
  await assert.rejects(job.send('in', records('a')), /key 'a' failed: load must give plain data/);
  await assert.rejects(testJob(lookingUp({})), /lookup "names": load must be a function/);
  await assert.rejects(testJob(lookingUp({ load() {}, concurrency: 0 })), /concurrency must be a whole number/);
  await assert.rejects(testJob(lookingUp({ load() {}, cache: { max: 1 } })), /no option "max"/);
});
