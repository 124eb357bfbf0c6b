import { ByteReader, type ByteSource, ByteWriter } from '../codec/bytes.ts';
import { type Key, readKey, writeKey } from '../codec/key-codec.ts';
import type { StateDeclaration, StateDescriptor } from './descriptors.ts';
import { AFTER_ALL_KEYS, KEY_OFFSET, stateIdAt, statePrefix, TIMER_KEY_OFFSET } from './entry-key.ts';
import { EntryHeader, writeHeader } from './entry-value.ts';
import type { KeyScope } from './key-scope.ts';
import { NextTimers } from './next-timers.ts';
import type { ReadAhead } from './read-ahead.ts';
import type { DeclaredState, StateBinding } from './state-host.ts';
import { compareTimers, type Timer, TimerHeap } from './timer-heap.ts';

/** Called with the timer's key as the current key. */
export type TimerCallback = (time: number, namespace: Key | undefined) => void;

/** Fewer would not repay the seek. */
const LEAST_ROWS_PER_SCAN = 32;
const header = new EntryHeader();
const reader = new ByteReader();
const value = new ByteWriter();

/**
 * The timers of one step and time domain. Each is a state entry, so it is deduplicated, checkpointed and spilled like
 * any other. A heap of bounded size holds the earliest, and is filled again from the table when it runs out.
 */
export class TimerQueue implements DeclaredState {
  readonly declaration: StateDeclaration;
  private readonly scope: KeyScope;
  private readonly callback: TimerCallback;
  private readonly heap = new TimerHeap();
  private readonly next = new NextTimers();
  private readonly readAhead: ReadAhead;
  private readonly entry = new ByteWriter();
  /**
   * Every timer before this one is on the heap or among the next. They may also hold later ones, and deleted ones, which
   * firing skips. It is more than a time, because a window's end can be the time of millions.
   */
  private horizon: Timer = { time: Number.NEGATIVE_INFINITY, entry: '' };
  private deletedOnHeap = 0;
  private id = 0;
  private binding!: StateBinding;

  constructor(scope: KeyScope, readAhead: ReadAhead, uid: string, name: string, callback: TimerCallback) {
    this.declaration = { uid, name, kind: 'timers', version: 0, migrates: false };
    this.scope = scope;
    this.readAhead = readAhead;
    this.callback = callback;
  }

  bind(descriptor: StateDescriptor, binding: StateBinding): void {
    this.id = descriptor.id;
    this.binding = binding;
    this.scope.assign(binding.keyGroups, binding.range);
    this.refill();
  }

  /** No timer is earlier than this. */
  get nextTime(): number {
    return Math.min(this.next.earliest, this.heap.earliest, this.horizon.time);
  }

  add(time: number, namespace?: Key): void {
    const { table } = this.binding;
    const exactNamespace = this.encode(time, namespace);
    if (this.isNear(time, this.entry, 0, this.entry.length) && table.get(this.entry) !== undefined) return;
    writeHeader(
      value,
      Number.NaN,
      0,
      this.scope.exact ? undefined : this.scope.key,
      exactNamespace ? undefined : namespace,
    );
    table.put(this.entry, value);
    this.offer(time, this.entry, 0, this.entry.length);
  }

  remove(time: number, namespace?: Key): void {
    this.encode(time, namespace);
    this.binding.table.remove(this.entry);
    if (time <= this.horizon.time && ++this.deletedOnHeap > 1024 + this.heap.size / 2) this.forgetDeleted();
  }

  /** Takes one step towards firing the timers up to `time`, and tells whether there was one to take. */
  fireNext(until: number): boolean {
    const time = this.nextTime;
    if (time > until || time === Number.POSITIVE_INFINITY) return false;
    const { entry, heap, next } = this;
    const { table } = this.binding;
    if (heap.earliest > time && next.earliest > time) {
      this.refill();
      return true;
    }
    if (next.earliest === Number.POSITIVE_INFINITY) {
      next.takeFrom(heap);
      this.readAhead.fetchForTimers(table, next);
    }
    entry.length = 0;
    if (next.earliest === time) next.shift(entry);
    else heap.pop(entry);
    const stored = table.get(entry);
    if (stored === undefined) return true;
    const { key, path } = header.read(stored);
    table.remove(entry);
    const decodedKey = readKey(reader.pointAt(entry, TIMER_KEY_OFFSET, entry.length - TIMER_KEY_OFFSET));
    const namespace = path ?? (reader.position < reader.end ? readKey(reader) : undefined);
    this.scope.set(key ?? decodedKey!);
    this.callback(time, namespace);
    return true;
  }

  private encode(time: number, namespace: Key | undefined): boolean {
    if (!(Math.abs(time) <= Number.MAX_SAFE_INTEGER) || typeof time !== 'number') {
      throw new TypeError(`a timer's time must be a number of milliseconds, and not ${String(time)}`);
    }
    const { entry } = this;
    const current = this.scope.entryOf(this.id);
    entry.length = 0;
    entry.copy(current, 0, KEY_OFFSET);
    writeKey(entry, time);
    entry.copy(current, KEY_OFFSET, current.length - KEY_OFFSET);
    return namespace === undefined || writeKey(entry, namespace);
  }

  private lookUp(text: string): ByteReader | undefined {
    this.entry.length = 0;
    this.entry.latin1(text);
    return this.binding.table.get(this.entry);
  }

  /** Whether the timer comes before the horizon. */
  private isNear(time: number, { bytes }: ByteSource, start: number, length: number): boolean {
    const { horizon } = this;
    if (time !== horizon.time) return time < horizon.time;
    let same = 0;
    while (same < length && bytes[start + same] === horizon.entry.charCodeAt(same)) same++;
    return same < horizon.entry.length && (same === length || bytes[start + same]! < horizon.entry.charCodeAt(same));
  }

  /** The horizon never moves out between refills, as timers past it may be on disk alone. */
  private drawHorizonIn(to: Timer): void {
    if (compareTimers(to, this.horizon) < 0) this.horizon = to;
  }

  private offer(time: number, source: ByteSource, start: number, length: number): void {
    if (!this.isNear(time, source, start, length)) return;
    this.heap.push(time, source, start, length);
    const { heap } = this;
    if (heap.size > 2 && heap.weight > this.binding.timersInMemory) this.drawHorizonIn(heap.halve());
  }

  private forgetDeleted(): void {
    const seen = new Set<string>();
    this.heap.retain((text) => seen.size < seen.add(text).size && this.lookUp(text) !== undefined);
    this.deletedOnHeap = 0;
  }

  private refill(): void {
    const { table } = this.binding;
    const floor = this.horizon;
    this.heap.clear();
    this.next.clear();
    this.deletedOnHeap = 0;
    this.horizon = { time: Number.POSITIVE_INFINITY, entry: '' };
    const cached = table.cache.visitPresent((page, start, length) => {
      if (stateIdAt(page, start) === this.id) this.offer(timeAt(page, start, length), page, start, length);
    });
    while (!cached.next().done);
    if (!table.cache.complete) this.refillFromStore(floor);
  }

  /** Merges the key groups by time, from `floor` on: seeking past the timers that have fired is what keeps it quick. */
  private refillFromStore(floor: Timer): void {
    const { table, range, timersInMemory } = this.binding;
    const from = new ByteWriter();
    writeKey(from, floor.time);
    const row = new ByteWriter();
    const cursors = new TimerHeap({ ordersTies: true });
    for (let group = range.from; group < range.to; group++) {
      const first = Buffer.concat([statePrefix(group, this.id), from.written()]).toString('latin1');
      const afterLast = first + String.fromCharCode(AFTER_ALL_KEYS);
      row.length = 0;
      row.latin1([first, floor.entry, afterLast].sort()[1]!);
      cursors.push(floor.time, row, 0, row.length);
    }
    const rowsPerScan = Math.max(timersInMemory / cursors.size / 8, LEAST_ROWS_PER_SCAN);
    let offered = 0;
    // It stops after half a heap, provided that the heap then holds one of the earliest timers.
    while (
      compareTimers(cursors.first, this.horizon) < 0 &&
      (offered < timersInMemory / 2 || cursors.earliest < this.heap.earliest)
    ) {
      row.length = 0;
      cursors.pop(row);
      const start = Buffer.from(row.written());
      let rows = 0;
      for (const { key, value } of table.store!.scan(start, statePrefix(start.readUInt16BE(), this.id + 1), false)) {
        row.length = 0;
        row.append(key);
        const time = timeAt(row, 0, row.length);
        if (++rows > rowsPerScan) {
          cursors.push(time, row, 0, row.length);
          break;
        }
        if (!this.isNear(time, row, 0, row.length) || !table.admitStored(row, value)) continue;
        this.offer(time, row, 0, row.length);
        offered++;
      }
    }
    this.drawHorizonIn(cursors.first);
  }
}

function timeAt(entry: ByteSource, start: number, length: number): number {
  return readKey(reader.pointAt(entry, start + KEY_OFFSET, length - KEY_OFFSET)) as number;
}
