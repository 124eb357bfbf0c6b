/** Weir 0.1.0 read test/sql/stored/in/1.jsonl, wrote `out` and took the savepoint. Never make them again. */
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { assertSameRows, committedLines } from '../../test/sql-rows.ts';
import { deliver, weir } from '../../test/weir-process.ts';

test('a script carries on from the state that an earlier release stored for it', async (t) => {
  const cwd = folderWith(t);
  cpSync(join(import.meta.dirname, '../../test/sql/stored'), cwd, { recursive: true });
  deliver(join(cwd, 'in'), '2.jsonl', [
    { kind: 'sale', sale: { shop: 'a', amount: 4 }, ts: '2024-01-01 00:01:05' },
    { kind: 'shop', shop: { name: 'a', address: { city: 'Bern', street: 'Kram' } }, ts: '2024-01-01 00:00:06' },
  ]);
  const { exitCode, stderr } = await weir(t, cwd, ['run', 'job.sql', '--port', '0', '--from-savepoint', 'savepoint']);
  assert.equal(exitCode, 0, stderr);
  const expected = {
    join: { Rome: [1, 1, 2, 4], Bern: [1, 1, 2, 4] },
    last: { a: [4] },
    list: { 'a,a,a,a': [3] },
    hop: { '01': [4], '02': [8], '03': [4] },
    'window join': { Appia: [1, 1, 2], Kram: [1, 1, 2] },
  };
  const rows = Object.entries(expected).flatMap(([query, results]) =>
    Object.entries(results).flatMap(([a, all]) => all.map((n) => JSON.stringify({ query, a, n }))),
  );
  assertSameRows(committedLines(join(cwd, 'out')), rows);
});
