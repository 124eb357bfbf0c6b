import assert from 'node:assert/strict';
import { test } from 'node:test';
import { table, writeAll } from '../../../test/tables.ts';

test('prints rows as Flink does', async (t) => {
  const columns =
    'd DOUBLE, m DECIMAL(5, 2), ts TIMESTAMP(3), z TIMESTAMP_LTZ(3), y BYTES, mp MAP<STRING, INT>, r ROW<x INT>';
  const sink = table(columns, { connector: 'print', 'standard-error': 'true', 'print-identifier': 'out' })
    .sink()
    .create();
  const write = t.mock.method(process.stderr, 'write', (_text, done) => done());
  await writeAll(t, sink, [['-U', [1e21, 150, 1500, 1000, Buffer.from('hi'), new Map([['b', null]]), [1]]]]);
  assert.equal(
    write.mock.calls[0].arguments[0],
    'out> -U[1.0E21, 1.50, 1970-01-01T00:00:01.500, 1970-01-01T00:00:01Z, [104, 105], {b=null}, +I[1]]\n',
  );
});
