import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { print } from './print.ts';

test('print writes whole lines in pieces that a pipe keeps together, and waits for each to be taken', async (t) => {
  const writer = await print().open({});
  const writes = [];
  const { write } = process.stdout;
  // The test runner's own reports are buffers.
  t.mock.method(process.stdout, 'write', (text, ...rest) =>
    typeof text === 'string' ? writes.push({ text, done: rest[0] }) : write.call(process.stdout, text, ...rest),
  );
  const long = 'é'.repeat(1500);
  writer.write({ id: 2n ** 60n }, 0, '+I');
  writer.write(long, 0, '+I');
  writer.write(long, 0, '-D');
  const flushed = writer.flush();
  const prepared = writer.prepare();
  assert.equal(await Promise.race([flushed, prepared, setImmediate('waiting')]), 'waiting');
  assert.equal(writes.length, 1);
  writes[0].done();
  await setImmediate();
  writes[1].done(new Error('broken pipe'));
  await assert.rejects(Promise.all([flushed, prepared]), /broken pipe/);
  assert.deepEqual(
    writes.map(({ text }) => text),
    [`{"id":1152921504606846976}\n"${long}"\n`, `{"kind":"-D","record":"${long}"}\n`],
  );
});
