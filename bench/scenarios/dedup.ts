import { hash } from 'node:crypto';
import { join } from 'node:path';
import type { Scenario } from '../scenario.ts';

const EVENTS_PER_KEY = 8;

export const dedup: Scenario = {
  name: 'dedup',
  description: 'keyed deduplication by version: 8 events a key, uniform keys, about one in five a repeat',
  defaultEvents: 8_000_000,
  weirJob: join(import.meta.dirname, 'dedup.job.ts'),
  flinkClass: 'dev.weir.bench.Dedup',

  *events(count) {
    const versions = new Uint32Array(Math.ceil(count / EVENTS_PER_KEY));
    for (let index = 0; index < count; index++) {
      const random = hash('sha512', String(index), 'buffer');
      const key = random.readUInt32LE(0) % versions.length;
      if (random.readUInt32LE(4) % 5 !== 0) versions[key]!++;
      yield {
        key: `account-${String(key).padStart(8, '0')}`,
        version: versions[key],
        time: 1_700_000_000_000 + index,
        op: 'update',
        table: 'accounts',
        amount: random.readUInt16LE(8),
        payload: random.toString('base64url', 10, 52),
      };
    }
  },
};
