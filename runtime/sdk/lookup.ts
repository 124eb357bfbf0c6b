import type { Duration } from '../../api/units.ts';
import type { Key } from '../codec/key-codec.ts';
import type { LookupPlan } from '../steps/lookup.ts';
import { checkFunction, checkName, checkOptionNames, durationOption } from './options.ts';

export interface LookupOptions<T, K extends Key, V, Out> {
  key(record: T): K;
  /** Gives plain data, or undefined for a key that is not found. The signal aborts when the call has timed out. */
  load(key: K, signal: AbortSignal): V | Promise<V>;
  /** Makes the output from a record and a copy of its value. */
  join(record: T, value: V): Out;
  /** Each worker keeps up to `size` values (10000) for `ttl` (1min). Without this option nothing is cached. */
  cache?: { size?: number; ttl?: Duration };
  /** The most calls that one worker has under way. The default is 32. */
  concurrency?: number;
  /** For each attempt. The default is 30s. */
  timeout?: Duration;
  /** Further attempts before the job fails. The default is 2. */
  retries?: number;
  /** The wait before the first retry, which doubles for each further one. The default is 100ms. */
  retryDelay?: Duration;
}

const OPTIONS = ['key', 'load', 'join', 'cache', 'concurrency', 'timeout', 'retries', 'retryDelay'];
/** Node fires a longer timeout at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export function planLookup(uid: string, options: LookupOptions<unknown, Key, unknown, unknown>): LookupPlan {
  checkName('the first argument of lookup(), its uid,', uid);
  const where = `lookup "${uid}"`;
  checkOptionNames(where, options, OPTIONS);
  const { key, load, join, cache, concurrency = 32, timeout = '30s', retries = 2, retryDelay = 100 } = options;
  for (const [name, value] of Object.entries({ key, load, join })) checkFunction(`${where}: ${name}`, value);
  if (cache !== undefined) checkOptionNames(`${where}: cache`, cache, ['size', 'ttl']);
  return {
    ...{ uid, key, load, join },
    cache: cache && {
      size: countOption(`${where}: cache.size`, cache.size ?? 10_000, 1),
      ttlMs: durationOption(`${where}: cache.ttl`, cache.ttl ?? '1min', 1),
    },
    concurrency: countOption(`${where}: concurrency`, concurrency, 1),
    timeoutMs: Math.min(durationOption(`${where}: timeout`, timeout, 1), LONGEST_TIMEOUT_MS),
    retries: countOption(`${where}: retries`, retries, 0),
    retryDelayMs: durationOption(`${where}: retryDelay`, retryDelay),
  };
}

function countOption(where: string, count: number, least: number): number {
  if (Number.isSafeInteger(count) && count >= least) return count;
  throw new RangeError(`${where} must be a whole number, ${least} or more`);
}
