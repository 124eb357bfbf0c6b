import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defineJob, tumbling } from '../sdk/index.ts';
import { testJob } from '../sdk/testing.ts';
import { RocksStore } from './rocks-store.ts';

const connector = { kind: 'replaced', open: assert.fail };
const KEYS = 3000;
const sum = (a, b) => a + b;
const round = Array.from({ length: KEYS }, (_, key) => key);

/** Gives how many keys the third round asked of RocksDB one by one, and how many together. */
async function readsOf(t, step) {
  const job = defineJob((job) =>
    step(job.source('in', connector, { eventTime: () => 1000 }).keyBy((key) => key)).sink('out', connector),
  );
  await using run = await testJob(job, { cache: '64Ki' });
  // A checkpoint makes a combiner pass on what it holds.
  const sendRound = () => run.send('in', round).then(() => run.checkpoint());
  await sendRound();
  await sendRound();
  const single = t.mock.method(RocksStore.prototype, 'get');
  const many = t.mock.method(RocksStore.prototype, 'getMany');
  await sendRound();
  return [single.mock.callCount(), many.mock.calls.flatMap((call) => call.arguments[0]).length];
}

test('the states that records read are fetched together, and the others are not', async (t) => {
  const [single, together] = await readsOf(t, (keys) =>
    keys.process('step', (state) => {
      const count = state.value('count');
      state.value('never read');
      return { onRecord: () => count.update((count.value() ?? 0) + 1) };
    }),
  );
  assert.ok(single < KEYS / 10, `${single} single reads`);
  assert.ok(together > KEYS / 2 && together <= KEYS, `${together} keys read together`);
});

test('so is the window that records fall into', async (t) => {
  const [single, together] = await readsOf(t, (keys) =>
    keys.window(tumbling('1m')).aggregate('sums', { create: () => 0, add: sum, merge: sum, result: Number }),
  );
  assert.ok(single < KEYS / 10, `${single} single reads`);
  assert.ok(together > KEYS / 2, `${together} keys read together`);
});
