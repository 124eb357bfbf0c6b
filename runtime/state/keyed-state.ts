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
import { ListCells } from './list-cells.ts';
import { ReadAhead } from './read-ahead.ts';
import { StateCells } from './state-cells.ts';
import { AggregatingHandle, ListHandle, MapHandle, ValueHandle } from './state-handles.ts';
import type { StateHost } from './state-host.ts';
import { checkStateOptions } from './state-options.ts';
import { type TimerCallback, TimerQueue } from './timer-queue.ts';

export type TimeDomain = 'event' | 'processing';
export type NamespacedState<T> = Pick<StateCells<T>, 'get' | 'set' | 'has' | 'remove'>;

/** The states and timers of one keyed step. */
export class KeyedState implements KeyedStates {
  readonly scope = new KeyScope();
  readonly readAhead = new ReadAhead(this.scope);
  readonly timerQueues: Partial<Record<TimeDomain, TimerQueue>> = {};
  private readonly uid: string;
  private readonly host: StateHost;

  constructor(uid: string, host: StateHost) {
    this.uid = uid;
    this.host = host;
  }

  value<T>(name: string, options?: StateOptions<T>): ValueState<T> {
    return this.single(name, 'value', options);
  }

  list<T>(name: string, options?: StateOptions<T>): ListState<T> {
    const cells = this.cells(name, 'list', options, (all) => handle.update(all as Iterable<T>));
    const handle: ListHandle<T> = new ListHandle(cells as ListCells<T>);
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

  /** For built-in steps: a value for each key and namespace, such as a window. Namespaces cannot be listed. */
  namespaced<T>(name: string, options?: StateOptions<T>): NamespacedState<T> {
    return this.cells(name, 'value', options);
  }

  /** The step's task fires them. */
  timers(domain: TimeDomain, callback: TimerCallback): TimerQueue {
    const queue = this.ownTimers(`${domain}-time timers`, callback);
    this.timerQueues[domain] = queue;
    return queue;
  }

  /** Timers that neither the clock nor the watermark fires. */
  ownTimers(name: string, callback: TimerCallback): TimerQueue {
    const queue = new TimerQueue(this.scope, this.readAhead, this.uid, name, callback);
    this.host.declare(queue);
    return queue;
  }

  private single<T>(name: string, kind: KeyedStateKind, options: StateOptions<T> | undefined): ValueHandle<T> {
    const cells = this.cells(name, kind, options, (all) => handle.update(all as T));
    const handle: ValueHandle<T> = new ValueHandle(cells);
    return handle;
  }

  private cells<T>(
    name: string,
    kind: KeyedStateKind,
    options: StateOptions<T> = {},
    storeAll?: (all: unknown) => void,
  ): StateCells<T> {
    checkStateOptions(name, options);
    const Cells = kind === 'list' ? ListCells : StateCells;
    const cells = new Cells<T>(this.scope, this.host.clock, { ...options, uid: this.uid, name, kind });
    cells.convert = (old, key, from) => {
      this.scope.set(key);
      const all = options.migrate?.(old, from);
      if (all !== undefined) storeAll?.(all);
      this.scope.key = undefined;
    };
    this.host.declare(cells);
    this.readAhead.states.push(cells as StateCells<unknown>);
    return cells;
  }
}
