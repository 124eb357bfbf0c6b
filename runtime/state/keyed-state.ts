import type { Key } from '../codec/key-codec.ts';
import type {
  AggregatingState,
  KeyedStateKind,
  KeyedStates,
  ListState,
  MapState,
  ReducingState,
  StateAggregate,
  StateOptions,
  ValueState,
} from '../sdk/state.ts';
import { KeyScope } from './key-scope.ts';
import { StateCells } from './state-cells.ts';
import { AggregatingHandle, ListHandle, MapHandle, ValueHandle } from './state-handles.ts';
import type { StateHost } from './state-host.ts';
import { checkStateOptions } from './state-options.ts';
import type { StateTable } from './state-table.ts';
import { type TimerCallback, TimerQueue } from './timer-queue.ts';

export type TimeDomain = 'event' | 'processing';

/** The states and timers of one keyed step. */
export class KeyedState implements KeyedStates {
  readonly scope = new KeyScope();
  readonly timerQueues: Partial<Record<TimeDomain, TimerQueue>> = {};
  private readonly uid: string;
  private readonly host: StateHost;
  /** The states that have one entry for each key, which is therefore known before a record is handled. */
  private readonly singleEntries: StateCells<unknown>[] = [];

  constructor(uid: string, host: StateHost) {
    this.uid = uid;
    this.host = host;
  }

  value<T>(name: string, options?: StateOptions<T>): ValueState<T> {
    return this.single(name, 'value', options);
  }

  list<T>(name: string, options?: StateOptions<T>): ListState<T> {
    const cells = this.cells(name, 'list', options, (all) => handle.update(all as Iterable<T>));
    const handle: ListHandle<T> = new ListHandle(cells);
    return handle;
  }

  map<K extends Key, V>(name: string, options?: StateOptions<V>): MapState<K, V> {
    const cells = this.cells(name, 'map', options, (all) => handle.putAll(all as Iterable<[K, V]>));
    const handle: MapHandle<K, V> = new MapHandle(cells);
    return handle;
  }

  reducing<T>(name: string, reduce: (a: T, b: T) => T, options?: StateOptions<T>): ReducingState<T> {
    const fold = (reduced: T | undefined, value: T): T => (reduced === undefined ? value : reduce(reduced, value));
    return new AggregatingHandle(this.single(name, 'reducing', options), fold, (reduced) => reduced);
  }

  aggregating<In, Accumulator, Out>(
    name: string,
    aggregate: StateAggregate<In, Accumulator, Out>,
    options?: StateOptions<Accumulator>,
  ): AggregatingState<In, Out> {
    return new AggregatingHandle<In, Accumulator, Out>(
      this.single(name, 'aggregating', options),
      (accumulator, value) => aggregate.add(accumulator === undefined ? aggregate.create() : accumulator, value),
      (accumulator) => aggregate.result(accumulator),
    );
  }

  /**
   * For built-in steps: a value for each key and namespace, such as a window. Namespaces cannot be listed.
   * With `readAhead`, the value without a namespace is prefetched as a value state is.
   */
  namespaced<T>(
    name: string,
    options?: StateOptions<T>,
    readAhead = false,
  ): Pick<StateCells<T>, 'get' | 'set' | 'has' | 'remove'> {
    const cells = this.cells(name, 'value', options);
    if (readAhead) this.singleEntries.push(cells as StateCells<unknown>);
    return cells;
  }

  /** The step's task fires them. */
  timers(domain: TimeDomain, callback: TimerCallback): TimerQueue {
    const queue = this.ownTimers(`${domain}-time timers`, callback);
    this.timerQueues[domain] = queue;
    return queue;
  }

  /** Timers that neither the clock nor the watermark fires. */
  ownTimers(name: string, callback: TimerCallback): TimerQueue {
    const queue = new TimerQueue(this.scope, this.uid, name, callback);
    this.host.declare(queue);
    return queue;
  }

  /** Reads, with one call to RocksDB, the entries that records with these keys are likely to ask for. */
  prefetch(table: StateTable, keys: readonly (Key | undefined)[]): void {
    if (this.singleEntries.length === 0) return;
    const missing: Buffer[] = [];
    for (const key of keys) {
      if (key === undefined) continue;
      this.scope.set(key);
      for (const cells of this.singleEntries) {
        const entry = cells.entryAt();
        if (!table.isCached(entry, entry.length)) missing.push(Buffer.copyBytesFrom(entry.bytes, 0, entry.length));
      }
    }
    table.prefetch(missing);
  }

  private single<T>(name: string, kind: KeyedStateKind, options: StateOptions<T> | undefined): ValueHandle<T> {
    const cells = this.cells(name, kind, options, (all) => handle.update(all as T));
    const handle: ValueHandle<T> = new ValueHandle(cells);
    this.singleEntries.push(cells as StateCells<unknown>);
    return handle;
  }

  private cells<T>(
    name: string,
    kind: KeyedStateKind,
    options: StateOptions<T> = {},
    storeAll?: (all: unknown) => void,
  ): StateCells<T> {
    checkStateOptions(name, options);
    const cells = new StateCells<T>(this.scope, this.host.clock, { ...options, uid: this.uid, name, kind });
    cells.convert = (old, key, from) => {
      this.scope.set(key);
      const all = options.migrate?.(old, from);
      if (all !== undefined) storeAll?.(all);
      this.scope.key = undefined;
    };
    this.host.declare(cells);
    return cells;
  }
}
