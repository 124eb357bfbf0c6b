import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { measure } from './measure.ts';
import { digestOutput } from './records.ts';
import { checkExactlyOnce } from './steady/results.ts';

test('a measurement takes in the memory and CPU time of child processes', async () => {
  const child = `
    const held = Buffer.alloc(200 << 20, 1);
    while (process.cpuUsage().user < 400_000) Math.random();
    setTimeout(() => held, 1000);`;
  const usage = await measure(['sh', '-c', '"$0" -e "$1"; true', process.execPath, child]);
  assert.ok(usage.peakBytes > 200 << 20);
  assert.ok(usage.cpuSeconds > 0.3);
});

test('the digest of an output ignores order and uncommitted files, but not content', async (t) => {
  const digest = (files) => {
    const folder = mkdtempSync(join(tmpdir(), 'weir-digest-'));
    t.after(() => rmSync(folder, { recursive: true }));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return digestOutput(folder);
  };
  const expected = await digest({ a: '1\n2\n' });
  assert.equal(await digest({ a: '2\n', b: '1\n', '.c': '3\n' }), expected);
  assert.notEqual(await digest({ a: '1\n1\n' }), expected);
  await assert.rejects(digest({ '.a': '1\n' }), /Nothing was committed/);
});

test('the check of the steady job catches a repeat, a loss and lost state', () => {
  const load = { version: 1, keys: 1, valueBytes: 1, every: 2 };
  const check = (numbers, lost = 0) =>
    checkExactlyOnce(
      numbers.map((n) => ({ n, count: n + 1 - lost })),
      load,
    );
  check([1, 3, 5]);
  assert.throws(() => check([1, 3, 3, 5]), /record 3 where 5 belongs/);
  assert.throws(() => check([1, 5]), /record 5 where 3 belongs/);
  assert.throws(() => check([1, 3], 1), /the count 1, not 2/);
});
