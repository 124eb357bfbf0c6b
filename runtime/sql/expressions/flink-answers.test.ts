/**
 * flink-answers.tsv holds what Flink 2.2.0 answered for each expression over the row below, in the time zone
 * America/New_York: its type and its value cast to STRING, or `error` if Flink refused it or failed.
 */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { OneRow } from '../../../test/sql-expressions.ts';
import { SqlError } from '../sql-error.ts';
import { describeType } from './index.ts';

const COLUMNS = {
  ti: 'CAST(127 AS TINYINT)',
  si: 'CAST(300 AS SMALLINT)',
  i: '7',
  neg: '-7',
  zero: '0',
  imax: '2147483647',
  ni: 'CAST(NULL AS INT)',
  b: '9007199254740993',
  bmax: '9223372036854775807',
  f: 'CAST(1.1 AS FLOAT)',
  d: '2.5e0',
  dc: 'CAST(-123.45 AS DECIMAL(10, 2))',
  wide: '12345678901234567890.123456789012345678',
  s: "CAST('Hello World' AS STRING)",
  ns: 'CAST(NULL AS STRING)',
  emoji: "CAST('a😀é' AS STRING)",
  num: "CAST(' 42 ' AS STRING)",
  yes: 'TRUE',
  nb: 'CAST(NULL AS BOOLEAN)',
  dt: "DATE '2024-01-31'",
  tm: "TIME '13:04:05'",
  ts: "TIMESTAMP '2024-02-29 13:04:05.120'",
  ts9: "TIMESTAMP '2024-12-30 23:59:59.123456789'",
  early: "TIMESTAMP '1969-12-31 23:59:58.500'",
  ltz: 'TO_TIMESTAMP_LTZ(1710052200250, 3)',
  arr: 'ARRAY[3, NULL, 1, 3]',
  na: 'CAST(NULL AS ARRAY<INT>)',
  m: "CAST(MAP['a', 1] AS MAP<STRING, INT>)",
  r: 'CAST(ROW(1, NULL) AS ROW<x INT, y STRING>)',
  js: String.raw`CAST('{"a":1,"b":{"c":[1,2.50,"x",null]},"n":null,"t":true,"s":"q\"r","big":12345678901234567890,"f":1.50,"k y":2,"o":[{"p":1},{"p":2}]}' AS STRING)`,
  url: "CAST('https://me:pw@Example.com:8080/a/b%20c.html?x=1&y=a%20b&z=#frag' AS STRING)",
};

/** Weir's answer where it is not Flink's. docs/sql-functions.md gives the reasons. */
const DIFFERENCES = new Map(readTable('differences.tsv'));
const ANSWERS = readTable('flink-answers.tsv');
const row = new OneRow(COLUMNS, { timeZone: 'America/New_York' });

function readTable(name) {
  const lines = readFileSync(new URL(name, import.meta.url), 'utf8')
    .trimEnd()
    .split('\n');
  return lines.map((line) => line.split(/\t(.*)/s, 2));
}

function answer(sql) {
  try {
    // Flink reports one precision for every TIME and every interval.
    const type = describeType(row.resolve(sql).type)
      .replace(/TIME\(\d\)/, 'TIME(0)')
      .replace('DAY TO SECOND', 'SECOND(3)')
      .replace('YEAR TO MONTH', 'MONTH');
    return `${type}\t${JSON.stringify(row.text(sql))}`;
  } catch (error) {
    if (error instanceof SqlError || error instanceof RangeError) return 'error';
    throw new Error(`${sql} crashed`, { cause: error });
  }
}

test('expressions have the types and values that Flink gives them', () => {
  const wrong = ANSWERS.map(([sql, flink]) => ({ sql, expected: DIFFERENCES.get(sql) ?? flink, actual: answer(sql) }));
  assert.deepEqual(
    wrong.filter(({ expected, actual }) => expected !== actual),
    [],
  );
});

test('each listed difference is one', () => {
  const flink = new Map(ANSWERS);
  for (const [sql, ours] of DIFFERENCES) assert.ok(flink.has(sql) && flink.get(sql) !== ours, sql);
});

test('no expression whose type is NOT NULL gives NULL', () => {
  const answered = ANSWERS.map(([sql]) => sql).filter((sql) => answer(sql) !== 'error');
  assert.deepEqual(
    answered.filter((sql) => !row.resolve(sql).type.nullable && row.value(sql) === null),
    [],
  );
});
