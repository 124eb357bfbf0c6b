import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readAll, table } from '../../../test/tables.ts';

test('makes sequences and random values within their bounds, until the shortest sequence ends', async (t) => {
  const columns =
    'id BIGINT, n INT, big BIGINT, m DECIMAL(5, 2), s STRING, r ROW<a ARRAY<DOUBLE>>, ts TIMESTAMP_LTZ(3), gap INT';
  const options = {
    id: { kind: 'sequence', start: 5, end: 304 },
    n: { min: -1, max: 1 },
    m: { min: 1, max: 1.01 },
    s: { length: 7 },
    'r.a.element': { min: 2, max: 3 },
    ts: { 'max-past': '1h' },
    gap: { 'null-rate': 1 },
  };
  const fields = Object.entries(options).flatMap(([path, own]) =>
    Object.entries(own).map(([name, value]) => [`fields.${path}.${name}`, String(value)]),
  );
  const started = Date.now();
  const { records } = await readAll(
    t,
    table(columns, { connector: 'datagen', ...Object.fromEntries(fields) }).everyColumn(),
  );
  assert.deepEqual(
    records.map(([id]) => id),
    Array.from({ length: 300 }, (_, index) => index + 5),
  );
  assert.deepEqual(new Set(records.map((row) => row[1])), new Set([-1, 0, 1]));
  assert.deepEqual(new Set(records.map((row) => row[3])), new Set([100, 101]));
  for (const [, , big, , text, [array], time, gap] of records) {
    assert.equal(BigInt.asIntN(64, BigInt(big)), BigInt(big));
    assert.match(text, /^[\da-f]{7}$/);
    assert.ok(array.length === 3 && array.every((value) => value >= 2 && value <= 3));
    assert.ok(time >= started - 3_600_000 && time <= Date.now());
    assert.equal(gap, null);
  }
});
