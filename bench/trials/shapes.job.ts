import { randomBytes } from 'node:crypto';
import { defineJob, files, type Key, type KeyedStates } from 'weir';
import { counting } from './counting-source.ts';
import { RECORDS_PER_KEY, type ShapeName } from './shape-names.ts';

/** Counts a record for the current key, and gives the count. */
type Counter = () => number;

interface Shape {
  keyOf?(n: number): Key;
  counter?(state: KeyedStates): Counter;
}

function countBeside(state: KeyedStates, ballast: unknown, ttl?: string, name = 'count'): Counter {
  const stored = state.value<{ count: number; ballast: unknown }>(name, { ttl });
  return () => {
    const value = stored.value() ?? { count: 0, ballast };
    value.count++;
    stored.update(value);
    return value.count;
  };
}

const LONG_PREFIX = 'k'.repeat(2000);

const SHAPES: Record<ShapeName, Shape> = {
  'text keys': {},
  'number keys': { keyOf: (n) => n },
  'bigint keys': { keyOf: (n) => 2n ** 60n + BigInt(n) },
  'array keys': { keyOf: (n) => ['tenant', n % 7, `user-${n}`] },
  'Cyrillic keys': { keyOf: (n) => `покупатель-${n}` },
  'keys of 2 KB': { keyOf: (n) => LONG_PREFIX + n },
  'values of 10 KB': { counter: (state) => countBeside(state, randomBytes(10_000)) },
  'values of 50 fields': {
    counter: (state) => countBeside(state, Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`field${i}`, i]))),
  },
  'values with a TTL': { counter: (state) => countBeside(state, 0, '1h') },
  '20 states': {
    counter(state) {
      const counters = Array.from({ length: 20 }, (_, i) => countBeside(state, 0, undefined, `count ${i}`));
      return () => Math.min(...counters.map((count) => count()));
    },
  },
  'maps that are listed': {
    counter(state) {
      const seen = state.map<string, number>('seen');
      return () => {
        const count = [...seen.entries()].length + 1;
        seen.put(`visit ${count}`, count);
        return count;
      };
    },
  },
};

/** Goes over the keys several times in a scattered order, checks each count, and reports its own time. */
export default defineJob((job) => {
  const records = Number(job.param('size'));
  const keys = records / RECORDS_PER_KEY;
  const { keyOf = (n) => `user-${n}`, counter = (state) => countBeside(state, 0) } =
    SHAPES[job.param('shape') as ShapeName];
  job
    .source('numbers', counting(records))
    .keyBy((n) => keyOf(((n % keys) * 7_368_787) % keys))
    .process('counts', (state) => {
      const count = counter(state);
      let began = 0;
      return {
        onRecord(n, ctx) {
          if (n === 0) began = performance.now();
          if (count() !== Math.floor(n / keys) + 1) throw new Error(`record ${n} found the wrong state`);
          if (n === records - 1) ctx.emit(performance.now() - began);
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
