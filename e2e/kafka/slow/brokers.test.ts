// What takes several brokers, or a long time.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Admin } from '@platformatic/kafka';
import type kafkajs from 'kafkajs';
import { Cluster } from '../../../runtime/connectors/kafka/cluster.ts';
import { kafka } from '../../../runtime/connectors/kafka/index.ts';
import { sinkSettings } from '../../../runtime/connectors/kafka/options.ts';
import { claim } from '../../../runtime/connectors/kafka/transactional-id.ts';
import { type KafkaBroker, startKafka } from '../../services/kafka.ts';
import { broker, until } from '../broker.ts';
import { messages, prepare, publish, range, reading, sorted, write } from '../job.ts';
import { writer } from '../writer.ts';

const others = new Map<number, KafkaBroker>();

async function start(nodeId: number) {
  const directory = join(broker.directory, String(nodeId));
  others.set(nodeId, await startKafka({ host: '127.0.0.1', joins: broker.running, nodeId, directory }));
}

/** A new client each time, since kafkajs goes on calling a broker that has gone. */
async function asAdmin<Result>(use: (admin: kafkajs.Admin) => Promise<Result>) {
  const admin = broker.client.admin();
  return use(admin).finally(() => admin.disconnect());
}

function inSync(topic: string, expected: number[]) {
  return until(async () => {
    const { topics } = await asAdmin((admin) => admin.fetchTopicMetadata({ topics: [topic] })).catch(() => ({}));
    return topics?.[0].partitions.every(({ isr }) => String(sorted(isr)) === String(sorted(expected)));
  });
}

async function place(topic: string, replicas: number[]) {
  const partitionAssignment = [{ partition: 0, replicas }];
  await asAdmin((admin) => admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment }] }));
  await inSync(topic, replicas);
}

/** Makes the first replica the leader. */
async function replicate(topic: string, replicas: number[]) {
  await place(topic, replicas.slice(0, 1));
  await place(topic, replicas);
}

const source = (topic: string) => kafka.source<number>({ brokers: broker.brokers, topic });

before(() =>
  broker.start({
    'transactional.id.expiration.ms': 20_000,
    'transaction.remove.expired.transaction.cleanup.interval.ms': 500,
  }),
);
after(async () => {
  await Promise.all(others.values().map((other) => other.stop()));
  await broker.stop();
});

describe('one broker', () => {
  it('waits out a quota that lasts longer than a request may', async () => {
    const topic = await broker.topic();
    const admin = new Admin({ clientId: 'test', bootstrapBrokers: [broker.brokers] });
    const limit = (op: object) =>
      admin.alterClientQuotas({
        entries: [
          { entities: [{ entityType: 'client-id', entityName: 'weir' }], ops: [{ key: 'producer_byte_rate', ...op }] },
        ],
      });
    await using out = await writer<string>(topic, { retryFor: '3s' });
    const records = ['x'.repeat(450_000), 'y'];
    await limit({ value: 10_000, remove: false });
    try {
      await sleep(1000);
      await write(out, records.slice(0, 1));
      await sleep(1000);
      await publish(out, records.slice(1));
    } finally {
      await limit({ remove: true });
      await admin.close();
    }
    assert.deepEqual(await broker.committedValues(topic), records);
  });

  it('writes on after Kafka has forgotten its idle transactional id', async () => {
    const topic = await broker.topic();
    await using out = await writer<number>(topic, {}, { slots: 1 });
    const first = await publish(out, [1]);
    await until(() =>
      out.commit!(first.transaction).then(
        () => false,
        ({ code }) => code === 'INVALID_PRODUCER_ID_MAPPING',
      ),
    );
    const second = await publish(out, [2]);
    assert.notEqual(second.transaction.producerId, first.transaction.producerId);
    assert.deepEqual(await broker.committedValues(topic), [1, 2]);
  });

  it('writes on when its producer epochs are used up', async (t) => {
    const topic = await broker.topic();
    const cluster = new Cluster(sinkSettings({ brokers: broker.brokers, topic }), { createTopics: false });
    t.after(() => cluster.close());
    const id = `weir-${topic}-1-step-0-0`;
    while ((await claim(cluster, id, 60_000)).producerEpoch < 32_763);
    await using out = await writer<number>(topic, {}, { slots: 1 });
    const epochs: number[] = [];
    for (const n of range(0, 4)) epochs.push((await publish(out, [n])).transaction.producerEpoch);
    assert.deepEqual(epochs, [32_765, 32_766, 0, 1]);
    assert.deepEqual(await broker.committedValues(topic), range(0, 4));
  });
});

describe('three brokers', () => {
  before(() => Promise.all([start(2), start(3)]));

  it('loses nothing when the leader and both coordinators die in the middle of a transaction', async () => {
    const topic = await broker.topic();
    await broker.committed(topic);
    await using out = await writer<number>(topic);
    const internal = ['__transaction_state', '__consumer_offsets'];
    for (const name of [topic, ...internal]) await replicate(name, [2, 1]);
    await using run = await reading(
      kafka.source<number | string>({ brokers: broker.brokers, topic, startFrom: 'latest' }),
    );
    await publish(out, range(0, 10));
    await run.all(10);
    await run.reader.checkpointed!(run.checkpoint);
    const pending = await prepare(out, range(10, 20));
    await write(out, range(20, 200_000));

    await others.get(2)!.stop();
    await out.commit!(pending.transaction);
    await publish(out, range(200_000, 200_010));
    assert.deepEqual(await run.all(200_010), range(0, 200_010));
    await run.reader.checkpointed!(run.checkpoint);
    assert.deepEqual(await broker.committedValues(topic), range(0, 200_010));
    await start(2);
    for (const name of internal) await place(name, [1]);
  });

  it('stops when a new leader lacks records that it has read, and can go on from where the logs part', async () => {
    const topic = `unclean-${Date.now()}`;
    const configEntries = [{ name: 'unclean.leader.election.enable', value: 'true' }];
    const replicaAssignment = [{ partition: 0, replicas: [2, 3] }];
    await asAdmin((admin) =>
      admin.createTopics({ topics: [{ topic, replicaAssignment, configEntries }], waitForLeaders: false }),
    );
    await inSync(topic, [2, 3]);
    await broker.send(topic, messages(range(0, 10)));
    await using run = await reading(source(topic));
    await run.all(10);
    const early = new Map(run.checkpoint);
    await others.get(3)!.stop();
    await inSync(topic, [2]);
    await broker.send(topic, messages(range(10, 20)));
    await run.all(20);
    await others.get(2)!.stop();
    await start(3);
    await inSync(topic, [3]);
    await broker.send(topic, messages(range(100, 120)));

    const lost = /at offset 20 .* lost its records from offset 10 on .* carry on from offset 10/;
    await assert.rejects(run.all(21), lost);
    await assert.rejects(reading(source(topic), { restored: run.checkpoint }), lost);
    await using told = await reading(source(topic), { restored: run.checkpoint, acceptLoss() {} });
    assert.deepEqual(await told.all(20), range(100, 120));
    await using unharmed = await reading(source(topic), { restored: early });
    assert.deepEqual(await unharmed.all(20), range(100, 120));
  });
});
