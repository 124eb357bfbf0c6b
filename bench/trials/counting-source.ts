import type { Source } from 'weir';

const BATCH = 1000;

/** The numbers below `count`, dealt out among the workers a batch at a time. */
export function counting(count: number): Source<number, number> {
  return {
    kind: 'counting',
    async open({ restored, workerIndex, parallelism }) {
      const split = String(workerIndex);
      let next = restored?.get(split) ?? workerIndex * BATCH;
      return {
        async read() {
          if (next >= count) return undefined;
          const from = next;
          const records = Array.from({ length: Math.min(BATCH, count - from) }, (_, i) => from + i);
          next = from + BATCH * parallelism;
          const positionAfter = parallelism === 1 ? (index: number): number => from + index + 1 : undefined;
          return [{ split, records, position: next, status: 'behind', positionAfter }];
        },
      };
    },
  };
}
