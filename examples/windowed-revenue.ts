// Each shop's orders and revenue by the minute, from a file or folder of JSON Lines to standard output.
// weir run examples/windowed-revenue.ts --param in=examples/windowed-revenue.jsonl --param late=late-orders
import { defineJob, files, print, tumbling } from 'weir';

interface Order {
  shop: string;
  cents: number;
  time: string;
}

export default defineJob((job) => {
  const minutes = job
    .source('orders', files.source<Order>({ path: job.param('in') }), {
      eventTime: (order) => Date.parse(order.time),
      outOfOrder: '10s',
    })
    .keyBy((order) => order.shop)
    .window(tumbling('1min'), { lateTo: 'late' })
    .aggregate('revenue', {
      create: () => ({ orders: 0, cents: 0 }),
      add: (sum, order) => ({ orders: sum.orders + 1, cents: sum.cents + order.cents }),
      merge: (a, b) => ({ orders: a.orders + b.orders, cents: a.cents + b.cents }),
      result: (sum) => sum,
    });
  minutes.map(({ key, start, value }) => ({ shop: key, minute: new Date(start), ...value })).sink('out', print());
  minutes.sideOutput<Order>('late').sink('late', files.sink({ path: job.param('late') }));
});
