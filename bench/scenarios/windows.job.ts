import { defineJob, files, session, sliding, tumbling } from 'weir';
import { readActivity } from './activity-source.ts';

const WINDOWS = { tumbling: tumbling('60s'), sliding: sliding('60s', '20s'), session: session('15s') };

export default defineJob((job) => {
  readActivity(job)
    .keyBy((event) => event.key)
    .window(WINDOWS[job.param('scenario') as keyof typeof WINDOWS])
    .aggregate('sums', {
      create: () => 0,
      add: (sum, event) => sum + event.amount,
      merge: (a, b) => a + b,
      result: (sum) => sum,
    })
    .map(({ key, end, value }) => ({ key, time: end, value }))
    .sink('out', files.sink({ path: job.param('out') }));
});
