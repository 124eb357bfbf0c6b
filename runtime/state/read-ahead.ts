/**
 * Fetches the entries that a run of records is likely to ask for, before the first of them is handled: from RocksDB
 * with one call, and from memory with loads that the processor can overlap. It changes no result.
 */
import { ByteWriter, hashBytes } from '../codec/bytes.ts';
import { type Key, keyEnd } from '../codec/key-codec.ts';
import { KEY_OFFSET, STATE_ID_OFFSET, TIMER_KEY_OFFSET } from './entry-key.ts';
import type { KeyScope } from './key-scope.ts';
import type { NextTimers } from './next-timers.ts';
import type { StateCells } from './state-cells.ts';
import type { StateTable } from './state-table.ts';

/** RocksDB is asked once this share of a step's reads has missed the cache. */
const LEAST_MISS_RATE = 0.05;
/** A smaller cache stays in the processor's own. */
const LEAST_CACHE_BYTES = 2 * 2 ** 20;
/** A path is fetched for every record if this share of the records read it. */
const LEAST_SHARE = 0.4;
/** What is likely is judged anew after this many records. */
const SAMPLE_RECORDS = 256;
/** What a sample keeps of the misses before it, so that a short run of cached keys does not end the asking. */
const DECAY = 0.75;

/** Which paths of one state are being read: none, as for a value, or one again and again, as for a window. */
export class ReadHabit {
  pathless = 0;
  repeated = 0;
  path: Key | undefined = undefined;

  note(path: Key | undefined): void {
    if (path === undefined) this.pathless++;
    else if (path === this.path) this.repeated++;
    else this.path = path;
  }
}

export class ReadAhead {
  readonly states: StateCells<unknown>[] = [];
  private readonly scope: KeyScope;
  private readonly entry = new ByteWriter();
  private likely: { cells: StateCells<unknown>; path: Key | undefined }[] = [];
  private asksStore = false;
  private sample = { records: 0, reads: 0, misses: 0 };
  private hashes = new Int32Array(0);

  constructor(scope: KeyScope) {
    this.scope = scope;
  }

  /** Call before the records with these keys are handled. */
  fetch(table: StateTable, keys: readonly (Key | undefined)[]): void {
    const { pages } = table.cache;
    const { likely, asksStore, scope } = this;
    if (likely.length === 0 || (!asksStore && pages.bytes < LEAST_CACHE_BYTES)) return;
    const hashes = this.roomFor(keys.length * likely.length);
    const missing: Buffer[] = [];
    let count = 0;
    for (const key of keys) {
      if (key === undefined) continue;
      scope.set(key);
      for (const { cells, path } of likely) {
        const entry = cells.entryAt(path);
        if (!asksStore) hashes[count++] = hashBytes(entry.view, 0, entry.length);
        else if (!table.isCached(entry, entry.length)) missing.push(Buffer.from(entry.written()));
      }
    }
    if (asksStore) table.prefetch(missing);
    else pages.touch(hashes, count);
  }

  /** Timers mostly read what records do, with their namespace for a path. */
  fetchForTimers({ cache: { pages } }: StateTable, { entries, bounds, count: timers }: NextTimers): void {
    if (pages.bytes < LEAST_CACHE_BYTES) return;
    const { likely, entry } = this;
    const hashes = this.roomFor(timers * (likely.length + 1));
    let count = 0;
    for (let timer = 0; timer < timers; timer++) {
      const start = bounds[timer]!;
      const end = bounds[timer + 1]!;
      const keyStart = start + TIMER_KEY_OFFSET;
      hashes[count++] = hashBytes(entries.view, start, end - start);
      if (likely.length === 0) continue;
      entry.length = 0;
      entry.copy(entries, start, KEY_OFFSET);
      entry.copy(entries, keyStart, end - keyStart);
      const pathStart = keyEnd(entry.bytes, KEY_OFFSET);
      for (const { cells, path } of likely) {
        entry.view.setUint16(STATE_ID_OFFSET, cells.id);
        hashes[count++] = hashBytes(entry.view, 0, path === undefined ? pathStart : entry.length);
      }
    }
    pages.touch(hashes, count);
  }

  /** Call after records have been handled, with what they and their `fetch` asked of the table. */
  learn(records: number, reads: number, misses: number): void {
    const { sample } = this;
    sample.records += records;
    sample.reads += reads;
    sample.misses += misses;
    if (sample.records < SAMPLE_RECORDS) return;
    this.asksStore = sample.misses > sample.reads * LEAST_MISS_RATE;
    this.likely = [];
    for (const cells of this.states) {
      const { habit } = cells;
      if (habit.pathless > sample.records * LEAST_SHARE) this.likely.push({ cells, path: undefined });
      // An array may have been changed since.
      if (habit.repeated > sample.records * LEAST_SHARE && !Array.isArray(habit.path))
        this.likely.push({ cells, path: habit.path });
      habit.pathless = 0;
      habit.repeated = 0;
    }
    this.sample = { records: 0, reads: sample.reads * DECAY, misses: sample.misses * DECAY };
  }

  private roomFor(count: number): Int32Array {
    if (this.hashes.length < count) this.hashes = new Int32Array(count);
    return this.hashes;
  }
}
