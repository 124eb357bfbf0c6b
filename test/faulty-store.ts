/** Wraps an object store, so that a test can fail, hang or lose the reply to any call. */
import { StorageError } from '../runtime/storage/object-store.ts';

const WRITES = ['put', 'create', 'upload', 'delete', 'move'];

export const outage = () => Promise.reject(new StorageError('storage is down'));

export class FaultyStore {
  /** Takes `{ method, key, isWrite }` and the function that makes the call. */
  intercept = (_call, proceed) => proceed();
  /** The writes that were let through. */
  writes = [];
  #working = new Set();

  constructor(store) {
    this.url = store.url;
    for (const method of [...WRITES, 'get', 'download', 'list', 'stat', 'read', 'discardUploads']) {
      this[method] = async (...args) => {
        const isWrite = WRITES.includes(method) && args[0].length > 0;
        const call = { method, key: String(args[0]), isWrite };
        return this.intercept(call, () => {
          if (isWrite) this.writes.push(call);
          const working = store[method](...args).finally(() => this.#working.delete(working));
          this.#working.add(working);
          return working;
        });
      };
    }
  }

  /** Resolves once the calls that have reached the real store have returned. */
  quiet() {
    return Promise.allSettled(this.#working);
  }
}
