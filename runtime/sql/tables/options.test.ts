import assert from 'node:assert/strict';
import { test } from 'node:test';
import { table } from '../../../test/tables.ts';

const file = { connector: 'filesystem', path: '/data', format: 'json' };
const topic = { topic: 'a', 'properties.bootstrap.servers': '127.0.0.1:9092' };
const kafka = { connector: 'kafka', ...topic, format: 'json', 'scan.startup.mode': 'earliest-offset' };
const upsert = { connector: 'upsert-kafka', ...topic, 'key.format': 'json', 'value.format': 'json' };
const jdbc = { connector: 'jdbc', url: 'jdbc:postgresql://127.0.0.1/db', 'table-name': 'a' };
const sasl = { ...kafka, 'properties.security.protocol': 'SASL_SSL', 'properties.sasl.mechanism': 'PLAIN' };
const KEYED = 'a INT, PRIMARY KEY (a) NOT ENFORCED';

test('refuses an option at its own position, says what to write, and repeats no value', () => {
  for (const [base, name, value, message, use = 'source'] of [
    [file, 'jsno.ignore-parse-errors', 'true', /Did you mean 'json.ignore-parse-errors'/],
    [file, 'ignore-parse-errors', 'true', /Did you mean 'json.ignore-parse-errors'/],
    [file, 'json.ignore-parse-errors', 'secret', /must be 'true' or 'false'/],
    [file, 'source.monitor-interval', 'secret', /must be a duration/],
    [file, 'sink.partition-commit.delay', '1h', /not supported: tables are not partitioned/],
    [file, 'path', 'hdfs://user:secret@host/a', /must be local, file:\/\/ or s3:/],
    [file, 'format', 'parquet', /must be 'json', 'csv'/],
    [file, 'format', 'avro-confluent', /is for Kafka/],
    [file, 'connector', 'mysql-cdc', /run Debezium/],
    [kafka, 'scan.startup.mode', 'group-offsets', /needs 'properties.group.id'/],
    [kafka, 'properties.isolation.level', 'read_uncommitted', /must be 'read_committed'/],
    [kafka, 'properties.ssl.truststore.password', 'secret', /as PEM/],
    [kafka, 'key.fields', 'a,b', /with ; between them/],
    [kafka, 'sink.partitioner', 'com.example.Mine', /must be 'default', 'fixed'/, 'sink'],
    [sasl, 'properties.sasl.jaas.config', 'Krb5LoginModule required password="secret";', /a user and a password/],
    [upsert, 'scan.startup.mode', 'latest-offset', /always reads from the start/],
    [jdbc, 'url', 'jdbc:mysql://host/db?password=secret', /only PostgreSQL/],
    [jdbc, 'url', 'jdbc:postgresql://host/db?secret', /has a parameter that is not supported/],
    [jdbc, 'lookup.cache', 'PARTIAL', /needs 'lookup.partial-cache.max-rows'/, 'lookup'],
    [{ connector: 'datagen' }, 'fields.b.min', '1', /Did you mean 'fields.a.min'/],
  ]) {
    const options = { ...base, [name]: value };
    assert.throws(
      () => table('a INT', options)[use](),
      (error) => {
        assert.match(error.message, message);
        assert.doesNotMatch(error.message, /secret/);
        assert.deepEqual(error.position, { line: Object.keys(options).indexOf(name) + 2, column: 3 }, name);
        return error.name === 'SqlError';
      },
    );
  }
});

test('refuses columns and uses that a connector cannot serve', () => {
  for (const [columns, options, use, message] of [
    ['a INT', { connector: 'filesystem', format: 'json' }, 'sink', /'path' is missing/],
    ['a MAP<INT, INT>', file, 'source', /keys of a map/],
    ['a MAP<STRING, INT>', { ...file, format: 'csv' }, 'source', /CSV cannot hold the column a/],
    [KEYED, kafka, 'sink', /or the connector 'upsert-kafka'/],
    ['a INT', upsert, 'sink', /needs a PRIMARY KEY/],
    ["a INT, o BIGINT METADATA FROM 'offset'", kafka, 'sink', /Declare o VIRTUAL/],
    ["a INT, o BIGINT METADATA FROM 'ofset'", kafka, 'source', /'ofset' cannot be read.*'offset'/],
    ["a INT, o INT METADATA FROM 'headers'", kafka, 'source', /metadata column o/],
    ['a INT', { ...kafka, topic: 'a;b' }, 'sink', /a single 'topic'/],
    ['a INT', { connector: 'print' }, 'source', /only be written/],
    ['a INT', { connector: 'datagen' }, 'sink', /only be read/],
  ]) {
    assert.throws(() => table(columns, options)[use](), { name: 'SqlError', message });
  }
});

test('tells the planner what each table holds, and accepts what only tunes Flink', () => {
  const tuned = { 'properties.linger.ms': '5', 'sink.parallelism': '4', 'sink.delivery-guarantee': 'at-least-once' };
  const describe = (columns, options) => {
    const connector = table(columns, options);
    return [connector.source().changes, connector.source().bounded, connector.sink().accepts];
  };
  assert.deepEqual(describe('a INT', { ...file, 'source.monitor-interval': '1s' }), ['append', false, 'append']);
  assert.deepEqual(describe(KEYED, { ...kafka, ...tuned, format: 'debezium-json' }), ['retract', false, 'retract']);
  assert.deepEqual(describe(KEYED, { ...upsert, 'scan.bounded.mode': 'latest-offset' }), ['upsert', true, 'upsert']);
  assert.deepEqual(describe(KEYED, { ...jdbc, 'sink.buffer-flush.max-rows': '9' }), ['append', true, 'upsert']);
  const older = table(KEYED, { ...jdbc, 'lookup.cache.max-rows': '50', 'lookup.cache.ttl': '1min' }).lookup();
  assert.deepEqual([older.cache, older.retries], [{ size: 50, ttlMs: 60_000 }, 3]);
  assert.equal(table(KEYED, jdbc).lookup().cache, undefined);
});
