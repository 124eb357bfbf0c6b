// A running total for each customer, from the JSON Lines files that arrive in one folder to another.
// weir run examples/totals.ts --param in=orders --param out=totals
import { defineJob, files } from 'weir';

interface Order {
  id: number;
  customer: string;
  amount: number;
}

export default defineJob((job) => {
  job
    .source('orders', files.source<Order>({ path: job.param('in'), follow: true }))
    .keyBy((order) => order.customer)
    .process('totals', (state) => {
      const total = state.value<number>('total');
      return {
        onRecord(order, ctx) {
          const sum = (total.value() ?? 0) + order.amount;
          total.update(sum);
          ctx.emit({ order: order.id, customer: order.customer, total: sum });
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
