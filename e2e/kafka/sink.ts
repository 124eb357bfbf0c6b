import assert from 'node:assert/strict';
import { stat } from 'node:fs/promises';
import { describe, it } from 'node:test';
import kafkajs from 'kafkajs';
import { broker, until } from './broker.ts';
import { prepare, publish, range, sorted, write } from './job.ts';
import { writer } from './writer.ts';

describe('kafka.sink', () => {
  it('publishes in order through overlapping transactions and reused ids, and aborts the rest on close', async () => {
    const topic = await broker.topic();
    {
      await using out = await writer<number>(topic);
      assert.equal(await out.prepare(), undefined);
      for (const round of range(0, 4)) {
        const pending = [0, 1].map((half) => {
          for (const n of range(0, 50)) out.write(round * 100 + half * 50 + n, Number.NaN, '+I');
          return out.prepare();
        });
        for (const prepared of pending) await out.commit!((await prepared)!.transaction);
      }
      await write(out, range(1e6, 1.1e6));
    }
    assert.ok(
      Number((await broker.admin.fetchTopicOffsets(topic))[0]!.high) > 10_000,
      'records stream before a barrier',
    );
    assert.deepEqual(await broker.committedValues(topic), range(0, 400));
  });

  it("places keys as Java's producer does", async () => {
    const topic = await broker.topic(12);
    const keys = range(0, 500).map((n) => 'ключ-k'.slice(n % 7) + n);
    await using out = await writer<string>(topic, { key: (key: string) => key });
    await publish(out, keys);
    const place = kafkajs.Partitioners.JavaCompatiblePartitioner();
    const partitionMetadata = (await broker.admin.fetchTopicMetadata({ topics: [topic] })).topics[0]!.partitions;
    const found = await broker.committed(topic);
    assert.equal(found.length, keys.length);
    for (const message of found) assert.equal(message.partition, place({ topic, partitionMetadata, message }));
  });

  it('spreads records without a key, holding the job back while the broker catches up', async () => {
    const topic = await broker.topic(3);
    await using out = await writer<{ n: number; pad: string }>(topic);
    for (const n of range(0, 2000)) out.write({ n, pad: 'x'.repeat(10_000) }, Number.NaN, '+I');
    const held = out.flush!();
    assert.ok(held);
    await held;
    assert.equal(out.flush!(), undefined);
    await publish(out, []);
    const found = await broker.committed(topic);
    assert.equal(new Set(found.map(({ partition }) => partition)).size, 3);
    assert.deepEqual(sorted(found.map(({ value }) => JSON.parse(String(value)).n)), range(0, 2000));
  });

  for (const compression of ['gzip', 'snappy', 'lz4', 'zstd']) {
    it(`writes ${compression} that Java can read`, async () => {
      const topic = await broker.topic(1, { 'compression.type': 'uncompressed' });
      const records = range(0, 10_000).map((n) => `${'the same words '.repeat(10)}${n}`);
      await using out = await writer<string>(topic, { compression });
      const { backup } = await publish(out, records);
      assert.ok((await stat(backup!)).size < records.join().length / 4);
      assert.deepEqual(await broker.committedValues(topic), records);
    });
  }

  it('writes headers, event times and tombstones', async () => {
    const topic = await broker.topic();
    type Row = { id: number; name: string | null };
    await using out = await writer<Row>(topic, {
      key: ({ id }: Row) => id,
      value: ({ name }: Row) => name,
      headers: ({ id }: Row) => (id === 1 ? { from: 'é', raw: Buffer.from([255]) } : undefined),
    });
    const now = Date.now();
    out.write({ id: 1, name: 'a' }, now, '+I');
    out.write({ id: 2, name: null }, 5, '+I');
    out.write({ id: 3, name: 'c' }, now + 1, '-D');
    await publish(out, []);
    assert.deepEqual(
      (await broker.committed(topic)).map(({ key, value, headers, timestamp }) => [
        String(key),
        value?.toString(),
        headers,
        Number(timestamp),
      ]),
      [
        ['1', '"a"', { from: Buffer.from('é'), raw: Buffer.from([255]) }, now],
        ['2', undefined, {}, 5],
        ['3', undefined, {}, now + 1],
      ],
    );
  });

  it("keeps batches within the topic's limit, and refuses a record past it", async () => {
    const topic = await broker.topic(1, { 'max.message.bytes': '2000' });
    await using out = await writer<string>(topic);
    const records = [...range(0, 500).map(String), 'x'.repeat(1900)];
    await publish(out, records);
    assert.throws(
      () => out.write('x'.repeat(2000), 0, '+I'),
      /A record of 2\d+ bytes is too large for .* max.message.bytes is 2000/,
    );
    assert.deepEqual(await broker.committedValues(topic), records);
  });

  it("raises the broker's refusal of a background write from flush and prepare", async () => {
    const topic = await broker.topic(1, { 'cleanup.policy': 'compact' });
    await using out = await writer<string>(topic);
    out.write('x'.repeat(600_000), Number.NaN, '+I');
    await until(() =>
      out.flush!()?.then(
        () => false,
        () => true,
      ),
    );
    await assert.rejects(out.flush!()!, /INVALID_RECORD/);
    await assert.rejects(prepare(out, []), /INVALID_RECORD/);
  });

  it('sends a batch that is not full without waiting for a checkpoint', async () => {
    const topic = await broker.topic();
    await using out = await writer<number>(topic);
    for (const count of [1, 2]) {
      await write(out, [count]);
      await until(async () => (await broker.highWatermark(topic)) === count);
    }
    await publish(out, []);
    assert.deepEqual(await broker.committedValues(topic), [1, 2]);
  });

  it('uses partitions that were added', async () => {
    const topic = await broker.topic();
    await using out = await writer<number>(topic, { key: (n: number) => n });
    await publish(out, [0]);
    await broker.admin.createPartitions({ topicPartitions: [{ topic, count: 3 }] });
    await broker.ready(topic, 3);
    for (const n of [1, 2]) await publish(out, [n]);
    await publish(out, range(3, 100));
    const found = await broker.committed(topic);
    assert.deepEqual([found.length, new Set(found.map(({ partition }) => partition)).size], [100, 3]);
  });

  it('says where a timestamp that the topic refuses came from', async () => {
    await using out = await writer<number>(await broker.topic());
    out.write(1, Date.now() + 86_400_000, '+I');
    await assert.rejects(out.prepare(), /INVALID_TIMESTAMP.* their event time .*message.timestamp.after.max.ms/);
  });

  it('says when no transaction timeout fits', async () => {
    const topic = await broker.topic();
    await assert.rejects(writer(topic, { transactionTimeout: '1h' }), /refuses a transaction timeout of 3600000 ms/);
    await assert.rejects(writer(topic, {}, { checkpointIntervalMs: 200_000 }), /transaction.max.timeout.ms/);
    await assert.rejects(writer(topic, { transactionTimeout: '50ms' }), /must exceed the checkpoint interval/);
  });
});
