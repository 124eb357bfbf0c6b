import { defineJob, files } from 'weir';
import { counting } from './counting-source.ts';

const ROUNDS = 20_000;

/** Times an append and a map update on a key with ten elements and on one with `size`. */
export default defineJob((job) => {
  const size = Number(job.param('size'));
  job
    .source('numbers', counting(4))
    .keyBy((n) => n)
    .process('collections', (state) => {
      const [list, map] = [state.list<number>('list'), state.map<number, number>('map')];
      return {
        onRecord(n, ctx) {
          const elements = n % 2 ? size : 10;
          for (let i = 0; i < elements; i++) {
            list.add(i);
            map.put(i, i);
          }
          let appendMs = 0;
          for (let round = 0; round < ROUNDS / 10; round++) {
            if (elements === 10) list.update(Array.from({ length: 10 }, (_, i) => i));
            const began = performance.now();
            for (let i = 0; i < 10; i++) list.add(i);
            appendMs += performance.now() - began;
          }
          const began = performance.now();
          for (let i = 0; i < ROUNDS; i++) map.put((i * 7919) % elements, map.get((i * 7919) % elements)! + 1);
          const nanoseconds = (ms: number): number => Math.round((ms * 1e6) / ROUNDS);
          // The first two keys warm the compiler up.
          if (n >= 2)
            ctx.emit({
              elements,
              appendNs: nanoseconds(appendMs),
              mapUpdateNs: nanoseconds(performance.now() - began),
            });
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
