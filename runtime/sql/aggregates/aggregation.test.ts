import assert from 'node:assert/strict';
import { test } from 'node:test';
import { aggregate, column, environment } from '../../../test/relational-steps.ts';
import { describeType, parseLiteral } from '../expressions/index.ts';
import { Aggregation } from './aggregation.ts';

const typed = (name, details) => ({ name, nullable: true, ...details });
const [TINYINT, INT, BIGINT, DOUBLE] = ['TINYINT', 'INT', 'BIGINT', 'DOUBLE'].map((name) => typed(name));
const MONEY = typed('DECIMAL', { precision: 6, scale: 2 });
const WIDEST = typed('DECIMAL', { precision: 38, scale: 0 });
const TEXT = typed('VARCHAR', { length: 9 });
const INTS = typed('ARRAY', { element: INT });

/** Each value is a partial of its own, so that merging is exercised too. */
function resultOf(call, added, retracted = []) {
  const aggregation = new Aggregation([call], retracted.length > 0, environment);
  const merged = aggregation.createPartial();
  for (const [at, value] of [...added, ...retracted].entries()) {
    const partial = aggregation.createPartial();
    aggregation.add(partial, [value], at < added.length ? 1 : -1);
    aggregation.merge(merged, partial);
  }
  return aggregation.appendResults([], aggregation.totalOf(merged))[0];
}

for (const [name, type, values, resultType, expected] of [
  ['SUM', TINYINT, [100, 100], 'TINYINT', -56],
  ['SUM', BIGINT, [2 ** 53 - 1, 2], 'BIGINT', 2n ** 53n + 1n],
  ['SUM', BIGINT, [2n ** 62n, 2n ** 62n], 'BIGINT', -(2n ** 63n)],
  ['SUM', MONEY, [10, 20], 'DECIMAL(38, 2)', 30],
  ['SUM', WIDEST, [10n ** 38n - 1n, 1], 'DECIMAL(38, 0)', null],
  ['SUM', INT, [null], 'INT', null],
  ['$SUM0', INT, [null], 'INT', 0],
  ['AVG', INT, [-1, -2, null], 'INT', -1],
  ['AVG', INT, [2 ** 31 - 1, 2 ** 31 - 1], 'INT', 2 ** 31 - 1],
  ['AVG', MONEY, [100, 100, 0], 'DECIMAL(38, 6)', 666_667],
  ['VAR_POP', DOUBLE, [1, 2, 3, 4], 'DOUBLE', 1.25],
  ['VARIANCE', INT, [1, 2, 3, 4], 'INT', 1],
  ['VAR_SAMP', DOUBLE, [1], 'DOUBLE', null],
  ['STDDEV', MONEY, [100, 200], 'DECIMAL(38, 6)', 707_107],
  ['FIRST_VALUE', INT, [null, 2, 3], 'INT', 2],
  ['LAST_VALUE', INT, [2, 3, null], 'INT', 3],
  ['LISTAGG', TEXT, ['a', null, 'b'], 'STRING', 'a,b'],
  ['ARRAY_AGG', INT, [1, null], 'ARRAY<INT>', [1, null]],
]) {
  test(`${name} of the ${describeType(type)} values ${values.map(String).join(', ')} is ${expected}`, () => {
    const call = aggregate(name, [column(0, type)]);
    assert.equal(describeType({ ...call.type, nullable: true }), resultType);
    assert.deepEqual(resultOf(call, values), expected);
  });
}

test('values are compared by what they hold, and the earliest copy is the one taken back', () => {
  const arrays = [column(0, INTS)];
  assert.equal(resultOf(aggregate('COUNT', arrays, { distinct: true }), [[1], [1], [2], null], [[2]]), 1);
  assert.deepEqual(resultOf(aggregate('ARRAY_AGG', arrays), [[1], [2], [1]], [[1]]), [[2], [1]]);
  assert.deepEqual(resultOf(aggregate('ARRAY_AGG', arrays, { ignoreNulls: true }), [null, [1]]), [[1]]);
});

test('DISTINCT calls on one column share its values, whatever their filters', () => {
  const distinct = (name, index, filter) => aggregate(name, [column(index, INT)], { distinct: true, filter });
  const calls = [distinct('COUNT', 0), distinct('COUNT', 1), distinct('SUM', 0, column(2, typed('BOOLEAN')))];
  assert.deepEqual(
    new Aggregation(calls, false, environment).sets.map((set) => set.members.length),
    [2, 1],
  );
});

test('wrong calls are refused, and other names are left to the scalar functions', () => {
  const text = column(0, TEXT);
  assert.equal(aggregate('UPPER', [text]), undefined);
  assert.throws(() => aggregate('SUM', [text]), /SUM takes a number/);
  assert.throws(() => aggregate('MAX', []), /one argument/);
  assert.throws(() => aggregate('LISTAGG', [text, text]), /constant text/);
  assert.throws(() => aggregate('LAG', [text, parseLiteral('number', '1.5')]), /whole number/);
  assert.throws(() => aggregate('LAST_VALUE', [text], { ignoreNulls: false }), /always skips NULLs/);
  assert.throws(() => aggregate('LEAD', [text]), /Use LAG/);
});
