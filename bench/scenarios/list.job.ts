import { defineJob, files } from 'weir';
import { readActivity } from './activity-source.ts';
import type { Activity } from './inputs.ts';

/** Collects each key's events. About one in ten has them summed and cleared. */
export default defineJob((job) => {
  readActivity(job)
    .keyBy((event) => event.key)
    .process('baskets', (state) => {
      const basket = state.list<Activity>('basket');
      return {
        onRecord(event, ctx) {
          basket.add(event);
          if (event.amount % 10 !== 0) return;
          let value = 0;
          for (const { amount } of basket.get()) value += amount;
          basket.clear();
          ctx.emit({ key: event.key, time: event.time, value });
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
