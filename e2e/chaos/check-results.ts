/** Works out from the input topic what the job must have written, and compares. It uses none of Weir's code. */
import pLimit from 'p-limit';
import { type Backends, SUMS_PREFIX } from './backends.ts';
import { CLOSING_TIME, type Order, TOPICS, WINDOW_MS } from './orders.ts';
import { readCommitted } from './topics.ts';

interface Total {
  order: number;
  customer: string;
  total: number;
}

export interface Tally {
  output: string;
  expected: number;
  lost: number;
  repeated: number;
  wrong: number;
}

/** Results are pairs of an identity and a value. */
function tally(output: string, expected: Map<unknown, unknown>, results: [unknown, unknown][]): Tally {
  const found = new Set(results.map(([identity]) => identity));
  return {
    output,
    expected: expected.size,
    lost: [...expected.keys()].filter((identity) => !found.has(identity)).length,
    repeated: results.length - found.size,
    wrong: results.filter(([identity, value]) => !expected.has(identity) || expected.get(identity) !== value).length,
  };
}

/** A customer's orders may be handled in any order, but each must raise the total by its amount. */
function rises(totals: Total[]): [number, number][] {
  const latest = new Map<string, number>();
  return totals.map(({ order, customer, total }) => {
    const rise = total - (latest.get(customer) ?? 0);
    latest.set(customer, total);
    return [order, rise];
  });
}

function windowSums(orders: Order[]): Map<string, number> {
  const sums = new Map<string, number>();
  for (const { customer, time, amount } of orders) {
    const window = `${customer} ${time - (time % WINDOW_MS)}`;
    sums.set(window, (sums.get(window) ?? 0) + amount);
  }
  return sums;
}

async function committedSums(backends: Backends): Promise<[string, number][]> {
  const visible = (await backends.objects(SUMS_PREFIX)).filter(({ name }) => !name.includes('/.'));
  const texts = await pLimit(8).map(visible, ({ name }) => backends.read(name));
  const records = texts.flatMap((text) => text.match(/.+/g) ?? []).map((line) => JSON.parse(line));
  return records.map(({ key, start, value }) => [`${key} ${start}`, value]);
}

/** For a job that has stopped. */
export async function checkResults(backends: Backends): Promise<Tally[]> {
  const [orders, totals, reminders, sums] = await Promise.all([
    readCommitted<Order>(backends.brokers, TOPICS.orders),
    readCommitted<Total>(backends.brokers, TOPICS.totals),
    readCommitted<{ order: number; amount: number }>(backends.brokers, TOPICS.reminders),
    committedSums(backends),
  ]);
  if (orders.length === 0) throw new Error('no order was fed');
  const amounts = (some: Order[]): Map<number, number> => new Map(some.map(({ id, amount }) => [id, amount]));
  const due = orders.filter(({ time }) => time < CLOSING_TIME);
  return [
    tally('totals, to Kafka', amounts(orders), rises(totals)),
    tally(
      'timers, to Kafka',
      amounts(due),
      reminders.map(({ order, amount }) => [order, amount]),
    ),
    tally('windows, to files', windowSums(due), sums),
  ];
}
