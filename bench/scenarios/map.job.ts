import { defineJob, files } from 'weir';
import { readActivity } from './activity-source.ts';

/** Counts each key's events in eight categories, and reports every fourth of a category. */
export default defineJob((job) => {
  readActivity(job)
    .keyBy((event) => event.key)
    .process('tally', (state) => {
      const counts = state.map<number, number>('counts');
      return {
        onRecord({ key, time, amount }, ctx) {
          const count = (counts.get(amount % 8) ?? 0) + 1;
          counts.put(amount % 8, count);
          if (count % 4 === 0) ctx.emit({ key, time, value: count });
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
