import { defineJob, files } from 'weir';
import { readActivity } from './activity-source.ts';
let n=0;
export default defineJob((job) => {
  readActivity(job).keyBy((event) => event.key).process('reminders', () => ({
      onRecord: (event, ctx) => { if(++n%50021===0) console.error('skew', event.time-ctx.watermark); ctx.timers.onEventTime(event.time + 60_000)},
      onTimer(time, ctx) { if (time % 10 === 0) ctx.emit({ key: ctx.key, time, value: 1 }); },
    })).sink('out', files.sink({ path: job.param('out') }));
});
