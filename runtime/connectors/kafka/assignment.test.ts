import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { workerFor } from './assignment.ts';
import { murmur2 } from './murmur2.ts';

test('the hash gives the values in the tests of Kafka itself', () => {
  for (const [text, hash] of [
    ['21', -973932308],
    ['foobar', -790332482],
    ['a-little-bit-long-string', -985981536],
    ['a-little-bit-longer-string', -1486304829],
    ['abc', 479470107],
  ] as const) {
    assert.equal(murmur2(Buffer.from(text)), hash & 0x7fffffff);
  }
});

test("workers' shares of a topic differ by at most one", async () => {
  const count = fc.integer({ min: 1, max: 50 });
  await fc.assert(
    fc.property(fc.string(), count, count, (topic, partitions, parallelism) => {
      const shares = new Array(parallelism).fill(0);
      for (let partition = 0; partition < partitions; partition++)
        shares[workerFor({ topic, partition }, parallelism)]++;
      return Math.max(...shares) - Math.min(...shares) <= 1;
    }),
    { seed: 1 },
  );
});
