import { defineJob, files } from 'weir';
import { readActivity } from './activity-source.ts';

/** About one event in ten sets its key's rate. Each of the others meets the rate that was valid at its time. */
export default defineJob((job) => {
  const events = readActivity(job).map(({ key, time, amount }) => ({ key, time, amount }));
  const rates = events.filter((event) => event.amount % 10 === 0).keyBy((rate) => rate.key);
  events
    .filter((event) => event.amount % 10 !== 0)
    .keyBy((order) => order.key)
    .temporalJoin('priced', rates, {
      select: ({ key, time, amount }, rate) => ({ key, time, value: amount + rate.amount }),
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
