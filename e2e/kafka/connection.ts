import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { instancesChannel } from '@platformatic/kafka';
import { kafka } from '../../runtime/connectors/kafka/index.ts';
import { avroConfluent } from '../../runtime/formats/avro/confluent.ts';
import type { Prepared } from '../../runtime/sdk/connector.ts';
import { folderWith } from '../../test/folder-with.ts';
import { manifest } from '../../test/manifests.ts';
import { schemaRegistry } from '../../test/schema-registry.ts';
import { committed, eventually, weir } from '../../test/weir-process.ts';
import { startKafka } from '../services/kafka.ts';
import { broker, until } from './broker.ts';
import { context, prepare, publish, range, reading, sorted } from './job.ts';
import { writer } from './writer.ts';

async function roundTrip(connection: { brokers: string }) {
  const topic = await broker.topic();
  await using out = await writer<number>(topic, connection);
  await publish(out, [1, 2]);
  await using run = await reading(kafka.source({ topic, ...connection }));
  assert.deepEqual(await run.all(2), [1, 2]);
}

function check(options: object) {
  return kafka.source({ brokers: broker.brokers, topic: 'absent', retryFor: '300ms', ...options }).check!(context);
}

function saslConnection(mechanism: string, password = broker.security.password) {
  const { ca, username } = broker.security;
  return { brokers: broker.running.secure!.saslTls, tls: { ca }, sasl: { mechanism, username, password } };
}

describe('connections to Kafka', () => {
  it('uses a client certificate', async () => {
    const { ca, cert, key } = broker.security;
    const connection = { brokers: broker.running.secure!.mutualTls, tls: { ca, cert, key } };
    await roundTrip(connection);
    await assert.rejects(
      check({ ...connection, tls: true }),
      /absent: Kafka broker 127.0.0.1:\d+ failed: self-signed certificate/,
    );
    await assert.rejects(check({ ...connection, tls: false }), /requires TLS/);
    await assert.rejects(check({ ...connection, tls: { ca } }), /tls|certificate/);
  });

  for (const mechanism of ['plain', 'scram-sha-256', 'scram-sha-512']) {
    it(`logs in with ${mechanism}`, async () => {
      await roundTrip(saslConnection(mechanism));
      await assert.rejects(check(saslConnection(mechanism, 'wrong-secret')), ({ message }) => {
        assert.match(message, /absent: Kafka broker .* SASL_AUTHENTICATION_FAILED/);
        return !message.includes('wrong-secret');
      });
    });
  }

  it("reads Avro over TLS with a manifest's Secret, as the manual shows", async (t) => {
    const { login } = await schemaRegistry(t);
    const schema = { type: 'record', name: 'Order', fields: [{ name: 'amount', type: 'long' }] };
    const avro = avroConfluent({ ...login, schema });
    await avro.prepareToEncode('orders-value');
    const topic = await broker.topic();
    const unknownSchema = Buffer.of(0, 0, 0, 0, 9, 2);
    await broker.send(topic, [{ value: unknownSchema }, { value: avro.encode({ amount: 5 }) }]);
    const { brokers, tls, sasl } = saslConnection('scram-sha-512');
    const code = `import { avroConfluent, defineJob, files, kafka } from 'weir';
      export default defineJob((job) => {
        const orders = job.source('orders', kafka.source({
          brokers: '${brokers}',
          topic: '${topic}',
          tls: { ca: job.param('ca') },
          sasl: { mechanism: 'scram-sha-512', username: '${sasl.username}', password: job.param('password') },
          format: avroConfluent(${JSON.stringify(login)}),
          deadLetter: 'unread',
        }));
        orders.sink('out', files.sink({ path: 'out' }));
        orders.sideOutput('unread').sink('unread', files.sink({ path: 'unread' }));
      });`;
    const params = {
      ca: { secretKeyRef: { name: 'kafka', key: 'ca.crt' } },
      password: { secretKeyRef: { name: 'kafka', key: 'password' } },
    };
    const stringData = { 'ca.crt': tls.ca, password: sasl.password };
    const documents = [
      manifest({ job: { code, params }, checkpoint: { interval: '200ms' } }),
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'kafka' }, stringData },
    ];
    const folder = folderWith(t, { 'job.yaml': documents.map((one) => JSON.stringify(one)).join('\n---\n') });
    const running = weir(t, folder, ['run', 'job.yaml']);
    await eventually(t, () => assert.deepEqual(committed(join(folder, 'out')), [{ amount: 5 }]));
    running.kill('SIGINT');
    assert.equal((await running).exitCode, 0);
    assert.match(JSON.stringify(committed(join(folder, 'unread'))), /did not give schema 9/);
  });

  it('logs in again on the same connections when their sessions run out', async (t) => {
    const topic = await broker.topic();
    const renewals = new Map<unknown, number>();
    const onConnection = ({ type, instance }) =>
      type === 'connection' &&
      instance.on('sasl:authentication:extended', () => renewals.set(instance, (renewals.get(instance) ?? 0) + 1));
    instancesChannel.subscribe(onConnection);
    t.after(() => instancesChannel.unsubscribe(onConnection));
    const connection = saslConnection('scram-sha-256');
    await using out = await writer<number>(topic, connection);
    await using run = await reading(kafka.source({ topic, ...connection }));
    let sent = 0;
    await until(async () => {
      await publish(out, [sent++]);
      await run.all(sent);
      // The source and the sink each have two.
      return [...renewals.values()].filter((count) => count >= 2).length >= 4;
    });
    assert.deepEqual(run.records, range(0, sent));
  });

  it('names a topic that does not exist', async () => {
    await assert.rejects(check({}), /topic absent .* UNKNOWN_TOPIC_OR_PARTITION/);
    await check({ topic: await broker.topic() });
    await kafka.sink({ brokers: broker.brokers, topic: await broker.topic() }).check!(context);
  });

  it('rides out a broker restart, or names the broker once its time is up', async () => {
    const topic = await broker.topic(2);
    const { brokers } = broker;
    await using patient = await reading(kafka.source<number>({ brokers, topic }));
    await using hasty = await reading(kafka.source<number>({ brokers, topic, retryFor: '300ms' }));
    await patient.all();
    await using out = await writer<number>(topic);
    const first = await prepare(out, range(0, 10));

    let finished!: Promise<[unknown, Prepared]>;
    await broker.restart(async () => {
      finished = Promise.all([out.commit!(first.transaction), prepare(out, range(10, 20))]);
      const unreachable = new RegExp(`after trying for 0.3 s: Kafka broker ${brokers} failed: connect ECONNREFUSED`);
      await assert.rejects(hasty.all(1), unreachable);
      await assert.rejects(check({}), unreachable);
      await patient.read();
      assert.deepEqual([...patient.statuses.values()], ['behind', 'behind']);
    });

    await out.commit!((await finished)[1].transaction);
    assert.deepEqual(sorted(await patient.all(20)), range(0, 20));
    assert.deepEqual(sorted(await broker.committedValues(topic)), range(0, 20));
  });

  // Last, since kafkajs goes on calling the second broker after it has gone.
  it('follows leaders that move, in the middle of a transaction too', async () => {
    const topic = await broker.topic(2);
    const second = await startKafka({ host: '127.0.0.1', joins: broker.running });
    try {
      await using run = await reading(kafka.source<number>({ brokers: broker.brokers, topic }));
      await using out = await writer<number>(topic, { key: (n: number) => n });
      let written = 0;
      for (const leaders of [
        [2, 1],
        [1, 2],
        [1, 1],
      ]) {
        // Enough to be sent before the barrier.
        for (const n of range(written, written + 80_000)) out.write(n, Number.NaN, '+I');
        const partitionAssignment = leaders.map((leader, partition) => ({ partition, replicas: [leader] }));
        await broker.admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment }] });
        await until(async () => (await broker.admin.listPartitionReassignments({})).topics.length === 0);
        await publish(out, range(written + 80_000, written + 80_010));
        written += 80_010;
        await run.all(written);
      }
      assert.deepEqual(sorted(run.records), range(0, written));
    } finally {
      await second.stop();
    }
  });
});
