import { defineJob, files } from 'weir';
import { counting } from './counting-source.ts';

/** Sets a timer for each of `size` keys, in a scattered order. None fires before the input ends. */
export default defineJob((job) => {
  const size = Number(job.param('size'));
  job
    .source('numbers', counting(size))
    .keyBy((n) => n)
    .process('timers', () => {
      let fired = 0;
      return {
        onRecord: (n, ctx) => ctx.timers.onEventTime((n * 7_368_787) % size),
        onTimer(time, ctx) {
          if (time !== fired++) throw new Error(`timer ${time} fired out of turn`);
          if (fired === size) ctx.emit({ fired });
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
