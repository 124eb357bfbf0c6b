import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { folderWith } from '../../../test/folder-with.ts';
import { inserts, readAll, table, textIn, writeAll } from '../../../test/tables.ts';
import { weir } from '../../../test/weir-process.ts';

const lines = (...texts) => texts.map((text) => `${text}\n`).join('');

function read(t, columns, content, options) {
  const path = folderWith(t, { data: content });
  return readAll(t, table(columns, { connector: 'filesystem', path, ...options }).everyColumn());
}

async function written(t, columns, changes, options) {
  const path = folderWith(t);
  await writeAll(
    t,
    table(columns, { connector: 'filesystem', path, ...options })
      .sink()
      .create(),
    changes,
  );
  return textIn(path);
}

// The expected text in the next two tests is what Flink 2.2.0 wrote.
test('reads and spells each type in JSON as Flink does', async (t) => {
  const columns = `id INT, b BOOLEAN, ti TINYINT, i INT, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(30, 8), s STRING, t0 TIME,
    ts0 TIMESTAMP(0), ts6 TIMESTAMP(6), z TIMESTAMP_LTZ(3), y BYTES, mp MAP<STRING, INT>, r ROW<x INT>, dt DATE`;
  const input = lines(
    '{"id":1,"b":"TRUE","ti":"12","i":1.9,"l":9223372036854775807,"f":0.1,"d":1e21,"m":12345678901234567890.125,"s":1.50,"t0":"09:00:01.5","ts0":"2024-05-06 09:00:01.5","ts6":"2024-05-06 09:00:01.123456789","z":"2024-05-06 09:00:01Z","y":"aGk=","mp":{"a":1,"b":null},"r":{"x":1},"dt":"2024-05-06"}',
    '{"id":2,"b":1,"ti":300,"i":"1.5","l":"  7 ","f":"NaN","d":"Infinity","m":"2500","t0":"09:00","ts0":"2024-05-06T09:00:01","ts6":"2024-05-06","y":"!!","mp":[1],"r":5,"dt":"2024-5-6"}',
    '{"id":3,"i":3000000000,"l":1e3,"m":1e40,"s":true,"z":"2024-05-06 09:00:01","d":5,"dt":"2024-02-30","f":1e10}',
    '[{"id":4,"m":0.00000001},{"id":5,"m":0}]',
    '{"id":6,"i":"","s":"","b":"","l":{"a":1}}',
    'garbage',
  );
  const { changes } = await read(t, columns, input, { format: 'json', 'json.ignore-parse-errors': 'true' });
  assert.equal(
    await written(t, columns, changes, { format: 'json', 'json.encode.ignore-null-fields': 'true' }),
    lines(
      '{"id":1,"b":true,"ti":12,"i":1,"l":9223372036854775807,"f":0.1,"d":1.0E21,"m":12345678901234567890.125,"s":"1.50","t0":"09:00:01","ts0":"2024-05-06 09:00:01.5","ts6":"2024-05-06 09:00:01.123456789","z":"2024-05-06 09:00:01Z","y":"aGk=","mp":{"a":1,"b":null},"r":{"x":1},"dt":"2024-05-06"}',
      '{"id":2,"b":false,"l":7,"f":"NaN","d":"Infinity","m":2.5E+3}',
      '{"id":3,"l":1000,"f":1.0E10,"d":5.0,"s":"true"}',
      '{"id":4,"m":1E-8}',
      '{"id":5,"m":0}',
      '{"id":6,"b":false,"s":""}',
    ),
  );
});

test('reads each type from CSV as Flink does', async (t) => {
  const columns =
    'id INT, s STRING, m DECIMAL(10, 2), b BOOLEAN, a ARRAY<INT>, r ROW<p STRING, q INT>, ts TIMESTAMP(3), y BYTES';
  const input = lines(
    '1,a,1.5,true,1;2;3,x;2,2024-05-06 09:00:01.5,aGk=',
    '2,,,,,,,',
    '4,a"b,2500,no,1;;3,y;,,',
    '5,short',
    '6,a,1,true,1,x;2,,,extra',
  );
  const { changes } = await read(t, columns, input, { format: 'csv', 'csv.ignore-parse-errors': 'true' });
  assert.equal(
    await written(t, columns, changes, { format: 'json' }),
    lines(
      '{"id":1,"s":"a","m":1.5,"b":true,"a":[1,2,3],"r":{"p":"x","q":2},"ts":"2024-05-06 09:00:01.5","y":"aGk="}',
      '{"id":2,"s":"","m":null,"b":false,"a":[],"r":null,"ts":null,"y":""}',
      '{"id":4,"s":"a\\"b","m":2.5E+3,"b":false,"a":[1,null,3],"r":{"p":"y","q":null},"ts":null,"y":""}',
      '{"id":5,"s":"short","m":null,"b":null,"a":null,"r":null,"ts":null,"y":null}',
    ),
  );
});

test('any row survives every format, and JSON reads the same with and without its shortcut', async (t) => {
  const held = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);
  const cells = [
    fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(held),
    fc.oneof(
      fc.bigInt({ min: 1n - 10n ** 38n, max: 10n ** 38n - 1n }).map(held),
      fc.nat().map((n) => n * 1000),
    ),
    fc.oneof(fc.string({ unit: 'grapheme' }), fc.string({ unit: fc.constantFrom(...'",\n\r \\#a') })),
    fc.double(),
    fc.float(),
    fc.integer({ min: -6e13, max: 2e14 }),
    fc.bigInt({ min: 0n, max: 4n * 10n ** 18n }).map(held),
  ];
  const rows = await fc.sample(fc.tuple(...cells.map((cell) => fc.option(cell))), { seed: 1, numRuns: 500 });
  const columns =
    'l BIGINT, m DECIMAL(38, 10), `a"b.*` STRING, d DOUBLE, f FLOAT, ts TIMESTAMP(3), `constructor` TIMESTAMP_LTZ(9)';
  for (const options of [
    { format: 'json' },
    { format: 'json', 'json.timestamp-format.standard': 'ISO-8601', 'json.encode.ignore-null-fields': 'true' },
    { format: 'debezium-json', 'debezium-json.encode.decimal-as-plain-number': 'true' },
    { format: 'csv', 'csv.null-literal': '<null>' },
    {
      format: 'csv',
      'csv.null-literal': '<null>',
      'csv.field-delimiter': '\\t',
      'csv.escape-character': '\\',
      'csv.allow-comments': 'true',
    },
  ]) {
    const text = await written(t, columns, inserts(rows), options);
    assert.deepEqual((await read(t, columns, text, options)).records, rows, JSON.stringify(options));
    if (options.format !== 'json') continue;
    assert.deepEqual((await read(t, columns, text.replace(/^\{/gm, '{\t'), options)).records, rows);
  }
});

test('reads only the columns asked for, in that order, with the name of their file', async (t) => {
  const path = folderWith(t, { 'a.json': lines('{"a":1,"b":"no number","c":{"x":3}}', '{"c":null,"a":2}') });
  const columns = "a INT, b INT, c ROW<x INT>, f STRING METADATA FROM 'file.name'";
  const source = table(columns, { connector: 'filesystem', path: `file://${path}`, format: 'json' }).source();
  assert.deepEqual((await readAll(t, source.create([2, 3, 0]))).records, [
    [[3], 'a.json', 1],
    [null, 'a.json', 2],
  ]);
  assert.deepEqual((await readAll(t, source.create([]))).records, [[], []]);
});

test('names the line, the column and the cause of what it cannot read', async (t) => {
  const json = { format: 'json' };
  for (const [columns, content, options, message] of [
    [
      'r ROW<a INT>',
      '{}\n{"r":{"a":2147483648}}',
      json,
      /data line 2: .*column r\.a holds 2147483648, which is no INT/,
    ],
    ['a BIGINT', '{"a":9223372036854775808}', json, /holds 9223372036854775808, which is no BIGINT/],
    ['a TIMESTAMP(3)', '{"a":"2024-05-06T09:00:00"}', json, /written like 2024-05-06 09:00:01.5/],
    ['a INT NOT NULL', '{}', json, /column a is NOT NULL/],
    ['a INT, b INT', '{"a":1}', { ...json, 'json.fail-on-missing-field': 'true' }, /field b is missing/],
    ['a INT', '{"a":1,}', json, /line 1: not valid json/],
    ['a INT, b INT', '1;2', { format: 'csv' }, /has 1 fields, but the table has 2.*csv.field-delimiter/],
    ['a STRING', '"x\ny"\n"open\nz\n', { format: 'csv' }, /line 3: a quote opens here and is never closed/],
    ['a INT', '{"op":"u","before":null,"after":{}}', { format: 'debezium-json' }, /REPLICA IDENTITY FULL/],
    ['a INT', '{"op":"t"}', { format: 'debezium-json' }, /op "t" is not one of/],
  ]) {
    await assert.rejects(read(t, columns, content, options), message);
  }
});

test('reads Debezium events with or without their schema, and writes updates as Flink does', async (t) => {
  const input = lines(
    '{"op":"r","after":{"a":1}}',
    '{"schema":{},"payload":{"op":"u","before":{"a":1},"after":{"a":9007199254740993}}}',
    '{"op":"d","before":{"a":9007199254740993},"after":null}',
    'null',
    '{"schema":null,"payload":null}',
  );
  const { changes } = await read(t, 'a BIGINT', input, { format: 'debezium-json' });
  assert.deepEqual(changes, [
    ['+I', [1]],
    ['-U', [1]],
    ['+U', [9007199254740993n]],
    ['-D', [9007199254740993n]],
  ]);
  assert.equal(
    await written(t, 'a BIGINT', changes.slice(0, 2), { format: 'debezium-json' }),
    lines('{"before":null,"after":{"a":1},"op":"c"}', '{"before":{"a":1},"after":null,"op":"d"}'),
  );
});

test('a nested field that no query uses is not converted', async (t) => {
  const cwd = folderWith(t, {
    'in.json': lines('{"r":{"a":1,"b":"no number","c":{"d":2,"e":[]}}}', '{\t"r":{"b":{},"c":{"e":"x","d":3}}}'),
    'job.sql': `CREATE TABLE t (r ROW<a INT, b INT, c ROW<d INT, e INT>>) WITH ('connector' = 'filesystem', 'path' = 'in.json', 'format' = 'json');
      CREATE VIEW v AS SELECT r.a, r.c AS c FROM t;
      CREATE TABLE o WITH ('connector' = 'print') AS SELECT a, c.d FROM v WHERE c.d > 0`,
  });
  const { stdout, stderr } = await weir(t, cwd, ['run', 'job.sql', '--port', '0']);
  assert.equal(stdout, '+I[1, 2]\n+I[null, 3]', stderr);
});

test('reads files as Windows saves them, and names the cure for a header and for ISO times', async (t) => {
  const columns = 'id INT, ts TIMESTAMP(3), name STRING';
  const rows = [
    [1, 1000, 'Лопа 帘'],
    [2, null, 'b'],
  ];
  for (const [format, first, last] of [
    ['csv', '1, 1970-01-01 00:00:01,Лопа 帘', '2,,b'],
    ['json', '{"id":1,"ts":"1970-01-01 00:00:01","name":"Лопа 帘"}', '{"id":2,"name":"b"}'],
  ]) {
    assert.deepEqual((await read(t, columns, `\uFEFF${first}\r\n\r\n${last}`, { format })).records, rows);
  }
  await assert.rejects(read(t, columns, 'ID,ts,name\n', { format: 'csv' }), /line 1: .*has no header/);
  await assert.rejects(read(t, columns, '{"ts":"1970-01-01T00:00:01"}', { format: 'json' }), /to 'ISO-8601'/);
});
