// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are params of SQL
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { queryScripts } from '../../test/sql-queries.ts';
import { APPENDED, job, printing } from '../../test/sql-scripts.ts';
import { SqlError } from './sql-error.ts';

/** `^` marks where the error points. */
const STATEMENTS = [
  ['^SELECT 1', /write INSERT INTO/],
  ['^UPDATE orders SET id = 1', /a job only inserts/],
  ['^CREATE CATALOG c', /with CREATE TABLE/],
  ["CREATE FUNCTION f ^AS 'com.example.F' LANGUAGE JAVA", /LANGUAGE TYPESCRIPT/],
  ['CREATE TABLE t (a ^TEXT)', /a type, such as STRING/],
  ['CREATE TABLE t (a INT, ^a INT)', /there twice/],
  ['CREATE TABLE t (a INT, PRIMARY KEY (a)^)', /NOT ENFORCED/],
  ['CREATE TABLE t (a BIGINT, WATERMARK FOR ^a AS a)', /TO_TIMESTAMP_LTZ/],
  ['CREATE TABLE t (a INT) ^PARTITIONED BY (a)', /leave it out/],
  ['CREATE TABLE ^orders (a INT)', /already a table/],
  ['INSERT INTO ^log SELECT id, amount FROM orders', /gives 2 columns: select one for each of a/],
  ['INSERT INTO log SELECT ^note FROM orders', /a is INT, and STRING does not become INT by itself. Write CAST/],
  ['INSERT INTO log (^b) SELECT id FROM orders', /no column b/],
  ['INSERT INTO ^log SELECT MAX(id) FROM orders', /only inserts.*updated by the aggregation in line 2.*debezium-json/],
  ['INSERT INTO ^log SELECT o.id FROM orders o LEFT JOIN payments p ON o.id = p.id', /updated by the outer join/],
  ['INSERT INTO ^log SELECT id FROM customers', /updated by the changelog of the table customers/],
  ["SET 'execution.runtime-mode' = ^'batch'", /always 'streaming'/],
  ["SET ^'table.exec.state.tll' = '1h'", /no setting.*table.exec.state.ttl/],
  ["SET 'table.local-time-zone' = ^'Mars'", /no time zone/],
  ["INSERT INTO log VALUES (1); SET ^'table.exec.state.ttl' = '1h'", /before the first INSERT/],
  ['INSERT INTO log VALUES (1) ^INSERT INTO log VALUES (2)', /expected the ;/],
  [
    "CREATE TABLE f (a INT) WITH ('connector' = 'filesystem', 'path' = 'f', 'format' = 'csv'); INSERT INTO f VALUES (1); INSERT INTO log SELECT * FROM ^f",
    /all inserts run at once/,
  ],
] as const;

const QUERIES = [
  ['SELECT ^Amount FROM orders', /no column Amount. Did you mean amount\?/],
  ['SELECT 1 FROM ^order_s', /Did you mean orders\?/],
  ['SELECT ^id FROM orders, payments', /write orders.id or payments.id/],
  ['SELECT id, ^FROM orders', /expected an expression/],
  ['SELECT ^order FROM orders', /in backticks/],
  ['SELECT ^"id" FROM orders', /`name` for a name/],
  ["SELECT ^'open FROM orders", /never ends/],
  ["SELECT ^'${MISSING}'", /needs the param "MISSING"/],
  ['SELECT ^LENGTH(note) FROM orders', /CHAR_LENGTH/],
  ['SELECT id FROM orders WHERE ^amount', /not a condition/],
  ['SELECT id FROM orders WHERE ^SUM(amount) > 1', /SELECT or HAVING/],
  ['SELECT ^note, COUNT(*) FROM orders GROUP BY id', /add it to GROUP BY/],
  ['SELECT (^SELECT id FROM payments) FROM orders', /at most one row.*write a JOIN/],
  ['SELECT id FROM orders ^ORDER BY amount', /add LIMIT/],
  ['SELECT id FROM orders ^MATCH_RECOGNIZE (x)', /TypeScript/],
  ['SELECT id FROM orders ^UNION ALL SELECT id, ts FROM payments', /same number of columns/],
  ['SELECT ^RANK() OVER (ORDER BY amount) FROM orders', /ROW_NUMBER/],
  ['SELECT ^ROW_NUMBER() OVER (ORDER BY amount) FROM orders', /needs a limit/],
  ['SELECT ^SUM(id) OVER (ORDER BY amount) FROM orders', /needs a time attribute/],
  ['SELECT SUM(id) OVER (ORDER BY ts ROWS BETWEEN 1 PRECEDING ^AND 1 FOLLOWING) FROM orders', /CURRENT ROW/],
  ["SELECT * FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), ^INTERVAL '1' MONTH)", /days or less/],
  [
    "SELECT 1 FROM orders o JOIN payments p ON o.id = p.id GROUP BY TUMBLE(^o.ts, INTERVAL '1' DAY)",
    /after a regular join/,
  ],
  ['SELECT 1 FROM orders o ^JOIN customers FOR SYSTEM_TIME AS OF o.ts c ON o.customer = c.id', /needs a WATERMARK/],
  ['SELECT 1 FROM orders o ^JOIN customers FOR SYSTEM_TIME AS OF o.now c ON o.note = c.region', /whole key with =: id/],
  ['SELECT 1 FROM orders o ^JOIN payments FOR SYSTEM_TIME AS OF o.ts p ON o.id = p.id', /needs a key/],
  ['SELECT 1 FROM orders o ^FULL JOIN customers FOR SYSTEM_TIME AS OF o.now c ON o.customer = c.id', /LEFT JOIN/],
  ['SELECT (SELECT COUNT(*) FROM payments p WHERE p.id ^< o.id) FROM orders o', /write a JOIN/],
  ["SELECT /*+ STATE_TTL(^'x' = '1d') */ 1 FROM orders o, payments p", /no table or alias x/],
] as const;

for (const [marked, advice] of [
  ...STATEMENTS,
  ...QUERIES.map(([query, advice]) => [printing(query), advice] as const),
]) {
  test(`refuses ${marked}`, async () => {
    await assert.rejects(job(marked.replace('^', '')).build({}), (error: Error) => {
      assert.match(error.message, new RegExp(`^job.sql:2:${marked.indexOf('^') + 1}: `));
      assert.match(error.message, advice);
      return error.name === 'CodeError';
    });
  });
}

test('positions hold with a byte order mark, CRLF and comments', async () => {
  await assert.rejects(job('/* a\r\nb */ -- c\r\n\tDELETE', '\uFEFF').build({}), /^CodeError: job.sql:4:2: /);
});

test('a message never repeats a string, which may be a password', async () => {
  await assert.rejects(job("CREATE TABLE t (a INT) WITH ('password' 'hunter2')").build({}), /found a string$/);
});

test('a script past a limit is refused', async () => {
  const views = Array.from(
    { length: 40 },
    (_, i) => `CREATE VIEW v${i + 1} AS SELECT * FROM v${i} UNION ALL SELECT * FROM v${i};`,
  );
  for (const [statements, limit] of [
    [printing(`SELECT ${'('.repeat(50_000)}1`), /nested more than/],
    [printing(`SELECT ${'NOT '.repeat(50_000)}TRUE`), /nested more than/],
    [printing(`SELECT 1${' + 1'.repeat(50_000)}`), /more than 250 levels/],
    [printing(`SELECT ${'('.repeat(30)}TRUE${' BETWEEN FALSE AND TRUE)'.repeat(30)}`), /50000 parts/],
    [printing(`SELECT 1${' UNION SELECT 1'.repeat(5000)}`), /nested more than/],
    [`CREATE TABLE t (a INT${' ARRAY'.repeat(50_000)})`, /nested more than/],
    [`CREATE VIEW v0 AS SELECT id FROM orders; ${views.join('')}`, /more than 1500 steps/],
    [printing(`SELECT 1${', SUM(id)'.repeat(1001)} FROM orders`), /may have 1000 aggregates/],
    [printing(`SELECT 1${', id'.repeat(5000)} FROM orders`), /may have 5000 columns/],
    [' '.repeat(1_000_000), /may have 1000000 characters/],
  ] as const) {
    await assert.rejects(job(statements).build({}), limit);
  }
});

test('long lists and chains of views are planned', async () => {
  const alternatives = Array.from({ length: 2000 }, (_, i) => `id = ${i}`).join(' OR ');
  const views = Array.from(
    { length: 60 },
    (_, i) => `CREATE VIEW v${i + 1} AS SELECT id + id AS id FROM v${i} WHERE id > 0;`,
  );
  const script = `CREATE VIEW v0 AS SELECT id FROM orders WHERE ${alternatives}; ${views.join('')} ${printing('SELECT * FROM v60')}`;
  assert.equal((await job(script).build({})).nodes.at(-1).uid, 'out');
});

test('whatever is done to a script, only a SqlError with a position comes out', async () => {
  const scripts = [...queryScripts().values()].map((script) => script.split(/(?=CREATE TABLE sink)/));
  const words = (text) => text.match(/'[^']*'|`[^`]*`|[<>=|]+(?= )|[\w.]+|\S/g);
  const vocabulary = [...new Set(words(`${scripts.flat().join(' ')} ${APPENDED} $$ \` " /*+ */ NULL 0 1e999 \0 é`))];
  const edit = fc.record({
    at: fc.nat(),
    drop: fc.nat(2),
    add: fc.array(fc.constantFrom(...vocabulary), { maxLength: 2 }),
  });
  const outcomes = { planned: 0, refused: 0 };
  const property = fc.asyncProperty(
    fc.constantFrom(...scripts),
    fc.nat(4),
    fc.array(edit, { minLength: 1, maxLength: 2 }),
    async (parts, where, edits) => {
      const [tables, query] = parts.map(words);
      const edited = where === 0 ? tables : query;
      for (const { at, drop, add } of edits) edited.splice(edited.length - (at % (edited.length - 19)), drop, ...add);
      try {
        await job(query.join(' '), tables.join(' ')).build({ IN: 'in', OUT: 'out' });
        outcomes.planned++;
      } catch (error) {
        if (!(error.cause instanceof SqlError) || !error.cause.position) throw error;
        outcomes.refused++;
      }
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 1000 });
  assert.ok(outcomes.planned > 10 && outcomes.refused > 10, JSON.stringify(outcomes));
});
