import { defineJob, files } from 'weir';
import { counting } from './counting-source.ts';

const WORK_MS = 5;

/** A source with a backlog, in front of two keyed steps of which the second takes 5 ms for each record. */
export default defineJob((job) => {
  job
    .source('numbers', counting(Number(job.param('size'))))
    .keyBy((n) => n)
    .process<number>('fast', () => ({ onRecord: (n, ctx) => ctx.emit(n) }))
    .keyBy((n) => n % 100)
    .process('slow', (state) => {
      const count = state.value<number>('count');
      return {
        onRecord(n, ctx) {
          for (const until = performance.now() + WORK_MS; performance.now() < until; );
          count.update((count.value() ?? 0) + 1);
          ctx.emit({ n });
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
