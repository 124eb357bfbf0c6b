import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { OneRow } from '../../../test/sql-expressions.ts';
import { keyIdentity } from '../../codec/key-codec.ts';
import { BUILT_IN } from './catalog.ts';
import {
  cast,
  compileComparator,
  compileJoinPredicate,
  compileKey,
  compilePredicate,
  compileProjection,
  constantValue,
  describeExpression,
  isDeterministic,
  parseLiteral,
  resolveCall,
} from './index.ts';
import { STRING } from './type-families.ts';

const row = new OneRow({
  i: '7',
  s: "CAST('abc' AS STRING)",
  d: '1e0',
  ts: "TIMESTAMP '2024-01-01 00:00:00'",
  yes: 'TRUE',
});
const { environment } = row;

test('hostile names and literals stay data, and none reaches the generated code', async () => {
  const pieces = [
    "'",
    '"',
    '`',
    '\\',
    '\n',
    '\u2028',
    '*/',
    '//',
    '$',
    '{',
    '}',
    ');',
    'throw 1;',
    '__proto__',
    'constructor',
    '\ud800',
  ];
  const hostile = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(''));
  const sources = new Set();
  const property = fc.property(hostile, (text) => {
    const functions = new Map([[text, { parameters: [STRING], returns: STRING, run: (value) => value }]]);
    const surroundings = { timeZone: 'UTC', functions };
    const call = (name, ...args) => resolveCall(name, args, surroundings);
    const literal = parseLiteral('string', text);
    const record = {
      kind: 'column',
      index: 0,
      type: { name: 'ROW', fields: [{ name: text, type: STRING }], nullable: true },
    };
    const field = call('FIELD', record, literal);
    const project = compileProjection(
      [
        call('||', field, literal),
        call('IN', field, parseLiteral('string', ''), literal),
        call('ITEM', call('MAP', literal, field), literal),
        call(text, literal),
        call('JSON_STRING', record),
      ],
      surroundings,
    );
    const [joined, found, item, returned, json] = project([[text]]);
    assert.deepEqual([joined, found, item, returned], [text + text, true, text, text]);
    assert.deepEqual(Object.entries(JSON.parse(json)), [[text, text]]);
    sources.add(String(project));
  });
  await fc.assert(property, { seed: 5, numRuns: 300, examples: [['__proto__'], ['constructor']] });
  assert.equal(sources.size, 1);
});

test('mistakes are refused with what to write instead', () => {
  const refusals = {
    'UPER(s)': /no function UPER\. Did you mean UPPER\?/,
    'LENGTH(s)': /Did you mean CHAR_LENGTH\?/,
    'FROBNICATE(s)': /CREATE FUNCTION/,
    'UPPER(i)': /UPPER takes \(string\), and not \(INT\)\. Use CAST/,
    's = i': /STRING cannot be compared with INT/,
    'CAST(ts AS BIGINT)': /UNIX_TIMESTAMP/,
    "CAST('x' AS INT)": /'x' cannot be cast to INT/,
    "DATE_FORMAT(ts, 'yyyyTHH')": /the letter T.*quotes/,
    "JSON_VALUE(s, '$.a.length()')": /JSON path/,
    "REGEXP(s, 'a(?i)b')": /at its start/,
    "INTERVAL '1:75' HOUR TO MINUTE": /like INTERVAL '10:10' HOUR TO MINUTE/,
  };
  for (const [sql, message] of Object.entries(refusals))
    assert.throws(() => row.resolve(sql), { name: 'SqlError', message }, sql);
  assert.throws(() => row.value('CAST(s AS INT)'), /'abc' cannot be cast to INT\. Use TRY_CAST/);
  assert.throws(() => cast(row.resolve('i'), STRING, { implicit: true }), /Write CAST\(\.\.\. AS STRING\)/);
});

test('constants are folded, but not the clock, and not a failure that no row reaches', () => {
  assert.deepEqual(constantValue(row.resolve("UPPER('a') || CAST(1 + 2 AS STRING)"), environment), { value: 'A3' });
  for (const sql of ['RAND()', 'UNIX_TIMESTAMP()', 'NOW()', 'UUID()']) {
    assert.equal(constantValue(row.resolve(sql), environment), undefined, sql);
    assert.equal(isDeterministic(row.resolve(sql)), false, sql);
  }
  assert.ok(isDeterministic(row.resolve('UNIX_TIMESTAMP(s)')));
  assert.equal(row.value('UUID() = UUID()'), false);
  assert.equal(row.value('CASE WHEN yes THEN 1 ELSE 1 / 0 END'), 1);
});

test('a value computed in one branch is not relied on outside it', () => {
  const sql = ['CASE WHEN NOT yes THEN i + 1 ELSE 0 END', 'NOT yes AND i + 1 > 0', 'i + 1'];
  assert.deepEqual(
    compileProjection(
      sql.map((text) => row.resolve(text)),
      environment,
    )(row.row),
    [0, false, 8],
  );
});

test('patterns may differ from row to row', () => {
  const sql = ["REGEXP_EXTRACT('2024', s)", 'DATE_FORMAT(ts, s)', "'2024' LIKE s"];
  const project = compileProjection(
    sql.map((text) => row.resolve(text)),
    environment,
  );
  const results = ['2.', '(', '2%', 'yy', '2.', null].map((pattern) => project(row.row.with(1, pattern)));
  assert.deepEqual(results, [
    ['20', '2.', false],
    [null, '(', false],
    [null, '2%', true],
    [null, '24', false],
    ['20', '2.', false],
    [null, null, null],
  ]);
});

test('a remembered date is not given for another time', () => {
  const project = compileProjection([row.resolve("DATE_FORMAT(ts, 'dd HH:mm')")], environment);
  const texts = [0, 59_999, 60_000, 86_460_000, -1].flatMap((time) => project(row.row.with(3, time)));
  assert.deepEqual(texts, ['01 00:00', '01 00:00', '01 00:01', '02 00:01', '31 23:59']);
});

test('LIKE does not backtrack', () => {
  assert.equal(row.value(`REPEAT('a', 100000) LIKE '${'%a'.repeat(50)}%b'`), false);
});

test('keys are equal just when values are', () => {
  const distinctValues = {
    yes: [true, false, null],
    s: ['', 'false', 'null', null],
    d: [0, 1, Number.NaN, null],
    'CAST(s AS BYTES)': ['', 'a', null],
    "SPLIT(s, ';')": ['', 'a;b', 'a,b', 'a","b', null],
  };
  for (const [sql, values] of Object.entries(distinctValues)) {
    const keyOf = compileKey([row.resolve(sql)], environment);
    const keys = [...values, ...values].map((value) => keyIdentity(keyOf(row.row.map(() => value))));
    assert.equal(new Set(keys).size, values.length, sql);
  }
  const ofMap = compileKey([row.resolve('STR_TO_MAP(s)'), row.resolve('d')], environment);
  assert.deepEqual(ofMap([0, 'a=1,b=2', 0]), ofMap([0, 'b=2,a=1', -0]));
});

test('rows sort by each key in turn, with NULL where it is asked for', () => {
  const compare = compileComparator(
    [
      { expression: row.resolve('i'), descending: true, nullsFirst: false },
      { expression: row.resolve('s'), descending: false, nullsFirst: true },
    ],
    environment,
  );
  const sorted = [
    [2, 'b'],
    [1, null],
    [1, 'B'],
    [1, 'a'],
    [1, '\uffff'],
    [1, '😀'],
    [null, 'a'],
  ];
  assert.deepEqual(sorted.toReversed().sort(compare), sorted);
});

test('a predicate holds only when it is TRUE, also across a join', () => {
  const condition = row.resolve('i > d');
  assert.deepEqual(
    [1, 9, null].map((d) => compilePredicate(condition, environment)([7, '', d])),
    [true, false, false],
  );
  assert.deepEqual(
    [1, 9, null].map((d) => compileJoinPredicate(condition, 2, environment)([7, ''], [d])),
    [true, false, false],
  );
});

test('an expression is described as it was written', () => {
  const sql = "((i + 1) * 2) > 3 AND (s = 'it''s' OR (ts - INTERVAL '90' SECOND) IS NULL)";
  assert.equal(describeExpression(row.resolve(sql), row.names), sql);
});

test('the manual names every function', () => {
  const words = new Set(readFileSync(new URL('../../../docs/sql-functions.md', import.meta.url), 'utf8').split(/\W+/));
  const names = [...BUILT_IN.keys()].filter(
    (name) => /^\w+$/.test(name) && !['NEGATE', 'FIELD', 'ITEM'].includes(name),
  );
  assert.deepEqual(
    names.filter((name) => !words.has(name)),
    [],
  );
});
