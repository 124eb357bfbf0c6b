import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { avroConfluent, kafka } from '../../runtime/sdk/index.ts';
import { schemaRegistry } from '../../test/schema-registry.ts';
import { inserts, readAll, table, writeAll } from '../../test/tables.ts';
import { broker } from './broker.ts';
import { messages, range } from './job.ts';

function on(topic: string, options: object, connector = 'kafka') {
  const start = connector === 'kafka' ? { 'scan.startup.mode': 'earliest-offset' } : {};
  return {
    connector,
    topic,
    'properties.bootstrap.servers': broker.brokers,
    ...start,
    'scan.bounded.mode': 'latest-offset',
    ...options,
  };
}

const texts = async (topic) =>
  (await broker.committed(topic)).map(({ key, value }) => [key && String(key), value && String(value)]);

describe('Kafka tables', () => {
  it('spreads a row over key, value and metadata, through SASL and TLS', async (t) => {
    const topic = await broker.topic();
    const { username, password } = broker.security;
    const orders = table(
      `k_id INT, item STRING, ts TIMESTAMP(3) METADATA FROM 'timestamp', headers MAP<STRING, BYTES> METADATA, o INT METADATA FROM 'offset' VIRTUAL`,
      on(topic, {
        ...{ 'key.format': 'json', 'key.fields': 'k_id', 'key.fields-prefix': 'k_' },
        ...{ 'value.format': 'csv', 'value.fields-include': 'EXCEPT_KEY' },
        'properties.bootstrap.servers': broker.running.secure!.saslTls,
        'properties.security.protocol': 'SASL_SSL',
        'properties.sasl.mechanism': 'SCRAM-SHA-512',
        'properties.sasl.jaas.config': `org.apache.kafka.common.security.scram.ScramLoginModule required username="${username}" password='${password}';`,
        'properties.ssl.truststore.type': 'PEM',
        'properties.ssl.truststore.location': join(broker.directory, 'cert.pem'),
      }),
      'GMT+01:00',
    );
    const now = Date.now();
    const row = [7, 'a,b', now + 3_600_000, new Map([['h', Buffer.from('v')]])];
    await writeAll(t, orders.sink().create(), inserts([row]));
    assert.deepEqual((await readAll(t, orders.everyColumn(), { limit: 1 })).records, [[...row, 0]]);
    const [{ key, value, timestamp, headers }] = await broker.committed(topic);
    assert.deepEqual([key, value, timestamp, headers.h].map(String), ['{"id":7}', '"a,b"', String(now), 'v']);
  });

  it('starts and stops where it is told, and keeps its stop across a restart', async (t) => {
    const topic = await broker.topic(2);
    await broker.send(
      topic,
      messages(
        range(0, 2500).map((n) => ({ n })),
        { partition: 0 },
      ),
    );
    const source = (options) => table('n INT', on(topic, { format: 'json', ...options })).everyColumn();
    const first = await readAll(t, source({}), { limit: 1 });
    await broker.send(topic, messages([{ n: 2500 }], { partition: 0 }));
    const rest = await readAll(t, source({}), { restored: first.positions });
    assert.deepEqual([...first.records, ...rest.records].flat(), range(0, 2500));
    const unbounded = await readAll(t, source({ 'scan.bounded.mode': 'unbounded' }), {
      restored: rest.positions,
      limit: 1,
    });
    assert.deepEqual([unbounded.records, unbounded.positions.size], [[[2500]], 2]);

    const between = (start) => ({
      ...{ 'scan.startup.mode': 'specific-offsets', 'scan.startup.specific-offsets': start },
      ...{ 'scan.bounded.mode': 'specific-offsets', 'scan.bounded.specific-offsets': 'partition:0,offset:8' },
    });
    assert.deepEqual((await readAll(t, source(between('partition:0,offset:5')))).records.flat(), [5, 6, 7]);
    await assert.rejects(readAll(t, source(between('partition:2,offset:0'))), /has no partition 2/);
    const group = { 'scan.startup.mode': 'group-offsets', 'properties.group.id': topic };
    await assert.rejects(readAll(t, source(group)), /has no offsets/);
    assert.deepEqual((await readAll(t, source({ ...group, 'properties.auto.offset.reset': 'latest' }))).records, []);
    const { topic: _, ...byPattern } = on(topic, { format: 'json', 'topic-pattern': `${topic.slice(0, -3)}.*` });
    assert.equal((await readAll(t, table('n INT', byPattern).everyColumn())).records.length, 2501);
  });

  it('writes and reads upserts, in SQL and in the job API', async (t) => {
    const topic = await broker.topic();
    const totals = table(
      'total INT, id STRING, PRIMARY KEY (id) NOT ENFORCED',
      on(topic, { 'key.format': 'json', 'value.format': 'json' }, 'upsert-kafka'),
    );
    await writeAll(t, totals.sink().create(), [
      ['+I', [1, 'a']],
      ['-D', [1, 'a']],
    ]);
    const options = { brokers: broker.brokers, topic, upsert: true, keyFormat: 'json' };
    await writeAll(t, kafka.sink({ ...options, key: ({ id }) => ({ id }) }), [
      ['-U', { id: 'b' }],
      ['+U', { id: 'b', total: 2 }],
    ]);
    assert.deepEqual((await readAll(t, totals.everyColumn())).changes, [
      ['+U', [1, 'a']],
      ['-D', [null, 'a']],
      ['+U', [2, 'b']],
    ]);
    const { changes } = await readAll(t, kafka.source({ ...options, stopAt: 'latest' }));
    assert.deepEqual(
      changes.map(([kind, { key }]) => kind + key.id),
      ['+Ua', '-Da', '+Ub'],
    );
    assert.deepEqual((await texts(topic)).slice(0, 2), [
      ['{"id":"a"}', '{"total":1,"id":"a"}'],
      ['{"id":"a"}', null],
    ]);
  });

  it("reads Debezium's events with their metadata, and passes over its tombstones", async (t) => {
    const topic = await broker.topic();
    const event = { op: 'u', before: { n: 1 }, after: { n: 2 }, source: { ts_ms: 1500, table: 'orders' } };
    await broker.send(topic, [...messages([{ schema: {}, payload: event }]), { key: 'k', value: null }]);
    const columns =
      "ts TIMESTAMP_LTZ(3) METADATA FROM 'value.source.timestamp' VIRTUAL, n INT, name STRING METADATA FROM 'value.source.table' VIRTUAL";
    const changes = table(columns, on(topic, { format: 'debezium-json', 'sink.partitioner': 'fixed' }));
    assert.deepEqual((await readAll(t, changes.everyColumn())).changes, [
      ['-U', [1500, 1, 'orders']],
      ['+U', [1500, 2, 'orders']],
    ]);
    await writeAll(t, changes.sink().create(), [['-D', [2]]]);
    assert.deepEqual((await texts(topic)).at(-1), [null, '{"before":{"n":2},"after":null,"op":"d"}']);
  });

  it('reads Avro of several schemas in one topic', async (t) => {
    const topic = await broker.topic();
    const { login, subjects } = await schemaRegistry(t);
    const avro = {
      format: 'avro-confluent',
      'avro-confluent.url': login.url,
      'avro-confluent.basic-auth.user-info': 'weir:open:sesame',
    };
    const orders = table(
      'id BIGINT NOT NULL, price DECIMAL(20, 2), ts TIMESTAMP(3), r ROW<tags MAP<STRING, ARRAY<DATE>>>',
      on(topic, avro),
    );
    const rows = [
      [2n ** 62n, -(10n ** 19n), 1500, [new Map([['a', [1, null]]])]],
      [1, 128, null, null],
    ];
    await writeAll(t, orders.sink().create(), inserts(rows));
    assert.deepEqual(subjects.get(`${topic}-value`).fields[1], {
      name: 'price',
      type: ['null', { type: 'bytes', logicalType: 'decimal', precision: 20, scale: 2 }],
      default: null,
    });
    const fields = [
      { name: 'ts', type: { type: 'long', logicalType: 'timestamp-micros' } },
      { name: 'extra', type: 'string' },
      { name: 'id', type: 'int' },
    ];
    const format = avroConfluent({ ...login, schema: { type: 'record', name: 'Other', fields } });
    await writeAll(
      t,
      kafka.sink({ brokers: broker.brokers, topic, format }),
      inserts([{ ts: 2_000_999, extra: '', id: 3 }]),
    );
    assert.deepEqual((await readAll(t, orders.everyColumn())).records, [...rows, [3, null, 2000, null]]);
    await assert.rejects(
      readAll(t, table('price STRING', on(topic, avro)).everyColumn()),
      /offset 0: the column price is VARCHAR, but the Avro schema has bytes/,
    );
  });
});
