import { messageOf } from '../../api/errors.ts';
import type { Key } from '../codec/key-codec.ts';
import { copyValue, NotPlainDataError } from '../codec/plain-data.ts';
import type { StepContext } from '../dataflow/operator.ts';
import { describeKey } from '../dataflow/step-error.ts';

export interface CallSettings {
  load(key: Key, signal: AbortSignal): unknown;
  cache: { size: number; ttlMs: number } | undefined;
  concurrency: number;
  timeoutMs: number;
  retries: number;
  retryDelayMs: number;
}

/** One look-up, shared by all the records that ask for its key while it is pending or cached. */
export interface Call {
  /** The key's identity. */
  readonly id: string;
  settledAt: number | undefined;
  value?: unknown;
  error?: Error;
}

export interface Calls {
  request(key: Key, id: string): Call;
}

/** Makes a step's calls: few at a time, one for each key, with a timeout and retries. It wakes the step as each ends. */
export async function openCalls(step: StepContext, settings: CallSettings): Promise<Calls> {
  const [{ LRUCache }, { default: pLimit }, { default: pRetry }] = await Promise.all([
    import('lru-cache'),
    import('p-limit'),
    import('p-retry'),
  ]);
  const { retries, retryDelayMs, cache: caching } = settings;
  const limit = pLimit(settings.concurrency);
  const cache = caching && new LRUCache<string, Call>({ max: caching.size });
  const pending = new Map<string, Call>();
  const [loads, hits] = [step.metric('counter', 'lookup_calls'), step.metric('counter', 'lookup_cache_hits')];

  async function settle(call: Call, key: Key): Promise<void> {
    let attempts = 0;
    const attempt = (): Promise<unknown> => {
      attempts++;
      loads.value++;
      return loadOnce(key, settings);
    };
    try {
      call.value = ownCopy(await pRetry(attempt, { retries, minTimeout: retryDelayMs, unref: true }));
      cache?.set(call.id, call);
    } catch (cause) {
      const after = attempts > 1 ? ` ${attempts} times` : '';
      call.error = new Error(`the look-up of key ${describeKey(key)} failed${after}: ${messageOf(cause)}`, { cause });
    }
    call.settledAt = step.clock.now();
    pending.delete(call.id);
    step.wake();
  }

  return {
    request(key, id) {
      const cached = cache?.get(id);
      if (cached !== undefined && step.clock.now() < cached.settledAt! + caching!.ttlMs) {
        hits.value++;
        return cached;
      }
      let call = pending.get(id);
      if (call === undefined) {
        call = { id, settledAt: undefined };
        pending.set(id, call);
        void limit(settle, call, copyValue(key));
      }
      return call;
    },
  };
}

/** Gives up on time even if `load` ignores its signal. */
async function loadOnce(key: Key, { load, timeoutMs }: CallSettings): Promise<unknown> {
  const controller = new AbortController();
  const overdue = Promise.withResolvers<never>();
  const timer = setTimeout(() => {
    const error = new Error(`there was no answer within ${timeoutMs} ms`);
    overdue.reject(error);
    controller.abort(error);
  }, timeoutMs).unref();
  try {
    return await Promise.race([overdue.promise, load(key, controller.signal)]);
  } catch (cause) {
    // p-retry gives up at once on most TypeErrors, and that is how fetch reports a lost connection.
    throw new Error(messageOf(cause), { cause });
  } finally {
    clearTimeout(timer);
  }
}

/** Whoever made the value may go on to change it. */
function ownCopy(value: unknown): unknown {
  return copyValue(value, () => {
    throw new NotPlainDataError('load must give plain data: objects, arrays, primitives, Date, Map, Set and bytes');
  });
}
