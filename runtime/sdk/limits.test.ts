import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defineJob } from './index.ts';
import { testJob } from './testing.ts';

const connector = { kind: 'replaced', open: assert.fail };
/** An array with that many levels inside it. */
const nested = (depth) => [depth === 0 ? 'leaf' : nested(depth - 1)];

/** Stores `valueFor(record)` under `keyOf(record)`, and emits what the key had before. */
function swapping(keyOf, valueFor) {
  return defineJob((job) =>
    job
      .source('in', connector)
      .keyBy(keyOf)
      .process('swap', (state) => {
        const last = state.value('last');
        return {
          onRecord(record, ctx) {
            ctx.emit(last.value() ?? null);
            last.update(valueFor(record));
          },
        };
      })
      .sink('out', connector),
  );
}

test('a key of any length keeps its own state, on both sides of where keys are hashed', async () => {
  const lengths = [...Array.from({ length: 10 }, (_, n) => 506 + n), 4097, 2 ** 20];
  const keys = lengths.flatMap((length) => ['a', 'b'].map((end) => end.padStart(length)));
  await using job = await testJob(swapping(String, (key) => keys.indexOf(key)));
  await job.send('in', keys);
  await job.restore({ parallelism: 2 });
  await job.send('in', keys);
  assert.deepEqual(
    job
      .output('out')
      .slice(keys.length)
      .sort((a, b) => a - b),
    [...keys.keys()],
  );
});

test('a record behind a keyBy, and a value in state, may nest 256 levels deep', async () => {
  await using job = await testJob(
    swapping(
      () => 'key',
      (record) => record,
    ),
    { parallelism: 2 },
  );
  await job.send('in', [nested(256)]);
  await job.restore();
  await job.send('in', [1]);
  assert.deepEqual(job.output('out').at(-1), nested(256));
  await assert.rejects(job.send('in', [nested(257)]), /nests over 256 levels deep/);

  await using storing = await testJob(swapping(() => 'key', nested));
  await assert.rejects(storing.send('in', [257]), /state "last": .*nests over 256 levels deep/);
});

test('a value in state may have 256 MiB', async () => {
  await using job = await testJob(swapping(String, (more) => Buffer.alloc(256 * 2 ** 20 + more)));
  await job.send('in', [-32]);
  await assert.rejects(job.send('in', [1]), /state "last": a value of \d+ bytes is over the 256 MiB limit/);
});
