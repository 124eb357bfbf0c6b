import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertExactlyOnce } from './totals.ts';

const orders = [5, 7, 1].map((amount, id) => ({ id, customer: 'ada', amount }));
const [first, second, third] = [5, 12, 13].map((total, order) => ({ order, customer: 'ada', total }));

test('the exactly-once check accepts an uninterrupted run and an upgrade', () => {
  assertExactlyOnce(orders, [first, second, third]);
  assertExactlyOnce(orders, [first, second, { ...third, currency: 'EUR' }]);
});

for (const [fault, results, message] of [
  ['a repeated result', [first, second, second, third], /order 1 has a result too many/],
  ['a lost result', [first, second], /1 orders have no result, such as order 2/],
  ['lost state', [first, second, { ...third, total: 1 }], /order 2 should give .*13/],
  ['old code that outlives the upgrade', [first, { ...second, currency: 'EUR' }, third], /old code handled order 2/],
]) {
  test(`the exactly-once check catches ${fault}`, () => {
    assert.throws(() => assertExactlyOnce(orders, results), message);
  });
}
