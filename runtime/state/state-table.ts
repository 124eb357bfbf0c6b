import { ByteReader, type ByteSource, ByteWriter, copyBytes } from '../codec/bytes.ts';
import { EntryCache } from './entry-cache.ts';
import { ABSENT, DIRTY, FRESH, NOT_STORED, READ_AHEAD, REFERENCED, UNLOGGED } from './entry-flags.ts';
import { AFTER_ALL_KEYS } from './entry-key.ts';
import { KEY, NOWHERE, offsetOf, VALUE_LENGTH } from './entry-pages.ts';
import type { RocksStore } from './rocks-store.ts';
import { DELETED } from './segment.ts';

/** Listing a collection caches this many of its stored members, as they are likely to be read next. */
const MEMBERS_READ_AHEAD = 512;
const KNOWN_ABSENT = ABSENT | NOT_STORED;

/**
 * All keyed state of one worker, from encoded keys to encoded values: a write-back cache over RocksDB or, for the
 * `hashmap` backend, over nothing. A key is the whole content of the writer that is passed in.
 */
export class StateTable {
  readonly cache: EntryCache;
  readonly store: RocksStore | undefined;
  reads = 0;
  writes = 0;
  /** Reads that had to ask RocksDB. */
  misses = 0;
  /** Entries that have come back from RocksDB into the cache. */
  reloads = 0;
  private readonly found = new ByteReader();
  private readonly scratch = new ByteWriter();

  constructor(cacheBytes: number, store?: RocksStore, storeIsEmpty = true) {
    this.cache = new EntryCache(cacheBytes, store, storeIsEmpty);
    this.store = store;
  }

  /** The value, which stays readable until the next call on this table. */
  get(key: ByteWriter): ByteReader | undefined {
    const { cache } = this;
    const { pages } = cache;
    if (pages.grown) cache.makeRoom();
    this.reads++;
    const slot = pages.slotOf(key, 0, key.length);
    let address = pages.addressAt(slot);
    if (address === NOWHERE) {
      if (cache.complete) return undefined;
      this.misses++;
      address = this.admit(slot, key, key.length, this.store?.get(key.written()));
    }
    const page = pages.pageOf(address);
    const offset = offsetOf(address);
    const flags = page.flags(offset);
    if ((flags & REFERENCED) === 0)
      page.setFlags(offset, flags & READ_AHEAD ? flags & ~READ_AHEAD : flags | REFERENCED);
    if (flags & ABSENT) return undefined;
    return this.found.pointAt(page, offset + KEY + key.length, page.field(offset, VALUE_LENGTH));
  }

  put(key: ByteWriter, value: ByteWriter): void {
    this.writes++;
    this.write(key, 0, key.length, value, 0, value.length, this.cache.current);
  }

  /** Adds to the value that `get` has just found. */
  extend(key: ByteWriter, suffix: ByteWriter): void {
    const { pages } = this.cache;
    const slot = pages.slotOf(key, 0, key.length);
    const from = pages.addressAt(slot);
    const kept = pages.pageOf(from).field(offsetOf(from), VALUE_LENGTH);
    const length = kept + suffix.length;
    const to = this.cache.place(slot, key, 0, key.length, length, this.flagsOfPut(slot, this.cache.current), length);
    const start = offsetOf(to) + KEY + key.length;
    if (to !== from) copyBytes(pages.pageOf(from), offsetOf(from) + KEY + key.length, kept, pages.pageOf(to), start);
    copyBytes(suffix, 0, suffix.length, pages.pageOf(to), start + kept);
    this.writes++;
  }

  remove(key: ByteWriter): void {
    this.write(key, 0, key.length, key, 0, DELETED, this.cache.current);
  }

  /** Applies an entry of a restored checkpoint, which need not be logged again. */
  replay(source: ByteSource, keyStart: number, keyLength: number, valueLength: number): void {
    this.write(source, keyStart, keyLength, source, keyStart + keyLength, valueLength, 0);
  }

  isCached(key: ByteSource, length: number): boolean {
    const { pages } = this.cache;
    return pages.addressAt(pages.slotOf(key, 0, length)) !== NOWHERE;
  }

  /** Brings keys that are not cached into the cache, with one call to RocksDB. */
  prefetch(keys: Buffer[]): void {
    const { scratch } = this;
    this.misses += keys.length;
    this.store?.getMany(keys).forEach((value, i) => {
      scratch.length = 0;
      scratch.append(keys[i]!);
      this.admitStored(scratch, value);
    });
  }

  /**
   * Caches what RocksDB holds for a key, unless the cache knows better, and tells whether it did. It evicts nothing, so
   * a scan that is under way stays true.
   */
  admitStored(key: ByteWriter, value: Buffer | undefined): boolean {
    const slot = this.cache.pages.slotOf(key, 0, key.length);
    if (this.cache.pages.addressAt(slot) !== NOWHERE) return false;
    this.admit(slot, key, key.length, value);
    return true;
  }

  /** The paths of a collection's members in key order, as Latin-1 text. With a limit, which ones is unspecified. */
  members(prefix: ByteWriter, limit = Number.POSITIVE_INFINITY): string[] {
    const { cache, scratch } = this;
    if (cache.pages.grown) cache.makeRoom();
    const paths = cache.chains.paths(prefix, limit).reverse();
    if (cache.complete || this.store === undefined || paths.length >= limit) return paths.sort();
    this.misses++;
    const start = Buffer.concat([prefix.written(), Buffer.of(0)]);
    const end = Buffer.concat([prefix.written(), Buffer.of(AFTER_ALL_KEYS)]);
    for (const { key, value } of this.store.scan(start, end, true)) {
      scratch.length = 0;
      scratch.append(key);
      if (paths.length < MEMBERS_READ_AHEAD ? !this.admitStored(scratch, value) : this.isCached(scratch, key.length))
        continue;
      if (paths.push(key.toString('latin1', prefix.length)) >= limit) break;
    }
    return paths.sort();
  }

  private admit(slot: number, key: ByteSource, length: number, value: Buffer | undefined): number {
    const address = this.cache.place(slot, key, 0, length, value?.length ?? 0, READ_AHEAD | (value ? 0 : KNOWN_ABSENT));
    if (value === undefined) return address;
    this.reloads++;
    this.cache.pages.pageOf(address).bytes.set(value, offsetOf(address) + KEY + length);
    return address;
  }

  private write(
    key: ByteSource,
    keyStart: number,
    keyLength: number,
    value: ByteSource,
    valueStart: number,
    valueLength: number,
    unlogged: number,
  ): void {
    const { cache } = this;
    const { pages } = cache;
    if (pages.grown) cache.makeRoom();
    const slot = pages.slotOf(key, keyStart, keyLength);
    if (valueLength === DELETED) {
      let flags = this.flagsBeforeChange(slot);
      if (flags & ABSENT) return;
      flags = flags & NOT_STORED ? flags & ~DIRTY : flags | DIRTY;
      flags = flags & FRESH ? flags & ~UNLOGGED : flags | unlogged;
      cache.place(slot, key, keyStart, keyLength, 0, flags | ABSENT);
      return;
    }
    const address = cache.place(slot, key, keyStart, keyLength, valueLength, this.flagsOfPut(slot, unlogged));
    copyBytes(value, valueStart, valueLength, pages.pageOf(address), offsetOf(address) + KEY + keyLength);
  }

  private flagsOfPut(slot: number, unlogged: number): number {
    let flags = this.flagsBeforeChange(slot);
    if (unlogged !== 0 && (flags & (KNOWN_ABSENT | UNLOGGED)) === KNOWN_ABSENT) flags |= FRESH;
    return (flags & ~ABSENT) | unlogged | (this.store === undefined ? 0 : DIRTY);
  }

  private flagsBeforeChange(slot: number): number {
    const { cache } = this;
    const address = cache.pages.addressAt(slot);
    if (address === NOWHERE) return cache.complete ? KNOWN_ABSENT : 0;
    const page = cache.pages.pageOf(address);
    const flags = page.flags(offsetOf(address));
    // The checkpoint being written still needs the value that is about to be replaced.
    return flags & cache.sealing ? cache.logEntry(page, offsetOf(address)) : flags;
  }
}
