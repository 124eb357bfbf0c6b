/** The job of the fault run and the soak. Each of its three outputs follows from the input alone. */
import { randomBytes } from 'node:crypto';
import { defineJob, files, kafka, tumbling } from 'weir';
import { type Order, REMINDER_MS, TOPICS, WINDOW_MS } from './orders.ts';

/** Past the size from which a file is uploaded in parts. */
const BALLAST_BYTES = 9 * 2 ** 20;

export default defineJob((job) => {
  const brokers = job.param('brokers');
  const version = job.param('version');
  const ballastEvery = Number(job.param('ballastEvery'));
  // Short enough for the longer outages to outlast it.
  const sink = { brokers, transactionTimeout: '10s' };
  const orders = job.source('orders', kafka.source<Order>({ brokers, topic: TOPICS.orders }), {
    eventTime: (order) => order.time,
  });

  orders
    .keyBy((order) => order.customer)
    .process<{ customer: string }>('totals', (state) => {
      const total = state.value<number>('total');
      const ballast = state.value<Buffer>('ballast');
      return {
        onRecord({ id, customer, amount }, ctx) {
          total.update((total.value() ?? 0) + amount);
          if (id % ballastEvery === 0) ballast.update(randomBytes(BALLAST_BYTES));
          const result = { order: id, customer, total: total.value(), version };
          ctx.emit(result);
        },
      };
    })
    .sink('totals-out', kafka.sink({ ...sink, topic: TOPICS.totals, key: ({ customer }) => customer }));

  orders
    .keyBy((order) => order.id)
    .process('reminders', (state) => {
      const open = state.value<Order>('order');
      const seen = state.value<boolean>('seen', { ttl: '30s' });
      return {
        onRecord(order, ctx) {
          open.update(order);
          seen.update(true);
          ctx.timers.onEventTime(order.time + REMINDER_MS);
        },
        onTimer(_time, ctx) {
          ctx.emit({ order: ctx.key, amount: open.value()?.amount });
          open.clear();
        },
      };
    })
    .sink('reminders-out', kafka.sink({ ...sink, topic: TOPICS.reminders }));

  orders
    .keyBy((order) => order.customer)
    .window(tumbling(WINDOW_MS))
    .aggregate('sums', {
      create: () => 0,
      add: (sum, order) => sum + order.amount,
      merge: (a, b) => a + b,
      result: (sum) => sum,
    })
    .sink('sums-out', files.sink({ path: job.param('sums') }));
});
