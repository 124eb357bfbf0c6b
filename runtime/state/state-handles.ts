/** The kinds of keyed state, each a thin layer over a state's cells. */
import type { Key } from '../codec/key-codec.ts';
import type { AggregatingState, ListState, MapState, ValueState } from '../sdk/state.ts';
import type { ListCells } from './list-cells.ts';
import type { StateCells } from './state-cells.ts';

export class ValueHandle<T> implements ValueState<T> {
  private readonly cells: StateCells<T>;

  constructor(cells: StateCells<T>) {
    this.cells = cells;
  }

  value(): T | undefined {
    return this.cells.get();
  }

  update(value: T | undefined): void {
    if (value === undefined) this.cells.remove();
    else this.cells.set(undefined, value);
  }

  clear(): void {
    this.cells.remove();
  }
}

export class ListHandle<T> implements ListState<T> {
  private readonly cells: ListCells<T>;

  constructor(cells: ListCells<T>) {
    this.cells = cells;
  }

  get(): T[] {
    return this.cells.all();
  }

  add(value: T): void {
    this.cells.add(value);
  }

  addAll(values: Iterable<T>): void {
    for (const value of values) this.add(value);
  }

  update(values: Iterable<T>): void {
    const elements = [...values];
    this.clear();
    this.addAll(elements);
  }

  clear(): void {
    this.cells.clear();
  }
}

export class MapHandle<K extends Key, V> implements MapState<K, V> {
  private readonly cells: StateCells<V>;

  constructor(cells: StateCells<V>) {
    this.cells = cells;
  }

  get(key: K): V | undefined {
    return this.cells.get(defined(key));
  }

  put(key: K, value: V): void {
    this.cells.set(defined(key), value);
  }

  putAll(entries: Iterable<readonly [K, V]>): void {
    for (const [key, value] of entries) this.put(key, value);
  }

  remove(key: K): void {
    this.cells.remove(defined(key));
  }

  contains(key: K): boolean {
    return this.cells.has(defined(key));
  }

  entries(): IterableIterator<[K, V]> {
    return this.cells.members() as IterableIterator<[K, V]>;
  }

  keys(): IterableIterator<K> {
    return this.cells.members().map(([key]) => key as K);
  }

  values(): IterableIterator<V> {
    return this.cells.members().map(([, value]) => value);
  }

  isEmpty(): boolean {
    return !this.cells.hasMembers();
  }

  clear(): void {
    this.cells.removeMembers();
  }
}

function defined(key: Key | undefined): Key {
  if (key === undefined) throw new TypeError('the key of a map state must not be undefined');
  return key;
}

/** Serves reducing state too. `fold` gets undefined for the first value. */
export class AggregatingHandle<In, Accumulator, Out> implements AggregatingState<In, Out> {
  private readonly accumulator: ValueHandle<Accumulator>;
  private readonly fold: (accumulator: Accumulator | undefined, value: In) => Accumulator;
  private readonly result: (accumulator: Accumulator) => Out;

  constructor(
    accumulator: ValueHandle<Accumulator>,
    fold: (accumulator: Accumulator | undefined, value: In) => Accumulator,
    result: (accumulator: Accumulator) => Out,
  ) {
    this.accumulator = accumulator;
    this.fold = fold;
    this.result = result;
  }

  add(value: In): void {
    const folded = this.fold(this.accumulator.value(), value);
    if (folded === undefined) throw new TypeError('a reduce or add function must return the accumulator');
    this.accumulator.update(folded);
  }

  get(): Out | undefined {
    const accumulator = this.accumulator.value();
    return accumulator === undefined ? undefined : this.result(accumulator);
  }

  clear(): void {
    this.accumulator.clear();
  }
}
