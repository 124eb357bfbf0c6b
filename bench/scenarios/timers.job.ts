import { defineJob, files } from 'weir';
import { readActivity } from './activity-source.ts';

/** Sets a timer a minute after each event, so that 600,000 are pending. One in ten gives a result. */
export default defineJob((job) => {
  readActivity(job)
    .keyBy((event) => event.key)
    .process('reminders', () => ({
      onRecord: (event, ctx) => ctx.timers.onEventTime(event.time + 60_000),
      onTimer(time, ctx) {
        if (time % 10 === 0) ctx.emit({ key: ctx.key, time, value: 1 });
      },
    }))
    .sink('out', files.sink({ path: job.param('out') }));
});
