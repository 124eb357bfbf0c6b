/** What files cannot show: the order of changes, processing time and plans. Sources give only the columns read. */
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are params of SQL
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseManifest } from '../../api/stream-job.ts';
import { manifest } from '../../test/manifests.ts';
import { job, printing, UPSERTED } from '../../test/sql-scripts.ts';
import { testJob } from '../sdk/testing.ts';

const KEYED = `CREATE TABLE out (k INT PRIMARY KEY NOT ENFORCED, v INT) ${UPSERTED};`;

function changes(running) {
  return running.events('out').flatMap((event) => ('value' in event ? [`${event.kind}${event.value}`] : []));
}

async function statefulSteps(statements) {
  return (await job(statements).build({})).nodes.filter(({ bound }) => bound);
}

async function kindsOf(statements) {
  return (await statefulSteps(statements)).map(({ uid }) => /^[a-z]+(-join)?/.exec(uid)[0]);
}

/** A checkpoint after each row, so that no batch folds two changes into one. */
async function sendEach(running, source, rows) {
  for (const row of rows) {
    await running.send(source, [row]);
    await running.checkpoint();
  }
}

test('an upsert sink with the key of the query gets no -U, and a delete for a row that a filter stops passing', async () => {
  const script = `${KEYED} INSERT INTO out SELECT customer, SUM(amount) FROM orders GROUP BY customer HAVING SUM(amount) < 10`;
  assert.deepEqual(await kindsOf(script), ['aggregate']);
  await using running = await testJob(job(script));
  await sendEach(running, 'orders', [
    [1, 4],
    [1, 4],
    [1, 4],
  ]);
  assert.deepEqual(changes(running), ['+I1,4', '+U1,8', '-D1,8']);
});

test('an upsert sink with another key shows the last row of that key that still stands', async () => {
  await using running = await testJob(
    job(`${KEYED} INSERT INTO out SELECT SUM(amount), customer FROM orders GROUP BY customer`),
  );
  await sendEach(running, 'orders', [
    [1, 4],
    [2, 4],
    [2, 1],
  ]);
  assert.deepEqual(changes(running), ['+I4,1', '+U4,2', '+U4,1', '+I5,2']);
});

test('an upsert source is normalized for an aggregation, whose deletes hold only the key', async () => {
  await using running = await testJob(job(printing('SELECT region, COUNT(*) FROM customers GROUP BY region')));
  await sendEach(running, 'customers', [
    [1, 'eu'],
    [1, 'us'],
  ]);
  await running.send('customers', [[1, null]], '-D');
  await running.checkpoint();
  assert.deepEqual(changes(running), ['+Ieu,1', '-Deu,1', '+Ius,1', '-Dus,1']);
});

const ENRICHED =
  'SELECT o.id, c.region FROM orders o JOIN customers FOR SYSTEM_TIME AS OF o.now c ON o.customer = c.id';

test('a temporal join by processing time waits for the table, follows its changes, and counts what finds no match', async () => {
  const [{ uid, bound }, ...others] = await statefulSteps(printing(ENRICHED));
  assert.deepEqual([bound.bounded, others], [true, []]);
  await using running = await testJob(job(printing(ENRICHED)));
  await running.setBacklog('customers', true);
  await running.restore();
  await running.send('orders', [[1, 7]]);
  await running.send('customers', [[7, 'eu']]);
  await running.setBacklog('customers', false);
  await running.send('customers', [[7, 'us']], '+U');
  await running.send('orders', [[2, 7]]);
  await running.send('customers', [[7, null]], '-D');
  await running.send('orders', [[3, 7]]);
  assert.deepEqual(changes(running), ['+I1,eu', '+I2,us']);
  assert.equal(running.metric(uid, 'unmatched_left_rows'), 1);
});

test('a regular join keeps an upsert table once, says that it is unbounded, and with a TTL says what it loses', async () => {
  const query = ENRICHED.replace('FOR SYSTEM_TIME AS OF o.now', '');
  const [{ bound }, ...others] = await statefulSteps(printing(query));
  assert.deepEqual([bound.bounded, others], [false, []]);
  assert.match(`${bound.why} ${bound.alternatives}`, /every row of orders for ever.*FOR SYSTEM_TIME AS OF/);

  const hinted = printing(query.replace('SELECT', "SELECT /*+ STATE_TTL('o' = '1h') */"));
  const [limited] = await statefulSteps(hinted);
  assert.equal(limited.bound.bounded, true);
  assert.match(limited.bound.why, /A row of customers loses its match with a row of orders that is more than 1h old/);
  await using running = await testJob(job(hinted));
  await running.send('orders', [[1, 7]]);
  await running.send('customers', [[7, 'eu']]);
  await running.advanceTime('2h');
  await running.send('orders', [[2, 7]]);
  await running.send('customers', [[7, null]], '-D');
  assert.deepEqual(changes(running), ['+I1,eu', '+I2,eu', '-D2,eu']);
});

test('table.exec.state.ttl comes from SET, or else from the configuration', async () => {
  const { spec } = parseManifest(manifest({ job: { sql: 'x' }, flinkConfiguration: { 'table.exec.state.ttl': '2h' } }));
  for (const [setting, time] of [
    ['', '2h'],
    ["SET 'table.exec.state.ttl' = '3 h';", '3h'],
  ]) {
    const { nodes } = await job(setting + printing('SELECT DISTINCT id FROM orders')).build(spec.job.params);
    assert.match(nodes.find(({ bound }) => bound).bound.why, new RegExp(`until ${time} after`));
  }
});

test('an interval join goes by processing time too', async () => {
  const on = "o.id = p.id AND p.now BETWEEN o.now AND o.now + INTERVAL '1' MINUTE";
  await using running = await testJob(
    job(printing(`SELECT o.id, p.id AS paid FROM orders o LEFT JOIN payments p ON ${on}`)),
  );
  await running.send('orders', [[1], [2]]);
  await running.advanceTime('1s');
  await running.send('payments', [[1]]);
  await running.advanceTime('1min');
  await running.send('payments', [[2]]);
  assert.deepEqual(changes(running), ['+I1,1', '+I2,']);
});

test('windows and deduplication go by processing time too', async () => {
  const first = 'SELECT * FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY PROCTIME()) = 1';
  await using running = await testJob(
    job(printing(`SELECT COUNT(*) FROM (${first}) GROUP BY TUMBLE(now, INTERVAL '1' MINUTE)`)),
  );
  await running.send('orders', [[1], [2], [1]]);
  await running.advanceTime('1min');
  assert.deepEqual(changes(running), ['+I2']);
});

test('a window closes with the watermark, and a row with the time of the one before is not late', async () => {
  await using running = await testJob(
    job(printing("SELECT COUNT(*) FROM orders GROUP BY TUMBLE(ts, INTERVAL '1' SECOND)")),
  );
  await running.send('orders', [[999], [999], [1000]]);
  assert.deepEqual(changes(running), ['+I2']);
});

test('a table or view that is used twice is read and computed once, and inserts into one table share its sink', async () => {
  const script = `CREATE VIEW v AS SELECT o.id, c.region FROM orders o JOIN customers c ON o.customer = c.id;
    CREATE TABLE out (id INT) WITH ('connector' = 'print');
    EXECUTE STATEMENT SET BEGIN
      INSERT INTO out SELECT id FROM v WHERE region = 'eu';
      INSERT INTO out SELECT -id FROM v;
      INSERT INTO log SELECT id FROM orders;
    END;`;
  const { nodes } = await job(script).build({});
  assert.deepEqual(
    nodes.flatMap(({ uid }) => uid?.split('-')[0] ?? []),
    ['orders', 'customers', 'join', 'out', 'log'],
  );
});

test('a param stays text, or a number', async () => {
  const definition = job(printing("SELECT '${TEXT}$${TEXT}' AS t FROM orders WHERE id > ${LEAST}"));
  const TEXT = "'; DROP TABLE orders; -- ${LEAST} $& \\`";
  await using running = await testJob(definition, { params: { TEXT, LEAST: '-1' } });
  await running.send('orders', [[-1], [0]]);
  assert.deepEqual(running.output('out'), [[`${TEXT}\${TEXT}`]]);
  await assert.rejects(definition.build({ TEXT, LEAST: '0 OR TRUE' }), /LEAST is not a number/);
});

test('columns that INSERT leaves out are NULL, and a NULL in a NOT NULL column fails the job unless it is dropped', async () => {
  const script =
    "CREATE TABLE out (a INT, b INT NOT NULL) WITH ('connector' = 'print'); INSERT INTO out (b) SELECT id FROM orders";
  await using dropping = await testJob(job(`SET 'table.exec.sink.not-null-enforcer' = 'DROP'; ${script}`));
  await dropping.send('orders', [[null], [1]]);
  assert.deepEqual(dropping.output('out'), [[null, 1]]);
  await using failing = await testJob(job(script));
  await assert.rejects(
    failing.send('orders', [[null]]).then(() => failing.checkpoint()),
    /column b of out is NOT NULL/,
  );
});

test('the bound of a step holds no string of the script, which may be a secret', async () => {
  const [{ bound }] = await statefulSteps(printing("SELECT COUNT(*) FROM orders GROUP BY MD5('pep''per' || note)"));
  assert.match(bound.why, /for each MD5\('\.\.\.' \|\| note\)/);
});

test('a Top-N by processing time keeps the newest rows, and falls back on older ones that still stand', async () => {
  const newest = (columns, from, key, limit) =>
    `SELECT ${columns} FROM ${from} QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY PROCTIME() DESC) <= ${limit}`;
  await using inserts = await testJob(job(printing(newest('id', 'orders', 'customer', 2))));
  await sendEach(
    inserts,
    'orders',
    [1, 2, 3].map((id) => [id, 7]),
  );
  assert.deepEqual(changes(inserts), ['+I1', '+I2', '-D1', '+I3']);

  const small = '(SELECT id, customer FROM orders GROUP BY id, customer HAVING COUNT(*) = 1)';
  await using updates = await testJob(job(printing(newest('id', small, 'customer', 1))));
  await sendEach(
    updates,
    'orders',
    [1, 2, 2].map((id) => [id, 7]),
  );
  assert.deepEqual(changes(updates), ['+I1', '-U1', '+U2', '-U2', '+U1']);
});

test('rows with the same time share a rank', async () => {
  const ranks = 'SELECT RANK() OVER w AS r, DENSE_RANK() OVER w AS d FROM payments WINDOW w AS (ORDER BY ts)';
  await using running = await testJob(job(printing(ranks)));
  await running.send('payments', [[5], [5], [6]]);
  await running.end();
  assert.deepEqual(changes(running), ['+I1,1', '+I1,1', '+I3,2']);
});

const PAIRS = `SELECT x, y, COUNT(*) FROM (SELECT ARRAY[id, id + 1, id + 2] AS ids FROM orders)
  CROSS JOIN UNNEST(ids) AS a (x) CROSS JOIN UNNEST(ids) AS b (y) WHERE x < y GROUP BY x, y`;

test('two columns that are made in the same way, one after the other, stay two', async () => {
  await using pairs = await testJob(job(printing(PAIRS)));
  await sendEach(pairs, 'orders', [[1]]);
  assert.deepEqual(changes(pairs).sort(), ['+I1,2,1', '+I1,3,1', '+I2,3,1']);

  const twice = 'SELECT one, UUID() AS other FROM (SELECT id, UUID() AS one FROM orders) WHERE id > 0';
  await using ids = await testJob(job(printing(`SELECT one, other FROM (${twice}) GROUP BY one, other`)));
  await sendEach(ids, 'orders', [[1]]);
  assert.equal(new Set(ids.output('out')[0]).size, 2);
});

test('equal steps are shared only if the hints before them are equal too', async () => {
  const jdbc = "'connector' = 'jdbc', 'url' = 'jdbc:postgresql://127.0.0.1/shop', 'table-name' = 'names'";
  const tables = `CREATE TABLE names (id INT, name STRING) WITH (${jdbc});`;
  const joined = (ttl) =>
    `SELECT /*+ STATE_TTL('o' = '${ttl}') */ region AS name FROM orders o JOIN customers c ON o.customer = c.id`;
  const lookedUp = (name) => `SELECT name FROM orders o
    JOIN names /*+ OPTIONS('table-name' = '${name}') */ FOR SYSTEM_TIME AS OF o.now n ON o.customer = n.id`;
  for (const select of [joined, lookedUp]) {
    const counted = (hint) => `SELECT COUNT(*) FROM (${select(hint)}) GROUP BY name`;
    const aggregates = async (a, b) =>
      (await kindsOf(tables + printing(`${counted(a)} UNION ALL ${counted(b)}`))).filter(
        (kind) => kind === 'aggregate',
      );
    assert.equal((await aggregates('1h', '1h')).length, 1);
    assert.equal((await aggregates('1h', '2h')).length, 2);
  }
});
