// The jdbc table and the job API's connector against a real PostgreSQL.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { after, test } from 'node:test';
import pg from 'pg';
import { postgres } from '../runtime/sdk/index.ts';
import { Reporter } from '../runtime/supervisor/reporting.ts';
import { folderWith } from '../test/folder-with.ts';
import { contextFor, inserts, readAll, table, writeAll } from '../test/tables.ts';
import { startPostgres } from './services/postgres.ts';

const server = await startPostgres();
const { url, username, password } = server;
const login = { url, username, password };
after(() => server.stop());

async function query(text: string) {
  const client = new pg.Client({
    host: '127.0.0.1',
    port: Number(new URL(url).port),
    database: 'postgres',
    user: username,
    password,
  });
  await client.connect();
  return (await client.query({ text, rowMode: 'array' }).finally(() => client.end())).rows;
}

const jdbc = (columns, name, timeZone?) =>
  table(columns, { connector: 'jdbc', ...login, url: `jdbc:${url}`, 'table-name': name }, timeZone);

test('every type survives an upsert, a scan and a look-up, under any name', async (t) => {
  await query(`CREATE SCHEMA shop; CREATE TABLE shop."a""; DROP" (userid bigint, "Part" text, m numeric(38, 10), d float8, b bool,
    y bytea, day date, ts timestamp, z timestamptz, wall timestamp, tags text[], doc jsonb, PRIMARY KEY ("Part", userid))`);
  const all = jdbc(
    `userId BIGINT, Part STRING, m DECIMAL(38, 10), d DOUBLE, b BOOLEAN, y BYTES, \`day\` DATE, ts TIMESTAMP(6), z TIMESTAMP_LTZ(3),
     wall TIMESTAMP_LTZ(3), tags ARRAY<STRING>, doc STRING, PRIMARY KEY (userId, Part) NOT ENFORCED`,
    'shop.a"; DROP',
    'GMT+08:00',
  );
  const full = [
    2n ** 63n - 1n,
    "');--",
    10n ** 38n - 1n,
    Number.NaN,
    true,
    Buffer.alloc(99, 200),
    19_000,
    1_700_000_000_123_456_000n,
    1500,
    0,
    ['a,"b', null],
    '{"a":1}',
  ];
  const bare = (id) => [id, 'p', ...Array(10).fill(null)];
  await writeAll(t, all.sink().create(), inserts([full.with(4, false), bare(1), bare(2)]));
  await writeAll(t, all.sink().create(), [
    ['+U', full],
    ['-D', bare(1)],
    ['-D', bare(2)],
    ['+I', bare(2)],
  ]);
  assert.deepEqual((await readAll(t, all.everyColumn())).records, [full, bare(2)]);
  assert.deepEqual(await query('SELECT wall::text FROM shop."a""; DROP" WHERE b'), [['1970-01-01 08:00:00']]);

  const finder = all.lookup().create([1, 0], [2, 0]);
  t.after(() => finder.close());
  assert.deepEqual(await finder.find([full[1], full[0]]), [[full[2], full[0]]]);
  assert.deepEqual(await finder.find(['p', 1]), []);
});

test('commits any line separator in a value, and keys that are equal only in their column', async (t) => {
  await query('CREATE TABLE remarks (id numeric PRIMARY KEY, note text)');
  const last = 'é \u2028 \u2029 \u0085 \r\n';
  const rows = [
    ['1.0', 'first'],
    ['1.00', 'second'],
    ['1.0', last],
  ].map(([id, note]) => ({ id, note }));
  await writeAll(t, postgres.sink({ ...login, table: 'remarks', key: ['id'] }), inserts(rows));
  assert.deepEqual(await query('SELECT note FROM remarks'), [[last]]);
});

test('a server that does not answer counts as an outage, and not as a fault of the job', async (t) => {
  const closed = createServer().listen(0, '127.0.0.1');
  await once(closed, 'listening');
  const sink = postgres.sink({ ...login, url: `postgresql://127.0.0.1:${closed.address().port}/postgres`, table: 'x' });
  closed.close();
  const error = await sink.check(contextFor(t)).catch((error) => error);
  assert.equal(new Reporter('test', []).failure(error, 'WorkerFailed').reason, 'ServiceUnreachable');
});

test('shows nothing before the commit, and appends once however often a transaction is committed', async (t) => {
  await query('CREATE TABLE events (n int)');
  const sink = postgres.sink({ ...login, table: 'events' });
  const context = contextFor(t);
  await sink.check(context);
  const writer = await sink.open(context);
  t.after(() => writer.close());
  const pending = [];
  for (const from of [0, 2500]) {
    for (let n = from; n < from + 2500; n++) writer.write({ n }, Number.NaN, '+I');
    const { transaction, backup } = await writer.prepare();
    const stored = join(folderWith(t), 'backup');
    copyFileSync(backup, stored);
    pending.push({ transaction, fetchBackup: async () => stored });
  }
  const counts = () => query('SELECT count(*)::int, count(DISTINCT n)::int FROM events');
  assert.deepEqual(await counts(), [[0, 0]]);
  await writer.commit(pending[0].transaction);
  assert.deepEqual(await counts(), [[2500, 2500]]);

  const recover = () => sink.recover({ ...context, epoch: 2, pending, abandoned: [] });
  await Promise.all([recover(), recover()]);
  // The superseded writer wakes up, while the server restarts.
  await Promise.all([server.crashAndRestart(), writer.commit(pending[1].transaction)]);
  assert.deepEqual(await counts(), [[5000, 5000]]);
});

test('a scan carries on after the last key that it gave, and a look-up gives plain data', async (t) => {
  await query(
    'CREATE TABLE items AS SELECT n AS id, n * 1.50 AS price FROM generate_series(1, 2500) n; ALTER TABLE items ADD PRIMARY KEY (id)',
  );
  const source = postgres.source({ ...login, table: 'items' });
  await source.check(contextFor(t));
  const first = await readAll(t, source, { limit: 1 });
  const rest = await readAll(t, source, { restored: first.positions });
  assert.deepEqual(
    [...first.records, ...rest.records].map(({ id }) => id),
    Array.from({ length: 2500 }, (_, n) => n + 1),
  );
  assert.deepEqual((await readAll(t, source, { restored: rest.positions })).records, []);
  assert.doesNotMatch(JSON.stringify([...rest.positions]), /horse/);

  const load = postgres.lookup({ ...login, table: 'items', key: 'id' });
  assert.deepEqual(await Promise.all([3, 0, 2 ** 40].map(load)), [{ id: 3, price: '4.50' }, undefined, undefined]);
});

test('refuses a field without a column, and text that cannot be stored, before they are in a checkpoint', async (t) => {
  await query('CREATE TABLE notes (note text)');
  for (const [record, message] of [
    [{ nte: 'a' }, /no column "nte"/],
    [{ note: 'a\0' }, /character NUL/],
  ]) {
    const writer = await postgres.sink({ ...login, table: 'notes' }).open(contextFor(t));
    writer.write(record, Number.NaN, '+I');
    await assert.rejects(writer.prepare(), message).finally(() => writer.close());
  }
});

test('a check names what is wrong, and never the password', async (t) => {
  await query('CREATE TABLE loose (a int)');
  for (const [connector, message] of [
    [postgres.sink({ ...login, table: 'absent' }), /127.0.0.1:\d+\/postgres: there is no table "absent"/],
    [postgres.sink({ ...login, table: 'loose', key: 'a' }), /no unique or exclusion constraint/],
    [jdbc('b INT', 'loose').sink().create(), /loose has no column "b". It has a/],
    [postgres.source({ ...login, table: 'loose' }), /has no primary key/],
    [postgres.sink({ ...login, password: 'wrong horse', table: 'loose' }), /password authentication failed/],
  ]) {
    await assert.rejects(
      connector.check(contextFor(t)),
      (error) => message.test(error.message) && !error.message.includes('horse'),
    );
  }
});
