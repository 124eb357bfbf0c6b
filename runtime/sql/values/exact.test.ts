import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { OneRow } from '../../../test/sql-expressions.ts';
import { compileExpression, resolveCall } from '../expressions/index.ts';
import { formatDecimal, parseDecimal } from './decimal.ts';
import { exact } from './exact.ts';

const SEEDED = { seed: 20_240_229, numRuns: 3000 };
const { environment } = new OneRow();

/** Whole numbers that crowd around where the held form or the type's range ends. */
const nearEdges = fc
  .tuple(fc.constantFrom(0n, 7n, 15n, 26n, 27n, 31n, 52n, 53n, 63n), fc.bigInt(-3n, 3n), fc.constantFrom(1n, -1n))
  .map(([bits, offset, sign]) => sign * (2n ** bits + offset));
const whole = fc.oneof(
  nearEdges,
  fc.bigInt(-1000n, 1000n),
  fc.bigInt(-(2n ** 54n), 2n ** 54n),
  fc.bigInt(-(10n ** 38n), 10n ** 38n),
);
const operator = fc.constantFrom('+', '-', '*', '/', '%');

/** Over columns, so that the generated code does the work. */
function compute(name, types, values) {
  const columns = types.map((type, index) => ({ kind: 'column', index, type: { ...type, nullable: true } }));
  const call = resolveCall(name, columns, environment);
  return { type: call.type, value: compileExpression(call, environment)(values.map(exact)) };
}

function halfUp(numerator, denominator) {
  const [n, d] = [numerator, denominator].map((value) => (value < 0n ? -value : value));
  return ((2n * n + d) / (2n * d)) * (numerator < 0n === denominator < 0n ? 1n : -1n);
}

test('integers wrap as two’s complement does, and are numbers just while they are safe', async () => {
  const width = fc.constantFrom(['TINYINT', 8], ['SMALLINT', 16], ['INT', 32], ['BIGINT', 64], ['BIGINT', 64]);
  const property = fc.property(width, operator, whole, whole, ([name, bits], op, x, y) => {
    const [a, b] = [BigInt.asIntN(bits, x), BigInt.asIntN(bits, y)];
    const run = () => compute(op, [{ name }, { name }], [a, b]).value;
    if (b === 0n && '/%'.includes(op)) return assert.throws(run, /division by zero/);
    const expected = { '+': () => a + b, '-': () => a - b, '*': () => a * b, '/': () => a / b, '%': () => a % b }[op]();
    assert.equal(run(), exact(BigInt.asIntN(bits, expected)));
  });
  await fc.assert(property, SEEDED);
});

const decimal = fc.tuple(fc.integer({ min: 1, max: 38 }), fc.nat(38), whole).map(([precision, scale, value]) => ({
  type: { name: 'DECIMAL', precision, scale: scale % (precision + 1) },
  value: value % 10n ** BigInt(precision),
}));

test('a decimal result is the exact fraction rounded half up, or NULL when it does not fit', async () => {
  const property = fc.property(operator, decimal, decimal, (op, x, y) => {
    fc.pre(y.value !== 0n);
    const { type, value } = compute(op, [x.type, y.type], [x.value, y.value]);
    const one = 10n ** 38n;
    const [a, b] = [x, y].map((side) => side.value * 10n ** BigInt(38 - side.type.scale));
    const [numerator, denominator] = {
      '+': [a + b, one],
      '-': [a - b, one],
      '*': [a * b, one * one],
      '/': [a, b],
      '%': [a % b, one],
    }[op];
    const scaled = numerator * 10n ** BigInt(type.scale);
    // A quotient is first rounded to 38 digits.
    const spare =
      10n ** BigInt(op === '/' ? Math.max(38 - String(scaled / denominator).replace(/^-?0?/, '').length, 0) : 0);
    const expected = halfUp(halfUp(scaled * spare, denominator), spare);
    const limit = 10n ** BigInt(type.precision);
    assert.equal(value, expected < limit && expected > -limit ? exact(expected) : null);
  });
  await fc.assert(property, SEEDED);
});

test('decimals of any two types compare by value', async () => {
  const property = fc.property(decimal, decimal, (x, y) => {
    const [a, b] = [x, y].map((side) => side.value * 10n ** BigInt(38 - side.type.scale));
    const results = ['<', '='].map((op) => compute(op, [x.type, y.type], [x.value, y.value]).value);
    assert.deepEqual(results, [a < b, a === b]);
  });
  await fc.assert(property, SEEDED);
});

test('a decimal reads back from its text', async () => {
  const property = fc.property(decimal, ({ type: { precision, scale }, value }) => {
    assert.equal(parseDecimal(formatDecimal(exact(value), scale), precision, scale), exact(value));
  });
  await fc.assert(property, SEEDED);
});
