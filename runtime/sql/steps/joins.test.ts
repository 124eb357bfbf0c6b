/** The joins that keep rows on the heap, with barriers and crashes at every point of their input. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { APPENDED, job, printing } from '../../../test/sql-scripts.ts';
import { testJob } from '../../sdk/testing.ts';

const TABLES = ['a', 'b']
  .map((name) => `CREATE TABLE ${name} (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) ${APPENDED};`)
  .join('');
const SELECT = 'SELECT a.k, a.v, b.v AS w, CAST(a.ts AS DATE) = CAST(b.ts AS DATE) AS x';
const windows = (name) => `TUMBLE(TABLE ${name}, DESCRIPTOR(ts), INTERVAL '1' SECOND) ${name}`;
const second = (row) => Math.floor(row[2] / 1000);
const JOINS = {
  regular: ['a JOIN b ON', () => true],
  window: [
    `${windows('a')} JOIN ${windows('b')} ON a.window_start = b.window_start AND a.window_end = b.window_end AND`,
    (a, b) => second(a) === second(b),
  ],
};

const round = fc.record({
  side: fc.constantFrom('a', 'b'),
  rows: fc.array(fc.tuple(fc.nat(2), fc.nat(3), fc.constantFrom(0, 0, 0, 90)), { minLength: 1, maxLength: 20 }),
  next: fc.constantFrom('nothing', 'nothing', 'checkpoint', 'crash', 'restore'),
  parallelism: fc.integer({ min: 1, max: 2 }),
});

for (const [kind, [from, meet]] of Object.entries(JOINS)) {
  test(`an inner ${kind} join of inserts gives each pair once`, () => {
    const script = job(printing(`${SELECT} FROM ${from} a.k = b.k AND a.v <= b.v`), TABLES);
    const property = fc.asyncProperty(fc.array(round, { minLength: 12, maxLength: 16 }), async (rounds) => {
      await using run = await testJob(script);
      const sent = { a: [], b: [] };
      for (const { side, rows, next, parallelism } of rounds) {
        for (const [k, v, gap] of rows) sent[side].push([k, v, (sent[side].at(-1)?.[2] ?? 0) + gap]);
        await run.send(side, sent[side].slice(-rows.length));
        if (next !== 'nothing') await run[next]({ parallelism });
      }
      await run.end();
      const pairs = sent.a.flatMap((a) =>
        sent.b.filter((b) => a[0] === b[0] && a[1] <= b[1] && meet(a, b)).map((b) => [a[0], a[1], b[1], true]),
      );
      assert.deepEqual(run.output('out').sort(), pairs.sort());
    });
    return fc.assert(property, { seed: 1, numRuns: 5, endOnFailure: true });
  });
}
