import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineJob, files, type JobDefinition, type Source } from 'weir';
import { keyOf, type Load, type Result } from './load.ts';

const BATCH = 1000;

interface Tick {
  key: string;
  n: number;
  due: number;
}

/** One split, read by the first worker. Its schedule begins anew with each start. */
function ticks(load: Load): Source<Tick, number> {
  const { keys, rate = Number.POSITIVE_INFINITY } = load;
  return {
    kind: 'ticks',
    async open({ restored, workerIndex }) {
      let next = restored?.get('all') ?? 0;
      let start: { n: number; time: number } | undefined;
      const dueOf = (n: number): number => (start ? start.time + Math.floor(((n - start.n) * 1000) / rate) : 0);
      return {
        async read() {
          if (workerIndex > 0) return undefined;
          if (next >= keys) start ??= { n: next, time: Date.now() };
          if (dueOf(next) > Date.now()) await sleep(dueOf(next) - Date.now());
          const now = Date.now();
          const from = next;
          const end = start ? from + BATCH : Math.min(from + BATCH, keys);
          const records: Tick[] = [];
          for (; next < end && dueOf(next) <= now; next++) {
            records.push({ key: `key-${keyOf(next, load)}`, n: next, due: dueOf(next) });
          }
          const status = dueOf(next) <= now ? 'behind' : 'caughtUp';
          return [{ split: 'all', records, position: next, status, positionAfter: (index) => from + index + 1 }];
        },
      };
    },
  };
}

export function steadyJob(load: Load): JobDefinition {
  const { version, keys, valueBytes, every } = load;
  return defineJob((job) => {
    job
      .source('ticks', ticks(load))
      .keyBy((tick) => tick.key)
      .process<Result>('counts', (state, { parallelism }) => {
        const stored = state.value<{ count: number; bytes: Buffer }>('stored');
        return {
          onRecord({ n, due }, ctx) {
            const value = stored.value() ?? { count: 0, bytes: randomBytes(valueBytes) };
            value.count++;
            stored.update(value);
            if (n < keys || (n - keys) % every !== 0) return;
            ctx.emit({ n, count: value.count, version, parallelism, due, at: Date.now() });
          },
        };
      })
      .sink('out', files.sink({ path: job.param('out') }));
  });
}
