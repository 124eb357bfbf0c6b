// Whole SQL jobs on a real broker, through the command line.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { assertSameRows } from '../test/sql-rows.ts';
import { committed, eventually, statusWhere, weir } from '../test/weir-process.ts';
import { broker } from './kafka/broker.ts';
import { messages, range } from './kafka/job.ts';

before(() => broker.start());
after(() => broker.stop());

function run(t, cwd, parallelism, params) {
  const options = [
    '-p',
    String(parallelism),
    '--port',
    '0',
    '--state-dir',
    'state',
    '-D',
    'spec.checkpoint.interval=200ms',
  ];
  const given = Object.entries(params).flatMap((param) => ['--param', param.join('=')]);
  return weir(t, cwd, ['run', 'job.sql', ...options, ...given]);
}

const secured = (topic) => `'topic' = '\${${topic}}', 'properties.bootstrap.servers' = '\${brokers}',
  'properties.security.protocol' = 'SASL_SSL', 'properties.sasl.mechanism' = 'SCRAM-SHA-512',
  'properties.sasl.jaas.config' = 'org.apache.kafka.common.security.scram.ScramLoginModule required username="weir" password="\${password}";',
  'properties.ssl.truststore.type' = 'PEM', 'properties.ssl.truststore.location' = '\${authority}',
  'scan.bounded.mode' = '\${end}'`;
const EARLIEST = "'connector' = 'kafka', 'scan.startup.mode' = 'earliest-offset'";
const UPSERTS = "'connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json'";
const REVENUE = `
  CREATE TABLE orders (customer INT, amount INT) WITH (${EARLIEST}, 'format' = 'json', ${secured('orders')});
  CREATE TABLE customers (id INT PRIMARY KEY NOT ENFORCED, region STRING)
    WITH (${EARLIEST}, 'format' = 'debezium-json', ${secured('customers')});
  CREATE TABLE rates (region STRING PRIMARY KEY NOT ENFORCED, rate INT) WITH (${UPSERTS}, ${secured('rates')});
  CREATE TABLE latest (region STRING PRIMARY KEY NOT ENFORCED, total INT) WITH (${UPSERTS}, ${secured('latest')});
  CREATE TABLE changes (region STRING, total INT)
    WITH ('connector' = 'kafka', 'format' = 'debezium-json', ${secured('changes')});

  CREATE VIEW totals AS SELECT region, SUM(amount) AS total FROM orders JOIN customers ON customer = id GROUP BY region;
  EXECUTE STATEMENT SET BEGIN
    INSERT INTO latest SELECT * FROM totals;
    INSERT INTO changes SELECT region, total * rate FROM totals JOIN rates USING (region);
  END;`;

test('upserts and Debezium changes go from Kafka to Kafka exactly once, although the job is killed midway', async (t) => {
  const names = ['orders', 'customers', 'rates', 'latest', 'changes'];
  const topics = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await broker.topic(2)])));
  const cwd = folderWith(t, { 'job.sql': REVENUE });
  const params = {
    ...topics,
    brokers: broker.running.secure.saslTls,
    password: broker.security.password,
    authority: join(broker.directory, 'cert.pem'),
  };
  let rounds = 0;
  const order = () => {
    rounds++;
    return broker.send(topics.orders, messages(range(0, 400).map((n) => ({ customer: n % 4, amount: 1 + (n % 4) }))));
  };
  const customer = (id, op, ...regions) => {
    const [before, after] = regions.map((region) => region && { id, region });
    return { key: String(id), value: JSON.stringify({ op, before, after }) };
  };
  const rate = (region, rate) => ({ key: JSON.stringify({ region }), value: rate && JSON.stringify({ region, rate }) });
  await broker.send(
    topics.customers,
    ['eu', 'us', 'asia', 'mars'].map((region, id) => customer(id, 'c', null, region)),
  );
  await broker.send(topics.rates, [rate('eu', 2), rate('us', 3), rate('asia', 4), rate('mars', 5)]);
  await order();

  const first = run(t, cwd, 1, { ...params, end: 'unbounded' });
  const watcher = broker.client.consumer({ groupId: topics.latest, maxWaitTimeInMs: 20 });
  t.after(() => watcher.disconnect());
  const seen = new Set();
  await watcher.subscribe({ topic: topics.latest, fromBeginning: true });
  await watcher.run({ eachMessage: async ({ message }) => seen.add(String(message.value)) });
  await eventually(t, () => assert.ok(seen.has('{"region":"mars","total":400}')));
  await order();
  await broker.send(topics.customers, [customer(2, 'u', 'asia', 'eu')]);
  await order();
  first.kill('SIGKILL');
  await first;

  await order();
  await broker.send(topics.customers, [customer(3, 'd', 'mars', null)]);
  await broker.send(topics.rates, [rate('eu', 10), rate('us', null)]);
  const second = await run(t, cwd, 2, { ...params, end: 'latest-offset' });
  assert.equal(second.exitCode, 0, second.stderr);
  assert.ok(!second.stderr.includes(params.password));

  const upserts = (await broker.committed(topics.latest)).map(({ key, value }) => [
    JSON.parse(key).region,
    value && JSON.parse(value).total,
  ]);
  assert.deepEqual(Object.fromEntries(upserts), { eu: 400 * rounds, us: 200 * rounds, asia: null, mars: null });
  const changes = (await broker.committed(topics.changes)).map(({ value }) => String(value));
  assertSameRows(changes, [JSON.stringify({ region: 'eu', total: 4000 * rounds })]);
});

const windows = (name, options = '') => `
  CREATE TABLE ${name} (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH (
    ${EARLIEST}, 'format' = 'json', 'topic' = '\${topic}', 'properties.bootstrap.servers' = '\${brokers}' ${options});
  CREATE TABLE ${name}_counts WITH ('connector' = 'filesystem', 'path' = '${name}', 'format' = 'json') AS
  SELECT COUNT(*) AS n FROM TUMBLE(TABLE ${name}, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end;`;
const idleAfter = (time) => `, 'scan.watermark.idle-timeout' = '${time}'`;

for (const [setting, script] of Object.entries({
  'scan.watermark.idle-timeout': windows('moving', idleAfter('300 ms')) + windows('held'),
  'table.exec.source.idle-timeout': `SET 'table.exec.source.idle-timeout' = '300 ms';
    ${windows('moving')} ${windows('held', idleAfter('0'))}`,
})) {
  test(`a silent partition holds windows back, except under ${setting}`, async (t) => {
    const topic = await broker.topic(2);
    const cwd = folderWith(t, { 'job.sql': script });
    const times = ['00:10', '00:20', '01:30'].map((time) => ({ ts: `2024-01-01 00:${time}` }));
    await broker.send(topic, messages(times, { partition: 0 }));
    const running = run(t, cwd, 1, { topic, brokers: broker.brokers });
    await eventually(t, () => assert.deepEqual(committed(join(cwd, 'moving')), [{ n: 2 }]));
    const { lastCheckpoint } = await statusWhere(t, join(cwd, 'state'), (status) => status.lastCheckpoint);
    await statusWhere(t, join(cwd, 'state'), (status) => status.lastCheckpoint.id > lastCheckpoint.id + 2);
    running.kill('SIGINT');
    assert.equal((await running).exitCode, 0);
    assert.deepEqual(committed(join(cwd, 'held')), []);
  });
}
