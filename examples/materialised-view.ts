// Keeps a compacted topic equal to `orders LEFT JOIN customers` while both tables change. The inputs are compacted
// topics too: the message's key is the row's id, and a tombstone deletes the row.
// weir run examples/materialised-view.ts --param brokers=localhost:9092
import { defineJob, type Job, kafka, type Stream } from 'weir';

interface Order {
  customer: string;
  amount: number;
}

interface Customer {
  region: string;
}

interface ViewRow extends Order {
  id: string;
  region: string | null;
}

/** A topic of upserts as a changelog. An order may move to another customer, whose key must hear of the old row. */
function table<Row>(job: Job, topic: string): Stream<Row & { id: string }> {
  return job
    .source(topic, kafka.source<Row>({ brokers: job.param('brokers'), topic, metadata: true }))
    .keyBy((message) => message.key!)
    .process<Row & { id: string }>(`${topic}-changelog`, (state) => {
      const current = state.value<Row>('current');
      return {
        onRecord({ value }, ctx) {
          const before = current.value();
          current.update(value ?? undefined);
          if (before) ctx.emit({ ...before, id: ctx.key }, value ? '-U' : '-D');
          if (value) ctx.emit({ ...value, id: ctx.key }, before ? '+U' : '+I');
        },
      };
    });
}

export default defineJob((job) => {
  const orders = table<Order>(job, 'orders').keyBy((order) => order.customer);
  const customers = table<Customer>(job, 'customers').keyBy((customer) => customer.id);
  orders
    .join('view', customers, {
      type: 'left',
      left: { unique: (order) => order.id },
      right: { unique: 'key' },
      select: ({ id, customer, amount }, right): ViewRow => ({ id, customer, amount, region: right?.region ?? null }),
    })
    // When an order moves, its retraction and its new row come from different workers, in either order.
    .keyBy((row) => row.id)
    .process<ViewRow>('upserts', (state) => {
      const live = state.list<ViewRow>('live');
      return {
        onRecord(row, ctx) {
          const others = live.get().filter((other) => other.customer !== row.customer);
          const rows = ctx.kind === '+I' || ctx.kind === '+U' ? [...others, row] : others;
          live.update(rows);
          ctx.emit(rows.at(-1) ?? row, rows.length > 0 ? '+U' : '-D');
        },
      };
    })
    .sink('out', kafka.sink<ViewRow>({ brokers: job.param('brokers'), topic: 'order-view', key: (row) => row.id }));
});
