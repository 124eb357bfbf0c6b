# A running total for each customer, from Kafka to Kafka, exactly once.
# After `npm run cluster:up`: kubectl apply -f examples/totals.yaml
apiVersion: weir.dev/v1alpha1
kind: StreamJob
metadata:
  name: totals
spec:
  parallelism: 2
  checkpoint:
    interval: 2s
  state:
    volume:
      size: 1Gi
  job:
    params:
      brokers: kafka:9092
    code: |
      import { defineJob, kafka } from 'weir';

      interface Order { id: number; customer: string; amount: number }
      interface Total { order: number; customer: string; total: number }

      export default defineJob((job) => {
        const brokers = job.param('brokers');
        job
          .source('orders', kafka.source<Order>({ brokers, topic: 'orders' }))
          .keyBy((order) => order.customer)
          .process<Total>('totals', (state) => {
            const total = state.value<number>('total');
            return {
              onRecord(order, ctx) {
                const sum = (total.value() ?? 0) + order.amount;
                total.update(sum);
                ctx.emit({ order: order.id, customer: order.customer, total: sum });
              },
            };
          })
          .sink('out', kafka.sink<Total>({ brokers, topic: 'totals', key: (total) => total.customer }));
      });
