import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { kafka } from '../../runtime/connectors/kafka/index.ts';
import { broker, until } from './broker.ts';
import { messages, range, reading, sorted } from './job.ts';

const source = (topic: string | string[] | RegExp, options = {}) =>
  kafka.source<number>({ brokers: broker.brokers, topic, ...options });

async function filled(count: number, partitions = 1, config = {}) {
  const topic = await broker.topic(partitions, config);
  await broker.send(
    topic,
    range(0, count).map((n) => ({ value: String(n), partition: n % partitions })),
  );
  return topic;
}

describe('kafka.source', () => {
  it('shares partitions among workers, and resumes inside a batch at another parallelism', async () => {
    const topic = await filled(15_000, 5);
    const seen: number[] = [];
    const restored = new Map<string, number>();
    for (const workerIndex of range(0, 2)) {
      await using run = await reading(source(topic), { workerIndex, parallelism: 2 });
      assert.ok([2, 3].includes((await run.read()).length), 'the first read reports every split');
      await run.until(() => run.records.length > 0);
      assert.equal(run.records.length, 1000);
      seen.push(...run.records);
      for (const [split, position] of run.positions) restored.set(split, position);
    }
    for (const workerIndex of range(0, 3)) {
      await using run = await reading(source(topic, { startFrom: 'latest' }), {
        workerIndex,
        parallelism: 3,
        restored,
      });
      seen.push(...(await run.all()));
    }
    assert.deepEqual(sorted(seen), range(0, 15_000));
  });

  it('starts from latest', async () => {
    const topic = await filled(10);
    await using run = await reading(source(topic, { startFrom: 'latest' }));
    await broker.send(topic, messages([10]));
    assert.deepEqual(await run.all(1), [10]);
  });

  it('starts from a timestamp, and at the end where all is older', async () => {
    const topic = await broker.topic(2);
    const now = Date.now();
    await broker.send(
      topic,
      range(0, 8).map((n) => ({ value: String(n), partition: n < 2 ? 1 : 0, timestamp: String(now + n) })),
    );
    await using run = await reading(source(topic, { startFrom: { timestamp: new Date(now + 5).toISOString() } }));
    assert.deepEqual(await run.all(), [5, 6, 7]);
    assert.equal(run.positions.get(`${topic}:1`), 2);
  });

  it("starts from a group's offsets, and refuses a group that has none", async () => {
    const topic = await filled(8, 2);
    await broker.admin.setOffsets({ groupId: 'old', topic, partitions: [{ partition: 0, offset: '3' }] });
    await using run = await reading(source(topic, { startFrom: { group: 'old' } }));
    assert.deepEqual(sorted(await run.all()), [1, 3, 5, 6, 7]);
    await assert.rejects(reading(source(topic, { startFrom: { group: 'typo' } })), /the group typo has no offsets/);
  });

  it('reads new partitions from their start, while running and after a restore', async () => {
    const topic = await filled(2);
    const discovering = source(topic, { startFrom: 'latest', discoverEvery: '200ms' });
    await using run = await reading(discovering);
    await run.read();
    const restored = new Map(run.positions);
    await broker.admin.createPartitions({ topicPartitions: [{ topic, count: 2 }] });
    await broker.ready(topic, 2);
    await broker.send(topic, messages([7, 8], { partition: 1 }));
    assert.deepEqual(await run.all(2), [7, 8]);
    await using later = await reading(discovering, { restored });
    assert.deepEqual(await later.all(), [7, 8]);
  });

  it('reads several topics, and keeps the position of one that was dropped', async () => {
    const topics = [await filled(2), await filled(3)];
    await using run = await reading(source(topics), { restored: new Map([['gone:0', 17]]) });
    assert.deepEqual(sorted(await run.all()), [0, 0, 1, 1, 2]);
    assert.deepEqual([run.positions.get('gone:0'), run.statuses.get('gone:0')], [17, 'finished']);
  });

  it('takes in topics that come to match, names one that is deleted, and restarts without it', async () => {
    const first = await filled(2);
    const matching = source(new RegExp(`^${first}`), { discoverEvery: '200ms', retryFor: '2s' });
    await using run = await reading(matching);
    await run.all(2);
    const second = await broker.topic(1, {}, `${first}-more`);
    await broker.send(second, messages([2]));
    assert.deepEqual(await run.all(3), [0, 1, 2]);
    await broker.admin.deleteTopics({ topics: [first] });
    await assert.rejects(run.all(4), new RegExp(`UNKNOWN_TOPIC_OR_PARTITION \\(topic ${first}:`));
    await broker.send(second, messages([3]));
    await using later = await reading(matching, { restored: run.checkpoint });
    assert.deepEqual(await later.all(1), [3]);
  });

  it('hides aborted and open transactions, wherever it starts', async () => {
    const topic = await broker.topic();
    await using producer = await broker.producer({ transactionalId: topic, idempotent: true, maxInFlightRequests: 1 });
    for (const [values, end] of [
      [[0, 1], 'commit'],
      [[-1, -2], 'abort'],
      [[2], 'commit'],
      [[-3], 'abort'],
    ] as const) {
      const transaction = await producer.transaction();
      // This key looks like an abort marker's.
      for (const message of messages([...values], { key: Buffer.alloc(4) }))
        await transaction.send({ topic, messages: [message] });
      await transaction[end]();
    }
    const open = await producer.transaction();
    await open.send({ topic, messages: messages([3]) });
    await using run = await reading(source(topic));
    assert.deepEqual(await run.all(), [0, 1, 2]);
    assert.equal(run.positions.get(`${topic}:0`), 10);
    await using inside = await reading(source(topic), { restored: new Map([[`${topic}:0`, 4]]) });
    assert.deepEqual(await inside.all(), [2]);
    await open.commit();
    assert.deepEqual(await run.all(4), [0, 1, 2, 3]);
  });

  it('steps over the gaps of a compacted topic', async () => {
    const topic = await broker.topic(1, {
      'cleanup.policy': 'compact',
      'segment.ms': '1',
      'min.cleanable.dirty.ratio': '0',
    });
    const timestamp = String(Date.now() - 10_000);
    await broker.send(
      topic,
      [...'abcbd'].map((key, n) => ({ key, value: String(n), timestamp })),
    );
    await broker.send(topic, [{ key: 'd', value: '5', timestamp }]);
    await broker.send(topic, [{ key: 'e', value: '6' }]);
    await until(async () => {
      await using run = await reading(source(topic));
      return String(await run.all()) === '0,2,3,5,6';
    });
    await using run = await reading(source(topic), { restored: new Map([[`${topic}:0`, 4]]) });
    assert.deepEqual(await run.all(), [5, 6]);
  });

  it('reaches a stop although compaction has removed the records and emptied the batches before it', async () => {
    const topic = await broker.topic(1, {
      'cleanup.policy': 'compact',
      'segment.ms': '1',
      'min.cleanable.dirty.ratio': '0',
      'delete.retention.ms': '0',
    });
    await using producer = await broker.producer({ transactionalId: topic, idempotent: true, maxInFlightRequests: 1 });
    for (const [key, value, end] of [
      ['a', '0', 'commit'],
      ['b', '1', 'commit'],
      ['a', '-1', 'abort'],
      ['b', null, 'commit'],
    ] as const) {
      const transaction = await producer.transaction();
      await transaction.send({ topic, messages: [{ key, value }] });
      await transaction[end]();
    }
    await until(async () => {
      await broker.send(topic, [{ key: 'later', value: '9' }]);
      await using run = await reading(source(topic, { metadata: true, stopAt: { offsets: { 0: 8 } } }));
      await run.until(() => run.statuses.get(`${topic}:0`) === 'finished');
      return String(run.records.map(({ offset }) => offset)) === '0';
    });
  });

  for (const codec of ['gzip', 'snappy', 'lz4', 'zstd']) {
    it(`reads ${codec} as Java writes it`, async () => {
      await using run = await reading(source(await filled(20_000, 1, { 'compression.type': codec })));
      await run.all();
      assert.deepEqual(run.records, range(0, 20_000));
    });
  }

  it('reads batches larger than a fetch', async () => {
    const topic = await broker.topic(2, { 'max.message.bytes': '5000000' });
    for (const partition of [0, 1, 0]) await broker.send(topic, messages(['x'.repeat(3e6)], { partition }));
    await using run = await reading(kafka.source<string>({ brokers: broker.brokers, topic }));
    assert.deepEqual(
      (await run.all()).map(({ length }) => length),
      [3e6, 3e6, 3e6],
    );
  });

  it('gives metadata and tombstones when asked', async () => {
    const topic = await broker.topic();
    const timestamp = Date.now();
    await broker.send(topic, [
      { key: 'é', value: '9007199254740993', headers: { trace: 'abc' }, timestamp: String(timestamp) },
      { key: 'é', value: null, timestamp: '5' },
    ]);
    await using run = await reading(kafka.source({ brokers: broker.brokers, topic, metadata: true }));
    assert.deepEqual(await run.all(), [
      {
        topic,
        partition: 0,
        offset: 0,
        timestamp,
        key: 'é',
        value: 9007199254740993n,
        headers: { trace: Buffer.from('abc') },
      },
      { topic, partition: 0, offset: 1, timestamp: 5, key: 'é', value: null, headers: {} },
    ]);
    await using plain = await reading(source(topic));
    assert.deepEqual(await plain.all(), [9007199254740993n]);
  });

  it("gives the broker's time where the topic uses it", async () => {
    const topic = await broker.topic(1, { 'message.timestamp.type': 'LogAppendTime' });
    const before = Date.now();
    await broker.send(topic, messages([1], { timestamp: '5' }));
    await using run = await reading(kafka.source({ brokers: broker.brokers, topic, metadata: true }));
    assert.ok((await run.all())[0]!.timestamp >= before);
  });

  it('leaves a paused partition unread, and never calls it caught up', async () => {
    const topic = await broker.topic(3);
    await using run = await reading(source(topic));
    await run.all();
    run.paused.add(`${topic}:0`);
    await broker.send(
      topic,
      [0, 1].map((partition) => ({ partition, value: String(partition) })),
    );
    await run.until(() => run.records.length > 0 && run.statuses.get(`${topic}:0`) === 'behind');
    assert.deepEqual(run.records, [1]);
    assert.equal(run.statuses.get(`${topic}:2`), 'caughtUp');
    run.paused.clear();
    assert.deepEqual(await run.all(), [1, 0]);
  });

  it('commits checkpointed offsets for lag monitors', async () => {
    const topic = await filled(5, 2);
    await using run = await reading(source(topic));
    await run.all();
    await run.reader.checkpointed!(run.positions);
    const [group] = await broker.admin.fetchOffsets({ groupId: 'weir.test.job.step', topics: [topic] });
    assert.deepEqual(Object.fromEntries(group!.partitions.map(({ partition, offset }) => [partition, offset])), {
      0: '3',
      1: '2',
    });
  });

  it('stops at a malformed record, having given those before it', async () => {
    const topic = await broker.topic();
    await broker.send(topic, [
      { value: '0' },
      { value: '1' },
      { value: Buffer.from([0x22, 0xff, 0x22]) },
      { value: '3' },
    ]);
    await using run = await reading(source(topic));
    await assert.rejects(run.all(), new RegExp(`${topic} partition 0 offset 2: the record is not valid UTF-8`));
    assert.deepEqual([run.records, [...run.positions.values()]], [[0, 1], [2]]);
  });

  it('stops when its offsets are gone', async () => {
    const topic = await filled(10);
    await broker.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '7' }] });
    const from = (offset: number) => reading(source(topic), { restored: new Map([[`${topic}:0`, offset]]) });
    await assert.rejects(from(3), new RegExp(`Offsets 3 to 6 of ${topic} partition 0 were deleted`));
    await assert.rejects(from(50), /at offset 50 of .* which ends at 10/);
    const restored = new Map([
      [`${topic}:0`, 3],
      [`${topic}:0:stop`, 3],
    ]);
    await using stopped = await reading(source(topic, { stopAt: 'latest' }), { restored });
    assert.deepEqual(await stopped.all(), []);
  });

  it('stops when retention overtakes it', async () => {
    const topic = await broker.topic();
    for (const _ of range(0, 5)) await broker.send(topic, messages(['x'.repeat(900_000)]));
    await using run = await reading(source(topic));
    const configEntries = [{ name: 'retention.ms', value: '1' }];
    await broker.admin.alterConfigs({ validateOnly: false, resources: [{ type: 2, name: topic, configEntries }] });
    await until(async () => (await broker.admin.fetchTopicOffsets(topic))[0]!.low === '5');
    await assert.rejects(run.all(5), /Offsets \d to 4 of .* were deleted, by retention/);
  });

  it('stops when its topic was made anew, however long that has grown, and then reads it whole if told to', async () => {
    const topic = await filled(6, 2);
    await using run = await reading(source(topic, { discoverEvery: '200ms' }));
    await run.all(6);
    const restored = new Map(run.checkpoint);
    await broker.recreate(topic, 1);
    await broker.send(topic, messages(range(10, 20)));
    await assert.rejects(run.all(100), /created anew/);
    await assert.rejects(
      reading(source(topic), { restored }),
      /offset 3 of .* partition 0, but the topic was deleted and created anew/,
    );
    const losses: string[] = [];
    await using told = await reading(source(topic), { restored, acceptLoss: (loss) => losses.push(loss) });
    assert.deepEqual(await told.all(10), range(10, 20));
    assert.match(
      losses.join('\n'),
      /Carrying on from offset 0\n.*partition 1, which no longer exists. Carrying on without it/,
    );
  });

  it('keeps its offsets, with a warning, in a copy of the topic in another cluster', async () => {
    const topic = await filled(5);
    const restored = new Map([[`${topic}:0`, { offset: 3, clusterId: 'old', topicId: 'old', leaderEpoch: 9 }]]);
    const warnings: string[] = [];
    await using run = await reading(source(topic), {
      restored,
      log: { info() {}, warn: (text) => warnings.push(text) },
    });
    assert.deepEqual(await run.all(), [3, 4]);
    assert.match(warnings.join(), /from another Kafka cluster/);
  });
});
