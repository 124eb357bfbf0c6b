/** One job with a choice of faults, for the doctor to tell apart. Its rates are low, so that a loaded machine keeps up. */
import { setTimeout as sleep } from 'node:timers/promises';
import { datagen, defineJob, files, type Sink, tumbling } from 'weir';

const CUSTOMERS = 200;
const MANY_CUSTOMERS = 4000;
const START = Date.UTC(2024, 0, 1);

const slowSink: Sink<unknown> = {
  kind: 'slow',
  open: async () => ({ write() {}, flush: () => sleep(400), prepare: async () => undefined }),
};

function keyOf(fault: string, index: number): string {
  if (fault === 'leak') return `session-${index}`;
  if (fault === 'hot-key' && index % 10 < 8) return 'whale';
  return `customer-${index % (fault === 'small-cache' ? MANY_CUSTOMERS : CUSTOMERS)}`;
}

export default defineJob((job) => {
  const fault = job.param('fault');
  const generate = (index: number): { customer: string; time: number } => ({
    customer: keyOf(fault, index),
    time: START + (fault === 'stalled-watermark' ? Math.min(index, 100) : index),
  });
  const orders = job
    .source('orders', datagen({ generate, perSecond: fault === 'slow-sink' ? 5000 : 1500 }), {
      eventTime: (order) => order.time,
      outOfOrder: '1s',
    })
    .keyBy((order) => order.customer);
  const out = (name: string): Sink<unknown> => files.sink({ path: `${job.param('out')}/${name}` });

  if (fault === 'join') {
    const customers = job
      .source('customers', datagen({ generate: (index) => ({ id: `customer-${index}` }), count: CUSTOMERS }))
      .keyBy((customer) => customer.id);
    const discard: Sink<unknown> = {
      kind: 'discard',
      open: async () => ({ write() {}, prepare: async () => undefined }),
    };
    orders.join('enrich', customers, { right: { unique: 'key' } }).sink('enriched', discard);
    return;
  }
  orders
    .process('totals', (state) => {
      const total = state.value<{ count: number; notes: string }>('total');
      // It grows as a leak does until its TTL has passed.
      const recent = state.map<number, boolean>('recent', { ttl: '1h' });
      return {
        onRecord(order, ctx) {
          total.update({ count: (total.value()?.count ?? 0) + 1, notes: 'n'.repeat(500) });
          if (fault === 'none') recent.put(order.time, true);
          ctx.emit(order);
        },
      };
    })
    .sink('totals-out', fault === 'slow-sink' ? slowSink : out('totals'));
  orders
    .window(tumbling('2s'))
    .aggregate('counts', {
      create: () => 0,
      add: (count) => count + 1,
      merge: (a, b) => a + b,
      result: (count) => count,
    })
    .sink('counts-out', out('counts'));
});
