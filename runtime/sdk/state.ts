import type { Duration } from '../../api/units.ts';
import type { Key } from '../codec/key-codec.ts';

export type KeyedStateKind = 'value' | 'list' | 'map' | 'reducing' | 'aggregating';

export interface TtlOptions {
  /** How long an entry lives after its last refresh, in processing time. */
  time: Duration;
  /** Whether reading renews an entry as writing does. The default is `write`. */
  refresh?: 'write' | 'read';
  /** Whether an expired entry may still be read until it is removed. The default is `never`. */
  visibility?: 'never' | 'untilCleanedUp';
}

/** Turns a class or any other value into plain data or bytes, and back. */
// biome-ignore lint/suspicious/noExplicitAny: `state.value<Money>` cannot infer it, and `decode` must be able to use it.
export interface Codec<T, Stored = any> {
  encode(value: T): Stored;
  decode(stored: Stored): T;
}

export interface StateOptions<T> {
  /** Each value, list element and map entry expires by itself. */
  ttl?: Duration | TtlOptions;
  codec?: Codec<T>;
  /** Raise it when the shape of the values changes. The default is 0. */
  version?: number;
  /**
   * Converts what an older version stored, as it was before any codec's `decode`. Within one kind it gets a single
   * value, element or map value, when that is next read. When the kind has changed it gets all that a key had (a value,
   * an array or a Map) at the start of the job, and returns all that the key shall have.
   */
  // biome-ignore lint/suspicious/noExplicitAny: only the job knows its older shapes.
  migrate?(stored: any, from: { version: number; kind: string }): unknown;
}

/** State holds copies: changing an object that was read or stored has no effect until it is stored again. */
export interface ValueState<T> {
  value(): T | undefined;
  /** Undefined clears the state. */
  update(value: T | undefined): void;
  clear(): void;
}

export interface ListState<T> {
  /** The elements in the order in which they were added. */
  get(): T[];
  add(value: T): void;
  addAll(values: Iterable<T>): void;
  update(values: Iterable<T>): void;
  clear(): void;
}

/** Iteration is in key order, over the keys that were there when it began and have not been removed since. */
export interface MapState<K extends Key, V> {
  get(key: K): V | undefined;
  put(key: K, value: V): void;
  putAll(entries: Iterable<readonly [K, V]>): void;
  remove(key: K): void;
  contains(key: K): boolean;
  entries(): IterableIterator<[K, V]>;
  keys(): IterableIterator<K>;
  values(): IterableIterator<V>;
  isEmpty(): boolean;
  clear(): void;
}

export interface AggregatingState<In, Out> {
  add(value: In): void;
  get(): Out | undefined;
  clear(): void;
}

export type ReducingState<T> = AggregatingState<T, T>;

/** `add` and `merge` return the accumulator, which they may change in place. */
export interface Aggregate<In, Accumulator, Out> {
  create(): Accumulator;
  add(accumulator: Accumulator, record: In): Accumulator;
  merge(a: Accumulator, b: Accumulator): Accumulator;
  result(accumulator: Accumulator): Out;
}

export type StateAggregate<In, Accumulator, Out> = Omit<Aggregate<In, Accumulator, Out>, 'merge'>;

/** Declares a keyed step's states while the step is set up. Each handle then works on the current record's key. */
export interface KeyedStates {
  value<T>(name: string, options?: StateOptions<T>): ValueState<T>;
  list<T>(name: string, options?: StateOptions<T>): ListState<T>;
  map<K extends Key, V>(name: string, options?: StateOptions<V>): MapState<K, V>;
  reducing<T>(name: string, reduce: (a: T, b: T) => T, options?: StateOptions<T>): ReducingState<T>;
  aggregating<In, Accumulator, Out>(
    name: string,
    aggregate: StateAggregate<In, Accumulator, Out>,
    options?: StateOptions<Accumulator>,
  ): AggregatingState<In, Out>;
}

export type OperatorStateOptions<T> = Omit<StateOptions<T>, 'ttl'>;

/** Declares state that belongs to a worker rather than to a key. It is held in memory and stored whole. */
export interface OperatorStates {
  /** When the parallelism changes, the elements of all workers are dealt out evenly. */
  splitList<T>(name: string, options?: OperatorStateOptions<T>): ListState<T>;
  /** After any restore, each worker has the elements of all workers. */
  unionList<T>(name: string, options?: OperatorStateOptions<T>): ListState<T>;
  /** The same on every worker, so only the handler of a broadcast input may change it. */
  broadcast<K extends Key, V>(name: string, options?: OperatorStateOptions<V>): MapState<K, V>;
}
