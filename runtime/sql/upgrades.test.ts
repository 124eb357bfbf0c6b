import assert from 'node:assert/strict';
import { test } from 'node:test';
import { job, printing, TABLES } from '../../test/sql-scripts.ts';
import { testJob } from '../sdk/testing.ts';
import { sqlJob } from './sql-job.ts';

async function uids(definition) {
  return (await definition.build({})).nodes.filter(({ bound }) => bound).map(({ uid }) => uid);
}

const TOTALS =
  'SELECT customer, SUM(amount) AS total, COUNT(*) AS n FROM orders WHERE amount > 0 AND id > 0 GROUP BY customer';
const JOINED = 'SELECT o.amount, c.region FROM orders o JOIN customers c ON o.customer = c.id';
const totals = (from, to) => [printing(TOTALS), printing(TOTALS.replace(from, to))];
const joined = (from, to) => [printing(JOINED), printing(JOINED.replace(from, to))];
const readers = (view, ...queries) => queries.map((query) => `CREATE VIEW v AS ${view}; ${printing(query)}`);
const retyped = (query, from, to) => [printing(query), printing(query), TABLES.replace(from, to)];
const DAILY = "SELECT COUNT(*) FROM orders GROUP BY TUMBLE(ts, INTERVAL '1' DAY)";

const KEEPING = {
  'other spelling and comments': totals(/SELECT|SUM|FROM/g, (word) => `/* x */\n${word.toLowerCase()}`),
  'other aliases': totals('AS total', 'AS revenue'),
  'aggregates in another order': totals('SUM(amount) AS total, COUNT(*) AS n', 'COUNT(*) AS n, SUM(amount) AS total'),
  'conditions in another order': totals('amount > 0 AND id > 0', 'id > 0 AND amount > 0'),
  'a new HAVING': totals(/$/, ' HAVING SUM(amount) > 5 AND customer > 1'),
  'a value computed from the results': totals('AS n', 'AS n, SUM(amount) / COUNT(*) AS mean'),
  'a move into a view': [printing(TOTALS), ...readers(TOTALS, 'SELECT total FROM v')],
  'a new sink that reads other columns': [
    printing(TOTALS),
    printing('SELECT note, ts FROM orders', 'more') + printing(TOTALS),
  ],
  'a TTL': [printing(JOINED), `SET 'table.exec.state.ttl' = '1d'; ${printing(JOINED)}`],
  'another broker': retyped(JOINED, /127.0.0.1:1/g, 'localhost:2'),
  'a new column in the table': retyped(JOINED, '(id INT, customer', '(extra STRING, id INT, customer'),
  'another delay of the watermark': retyped(DAILY, 'ts AS ts', "ts AS ts - INTERVAL '1' HOUR"),
  "the sides of a join's equality swapped": joined('o.customer = c.id', 'c.id = o.customer'),
  "a filter on a view's join": readers(JOINED, 'SELECT * FROM v', "SELECT * FROM v WHERE region = 'eu'"),
  'a time zone that nothing depends on': [
    printing(DAILY),
    `SET 'table.local-time-zone' = 'Asia/Tokyo'; ${printing(DAILY)}`,
  ],
};

const EPOCH_DAYS = 'SELECT COUNT(*) FROM orders GROUP BY FROM_UNIXTIME(amount)';
const CHANGING = {
  'another aggregate': totals('SUM', 'MAX'),
  'another argument': totals('SUM(amount)', 'SUM(id)'),
  'one more aggregate': totals('AS n', 'AS n, MIN(id) AS least'),
  'another key': totals(/customer/g, 'id'),
  'another filter': totals('amount > 0', 'amount > 1'),
  'another type': retyped(TOTALS, 'amount INT', 'amount DECIMAL(9, 2)'),
  'another window': [printing(DAILY), printing(DAILY.replace('DAY', 'HOUR'))],
  'another type of join': joined('JOIN', 'LEFT JOIN'),
  'another key of a join': joined('o.customer', 'o.id'),
  'a column that a join did not store': joined('c.region', 'c.region, c.notes'),
  'a time zone that a key depends on': [
    printing(EPOCH_DAYS),
    `SET 'table.local-time-zone' = 'Asia/Tokyo'; ${printing(EPOCH_DAYS)}`,
  ],
  'a change to the step before it': [TOTALS, TOTALS.replace('COUNT(*)', 'MIN(id)')].flatMap((view) =>
    readers(view, 'SELECT MAX(total) FROM v'),
  ),
};

for (const [edit, [before, after, tables]] of Object.entries(KEEPING)) {
  test(`a step keeps its uid after ${edit}`, async () => {
    const old = await uids(job(before));
    assert.equal(old.length, 1);
    assert.deepEqual(await uids(job(after, tables)), old);
  });
}

for (const [edit, [before, after, tables]] of Object.entries(CHANGING)) {
  test(`a step has a new uid after ${edit}`, async () => {
    const [old, edited] = [await uids(job(before)), await uids(job(after, tables))];
    assert.equal(new Set([...old, ...edited]).size, 2 * old.length);
    assert.ok(old.length > 0);
  });
}

test("a step behind a function has a new uid when the function's code changes", async () => {
  const text = `${TABLES} CREATE FUNCTION f(a INT) RETURNS INT LANGUAGE TYPESCRIPT FROM './f.ts'; ${printing('SELECT SUM(f(id)) FROM orders')}`;
  const [first, second] = await Promise.all(
    ['1', '2'].map((F) => uids(sqlJob({ name: 'job.sql', text, versions: { F } }))),
  );
  assert.notDeepEqual(first, second);
});

test('uids stay as they are from one release to the next', async () => {
  const all = await Promise.all([TOTALS, JOINED, DAILY].map((query) => uids(job(printing(query)))));
  assert.deepEqual(all.flat(), [
    'aggregate-orders-68e90c9ed0',
    'join-orders-customers-8b4a52c8fa',
    'window-orders-31390fb626',
  ]);
});

test('an edit carries the totals on, and one that changes them is refused by name until they are dropped', async () => {
  const [before, reordered] = KEEPING['aggregates in another order'];
  await using running = await testJob(job(before));
  await running.send('orders', [[1, 7, 10]]);
  await running.restore({ job: job(reordered), parallelism: 2 });
  await running.send('orders', [[2, 7, 5]]);
  await running.checkpoint();
  assert.deepEqual(running.output('out').at(-1), [7, 2, 15]);

  const [uid] = await uids(job(before));
  const changed = job(CHANGING['another aggregate'][1]);
  const refusal = `step "${uid}" has changed its meaning and is now "${await uids(changed)}", [^;]*; to give.*dropState`;
  await assert.rejects(running.restore({ job: changed }), new RegExp(refusal));
  await running.crash({ job: changed, dropState: [uid] });
  await running.send('orders', [[3, 7, 4]]);
  await running.checkpoint();
  assert.deepEqual(running.output('out').at(-1), [7, 4, 1]);
});
