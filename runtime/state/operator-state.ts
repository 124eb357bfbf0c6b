import { type Key, keyIdentity } from '../codec/key-codec.ts';
import { copyValue } from '../codec/plain-data.ts';
import type { ListState, MapState, OperatorStateOptions, OperatorStates } from '../sdk/state.ts';
import type { OperatorStateKind } from './descriptors.ts';
import type { DeclaredState, StateHost } from './state-host.ts';
import { checkStateOptions } from './state-options.ts';

/** Turns values into the private copies that state holds, and back. */
interface Storage<T> {
  store(value: T): unknown;
  load(stored: unknown): T;
  /** A value from a checkpoint, at the current version. */
  upgrade(stored: unknown, version: number): unknown;
}

/** The states of one step that belong to the worker. */
export class OperatorState implements OperatorStates {
  /** Set by the step while it handles a broadcast record. */
  broadcastIsWritable = false;
  private readonly uid: string;
  private readonly host: StateHost;
  private readonly worker: { workerIndex: number; parallelism: number };

  constructor(uid: string, host: StateHost, worker: { workerIndex: number; parallelism: number }) {
    this.uid = uid;
    this.host = host;
    this.worker = worker;
  }

  splitList<T>(name: string, options: OperatorStateOptions<T> = {}): ListState<T> {
    const { workerIndex, parallelism } = this.worker;
    return this.list(name, 'split list', options, (parts) =>
      parts.length === parallelism
        ? parts[workerIndex]!
        : parts.flat().filter((_, i) => i % parallelism === workerIndex),
    );
  }

  unionList<T>(name: string, options: OperatorStateOptions<T> = {}): ListState<T> {
    return this.list(name, 'union list', options, (parts) => parts.flat());
  }

  broadcast<K extends Key, V>(name: string, options: OperatorStateOptions<V> = {}): MapState<K, V> {
    const stored = new Map<string, [K, unknown]>();
    const storage = this.register(name, 'broadcast', options, {
      snapshot: () => [...stored.values()],
      restore: (parts, version) => {
        for (const [key, value] of parts[this.worker.workerIndex % parts.length] as [K, unknown][]) {
          stored.set(keyIdentity(key), [key, storage.upgrade(value, version)]);
        }
      },
    });
    const writable = (): typeof stored => {
      if (this.broadcastIsWritable) return stored;
      throw new Error(
        `the broadcast state "${name}" can be changed only in onBroadcast, which every worker runs alike`,
      );
    };
    function* entries(): Generator<[K, V], undefined> {
      for (const identity of [...stored.keys()].sort()) {
        const entry = stored.get(identity);
        if (entry) yield [copyValue(entry[0]), storage.load(entry[1])];
      }
    }
    const put = (key: K, value: V): void =>
      void writable().set(keyIdentity(key), [copyValue(key), storage.store(value)]);
    return {
      get(key) {
        const entry = stored.get(keyIdentity(key));
        return entry && storage.load(entry[1]);
      },
      put,
      putAll(all) {
        for (const [key, value] of all) put(key, value);
      },
      remove: (key) => void writable().delete(keyIdentity(key)),
      contains: (key) => stored.has(keyIdentity(key)),
      entries,
      keys: () => entries().map(([key]) => key),
      values: () => entries().map(([, value]) => value),
      isEmpty: () => stored.size === 0,
      clear: () => writable().clear(),
    };
  }

  private list<T>(
    name: string,
    kind: OperatorStateKind,
    options: OperatorStateOptions<T>,
    share: (parts: unknown[][]) => unknown[],
  ): ListState<T> {
    let stored: unknown[] = [];
    const storage = this.register(name, kind, options, {
      snapshot: () => stored,
      restore: (parts, version) => {
        stored = share(parts).map((element) => storage.upgrade(element, version));
      },
    });
    return {
      get: () => stored.map(storage.load),
      add: (value) => void stored.push(storage.store(value)),
      addAll(values) {
        for (const value of values) stored.push(storage.store(value));
      },
      update(values) {
        stored = Array.from(values, storage.store);
      },
      clear() {
        stored = [];
      },
    };
  }

  private register<T>(
    name: string,
    kind: OperatorStateKind,
    options: OperatorStateOptions<T>,
    state: Pick<DeclaredState, 'snapshot' | 'restore'>,
  ): Storage<T> {
    checkStateOptions(name, options, ['codec', 'version', 'migrate']);
    const { codec, migrate, version = 0 } = options;
    this.host.declare({
      ...state,
      declaration: { uid: this.uid, name, kind, version, migrates: migrate !== undefined },
    });
    const store = (value: T): unknown => copyValue(codec ? codec.encode(value) : value);
    return {
      store,
      load: (stored) => (codec ? codec.decode(copyValue(stored)) : (copyValue(stored) as T)),
      upgrade: (stored, from) => (from === version ? stored : store(migrate!(stored, { version: from, kind }) as T)),
    };
  }
}
