/** The input of the `totals` examples, their upgrade, and the check of their output. */
import assert from 'node:assert/strict';

export interface Order {
  id: number;
  customer: string;
  amount: number;
}

export interface Total {
  order: number;
  customer: string;
  total: number;
  /** Only the upgraded job writes it. */
  currency?: string;
}

export const CUSTOMERS = 97;

export function makeOrders(firstId: number, count: number): Order[] {
  return Array.from({ length: count }, (_, index) => {
    const id = firstId + index;
    return { id, customer: `customer-${(id * 31) % CUSTOMERS}`, amount: 1 + ((id * 17) % 50) };
  });
}

/** Edits an example's source so that each result also names a currency. */
export function withCurrency(source: string): string {
  assert.match(source, /total: sum/);
  return source.replace('total: sum', "total: sum, currency: 'EUR'");
}

/**
 * Throws unless each order has exactly one result, each customer's totals rise by exactly the orders' amounts, and none
 * of the old code's results follows one of the new code's. Each customer's results must be in the order written.
 */
export function assertExactlyOnce(orders: Order[], results: Total[]): void {
  const unanswered = new Map(orders.map((order) => [order.id, order]));
  const latest = new Map<string, Total>();
  for (const result of results) {
    const order = unanswered.get(result.order);
    assert.ok(order, `order ${result.order} has a result too many`);
    unanswered.delete(order.id);
    const previous = latest.get(order.customer);
    const expected = { customer: order.customer, total: (previous?.total ?? 0) + order.amount };
    assert.ok(
      result.customer === expected.customer && result.total === expected.total,
      `order ${order.id} should give ${JSON.stringify(expected)} but gave ${JSON.stringify(result)}`,
    );
    assert.ok(result.currency || !previous?.currency, `the old code handled order ${order.id} after the upgrade`);
    latest.set(order.customer, result);
  }
  const [first] = unanswered.keys();
  assert.ok(unanswered.size === 0, `${unanswered.size} orders have no result, such as order ${first}`);
}
