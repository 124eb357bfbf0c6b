// A SQL look-up join and an upsert sink against a real PostgreSQL, through the command line.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import pg from 'pg';
import { folderWith } from '../test/folder-with.ts';
import { assertSameRows, committedLines } from '../test/sql-rows.ts';
import { jsonLines, weir } from '../test/weir-process.ts';
import { startPostgres } from './services/postgres.ts';

const JDBC = `'connector' = 'jdbc', 'url' = 'jdbc:\${url}', 'username' = '\${username}', 'password' = '\${password}'`;
const SCRIPT = `
  CREATE TABLE orders (id INT, customer BIGINT, now AS PROCTIME())
    WITH ('connector' = 'filesystem', 'path' = 'orders.jsonl', 'format' = 'json');
  CREATE TABLE addresses (customer INT, kind STRING, city STRING, loud AS UPPER(city))
    WITH (${JDBC}, 'table-name' = 'addresses', 'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.max-rows' = '10');
  CREATE TABLE cities (city STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH (${JDBC}, 'table-name' = 'cities');

  CREATE TABLE shipped WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json') AS
  SELECT o.id, a.loud FROM orders o LEFT JOIN addresses FOR SYSTEM_TIME AS OF o.now a
  ON a.customer = o.customer AND a.kind = 'home' AND a.city <> 'Oslo';

  INSERT INTO cities SELECT a.city, COUNT(*) FROM orders o JOIN addresses FOR SYSTEM_TIME AS OF o.now a
  ON o.customer = a.customer WHERE a.kind = 'work' GROUP BY a.city;`;

test('a look-up finds several rows, one or none, and its results are upserted', async (t) => {
  const { url, username, password, stop } = await startPostgres();
  const client = new pg.Client({
    host: '127.0.0.1',
    port: Number(new URL(url).port),
    database: 'postgres',
    user: username,
    password,
  });
  t.after(() => client.end().finally(stop));
  await client.connect();
  await client.query(`CREATE TABLE cities (city text PRIMARY KEY, n bigint);
    CREATE TABLE addresses (customer int, kind text, city text);
    INSERT INTO addresses VALUES (1, 'home', 'Rome'), (1, 'home', 'Bern'), (1, 'work', 'Graz'), (2, 'home', 'Oslo')`);
  // The last is 1 as an INT.
  const customers = [1, 2, 3, null, 1, 2 ** 32 + 1];
  const cwd = folderWith(t, {
    'job.sql': SCRIPT,
    'orders.jsonl': jsonLines(customers.map((customer, id) => ({ id, customer }))),
  });
  const params = Object.entries({ url, username, password }).flatMap((param) => ['--param', param.join('=')]);
  const { exitCode, stderr } = await weir(t, cwd, ['run', 'job.sql', '-p', '2', '--port', '0', ...params]);
  assert.equal(exitCode, 0, stderr);

  const found = [0, 4].flatMap((id) => ['ROME', 'BERN'].map((loud) => ({ id, loud })));
  const expected = [...found, ...[1, 2, 3, 5].map((id) => ({ id }))].map((row) => JSON.stringify(row));
  assertSameRows(committedLines(join(cwd, 'out')), expected);
  assert.deepEqual((await client.query('SELECT * FROM cities')).rows, [{ city: 'Graz', n: '2' }]);
});
