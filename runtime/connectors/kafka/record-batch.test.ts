import assert from 'node:assert/strict';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { Reader, readRecordsBatch } from '@platformatic/kafka';
import * as fc from 'fast-check';
import { digestFile } from '../../storage/digest.ts';
import { EMPTY_FILE } from '../../storage/local-damage.ts';
import { appendToBackup, readBackup } from './backup.ts';
import { BatchBuilder, Draft } from './batch-builder.ts';
import { PartitionBuffer } from './partition-buffer.ts';
import { batchesIn } from './record-batch.ts';
import { RecordCursor } from './record-cursor.ts';

const raw = { name: 'raw', decode: (bytes) => bytes, encode: (bytes) => bytes };
const bytesOf = (field) => (field === null ? null : Buffer.from(field));

function encode(records, { compression = 'none', baseOffset = 0n } = {}) {
  const builder = new BatchBuilder();
  const draft = new Draft();
  for (const { key = null, value, headers = {}, timestamp = 0 } of records) {
    draft.setKey(key);
    draft.setValue(value);
    draft.setHeaders(Object.entries(headers).flat());
    draft.timestamp = timestamp;
    builder.append(draft, Number.POSITIVE_INFINITY);
  }
  const batch = builder.finish(compression);
  batch.stamp({ producerId: 7n, producerEpoch: 1 }, 0);
  batch.bytes.writeBigInt64BE(baseOffset);
  return batch;
}

test("any records come back from a batch, through our codec and through the client's", async () => {
  const field = fc.option(fc.oneof(fc.string({ unit: 'binary', maxLength: 200, size: 'max' }), fc.uint8Array()));
  const record = fc.record({
    key: field,
    value: field,
    headers: fc.dictionary(fc.string(), field, { maxKeys: 3 }),
    timestamp: fc.integer({ min: 0, max: 2 ** 50 }),
  });
  const compressions = fc.constantFrom('none', 'gzip', 'snappy', 'lz4', 'zstd');
  const property = fc.property(fc.array(record, { minLength: 1 }), compressions, (records, compression) => {
    const { bytes } = encode(records, { compression });
    const cursor = new RecordCursor([...batchesIn(bytes, 'here')][0]);
    const theirs = readRecordsBatch(Reader.from(bytes));
    for (const [offset, { key, value, headers, timestamp }] of records.entries()) {
      const entries = Object.entries(headers).map(([name, header]) => [name, bytesOf(header)]);
      const expected = [offset, timestamp, bytesOf(key), bytesOf(value), entries];
      assert.ok(cursor.next());
      const found = cursor.isTombstone ? null : cursor.value(raw);
      assert.deepEqual(
        [cursor.offset, cursor.timestamp, cursor.key(), found, Object.entries(cursor.headers())],
        expected,
      );
      const other = theirs.records[offset];
      const time = Number(theirs.firstTimestamp + other.timestampDelta);
      const named = other.headers.map(([name, header]) => [String(name), header]);
      assert.deepEqual([other.offsetDelta, time, other.key, other.value, named], expected);
    }
    assert.ok(!cursor.next());
  });
  await fc.assert(property, { seed: 1 });
});

test('a flipped bit fails the checksum, naming the place', () => {
  const { bytes } = encode([{ value: 'a' }], { baseOffset: 40n });
  bytes[bytes.length - 2] ^= 1;
  assert.throws(() => [...batchesIn(bytes, 'orders partition 3')], /orders partition 3 offset 40 fails its checksum/);
});

test('a buffer skips what lies before its position, and leaves a batch that is cut short for the next fetch', () => {
  const [first, second] = [10n, 13n].map((baseOffset) =>
    encode(
      [...'abc'].map((value) => ({ value })),
      { baseOffset },
    ),
  );
  const buffer = new PartitionBuffer({ topic: 'orders', partition: 3 }, { offset: 11 }, 16);
  const take = (records, bytes = 1000) => buffer.take((cursor) => String(cursor.value(raw)), { records, bytes });
  buffer.accept({ bytes: Buffer.concat([first.bytes, second.bytes.subarray(0, -1)]), aborted: [], stableEnd: 16 });
  const batch = take(10);
  assert.deepEqual([batch.records, batch.position.offset, batch.status], [['b', 'c'], 13, 'behind']);
  assert.equal(batch.locate(1), 'orders partition 3 offset 12');
  assert.equal(take(10), undefined);
  buffer.accept({ bytes: second.bytes, aborted: [], stableEnd: 16 });
  assert.deepEqual([take(10, 2).position.offset, take(1).status, buffer.bytes], [15, 'caughtUp', 0]);
});

test('a backup is read back whole or refused', async (t) => {
  const folder = await mkdtemp(join(tmpdir(), 'weir-backup-'));
  t.after(() => rm(folder, { recursive: true }));
  const path = join(folder, 'backup');
  const entries = [4, 0].map((partition) => ({ partition, batch: encode([{ value: `to ${partition}` }]) }));
  const backup = { path, digest: EMPTY_FILE };
  for (const entry of entries) await appendToBackup(backup, [entry]);
  assert.deepEqual(backup.digest, await digestFile(path));
  const read = () => Array.fromAsync(readBackup(path, 2));
  assert.deepEqual(await read(), [entries]);

  const whole = await readFile(path);
  for (const [bytes, message] of [
    [whole.subarray(0, -1), /cut short/],
    [whole.subarray(0, whole.length / 2), /holds 1 of 2 records/],
    [whole.with(-2, 0), /damaged/],
    [whole.with(0, 2), /has format 2/],
  ]) {
    await writeFile(path, bytes);
    await assert.rejects(read(), message);
  }
});
