import type { Key } from '../../codec/key-codec.ts';
import { copyValue } from '../../codec/plain-data.ts';
import type { KeyScope } from '../../state/key-scope.ts';
import { SLICE, type TimeIndex } from './time-index.ts';

/**
 * Adds items to time indexes. The results of a window come as a long run with one key, so all of a run but its first
 * item wait on the heap, and are stored together.
 */
export class RowRuns<T> {
  private readonly scope: KeyScope;
  private index: TimeIndex<T> | undefined;
  private key: Key | undefined;
  private firstTime = 0;
  private waiting: [time: number, item: T][] = [];

  constructor(scope: KeyScope) {
    this.scope = scope;
  }

  get isWaiting(): boolean {
    return this.waiting.length > 0;
  }

  /** As `TimeIndex.add`. */
  add(index: TimeIndex<T>, time: number, item: T): boolean {
    const key = this.scope.key!;
    if (index === this.index && time >= this.firstTime && this.waiting.length < SLICE && isSame(key, this.key!)) {
      this.waiting.push([time, copyValue(item)]);
      return false;
    }
    this.end();
    this.index = index;
    this.key = Array.isArray(key) ? key.slice() : key;
    this.firstTime = time;
    return index.add(time, item);
  }

  /** Call before reading an index, or taking from it. */
  endIn(index: TimeIndex<T>): void {
    if (index === this.index) this.end();
  }

  end(): void {
    const { scope, index, waiting } = this;
    this.index = undefined;
    if (waiting.length === 0) return;
    const current = scope.key;
    this.waiting = [];
    scope.set(this.key!);
    index!.addAll(waiting);
    if (current === undefined) scope.key = undefined;
    else scope.set(current);
  }
}

/** It may miss keys that are equal in state, such as 1 and 1n, which only ends a run early. */
function isSame(a: Key, b: Key): boolean {
  if (!Array.isArray(a) || !Array.isArray(b)) return a === b;
  return a.length === b.length && a.every((part, i) => part === b[i]);
}
