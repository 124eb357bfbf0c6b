import assert from 'node:assert/strict';
import { test } from 'node:test';
import { OneRow } from '../../../test/sql-expressions.ts';
import { constantValue } from './index.ts';

const typeOf = (name) => new OneRow().resolve(`CAST(NULL AS ${name})`).type;

function withFunction(parameters, returns, run) {
  return new OneRow({}, { functions: new Map([['F', { parameters, returns, run }]]) });
}

test('a function takes and gives ordinary values', () => {
  const cases = [
    ['BIGINT', '5', 5n],
    ['BIGINT', '9007199254740993', 9007199254740993n],
    ['INT', 'NULL', null],
    ['DECIMAL(6, 2)', '-1.5', '-1.50'],
    ['DATE', "DATE '2024-02-29'", new Date('2024-02-29')],
    ['TIME(3)', "TIME '01:02:03.5'", '01:02:03.5'],
    ['TIMESTAMP(6)', "TIMESTAMP '2024-02-29 01:02:03.456'", new Date('2024-02-29T01:02:03.456Z')],
    ['BYTES', "x'ff'", Buffer.of(255)],
    ['MAP<STRING, ARRAY<BIGINT>>', "MAP['a', ARRAY[1, NULL]]", new Map([['a', [1n, null]]])],
    ['ROW<id INT, name STRING>', "ROW(1, 'x')", { id: 1, name: 'x' }],
  ];
  for (const [name, sql, expected] of cases) {
    const seen = [];
    const row = withFunction([typeOf(name)], typeOf(name), (value) => {
      seen.push(value);
      return value;
    });
    assert.deepEqual(row.value(`F(${sql})`), row.value(`CAST(${sql} AS ${name})`), name);
    assert.deepEqual(seen, [expected], name);
  }
});

test('a result of the wrong type fails, naming the function', () => {
  const cases = [
    ['INT', 1.5],
    ['INT', 2 ** 31],
    ['INT', '1'],
    ['BIGINT', 2 ** 60],
    ['DECIMAL(3, 2)', 10],
    ['STRING', Promise.resolve('late')],
    ['TIMESTAMP(3)', new Date(Number.NaN)],
    ['ARRAY<INT>', ['x']],
    ['ROW<id INT>', [1]],
  ];
  for (const [name, value] of cases) {
    assert.throws(
      () => withFunction([], typeOf(name), () => value).value('F()'),
      /function F returned .* where it declares/s,
      name,
    );
  }
  const required = { ...typeOf('INT'), nullable: false };
  assert.throws(() => withFunction([], required, () => undefined).value('F()'), /declares INT NOT NULL/);
});

test('a function is checked while planning, and called only for rows', () => {
  const row = withFunction([{ ...typeOf('INT'), nullable: false }], typeOf('INT'), () => assert.fail('out of service'));
  assert.throws(() => row.resolve("F('1')"), /F takes \(INT\), and not \(CHAR\(1\)\)/);
  assert.equal(constantValue(row.resolve('F(1)'), row.environment), undefined);
  assert.equal(row.value('F(NULL)'), null);
  assert.throws(() => row.value('F(1)'), /the function F failed: out of service/);
});
