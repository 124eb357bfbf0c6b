import { hash } from 'node:crypto';
import type { Input } from '../scenario.ts';

/** Eight changes a key, uniform keys, and about one in five a repeat. A line has 177 bytes. */
export const changes: Input = {
  name: 'changes',
  *events(count) {
    const versions = new Uint32Array(Math.ceil(count / 8));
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

export interface Activity {
  key: string;
  time: number;
  amount: number;
  item: string;
}

/** Uniform over 100,000 keys, each of which has an event every 10 s of event time on average. */
export const activity: Input = {
  name: 'activity',
  *events(count) {
    for (let index = 0; index < count; index++) {
      const random = hash('sha1', String(index), 'buffer');
      yield {
        key: `user-${random.readUInt32LE(0) % 100_000}`,
        time: 1_700_000_000_000 + Math.floor(index / 10),
        amount: random.readUInt16LE(4),
        item: random.toString('base64url', 6, 18),
      } satisfies Activity;
    }
  },
};
