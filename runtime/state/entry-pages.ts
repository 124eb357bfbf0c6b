/**
 * The memory of the state cache: encoded entries, appended to a queue of pages and found through a hash index. Both
 * live outside the JavaScript heap, so their size is exact and the garbage collector never walks them.
 */
import { allocate, type ByteSource, copyBytes, equalBytes, hashBytes, viewOf } from '../codec/bytes.ts';

// An entry begins with 16 bits of flags, which belong to the table.
const KEY_LENGTH = 2;
export const VALUE_LENGTH = 4;
/** The entry's whole size, which may leave room for a longer value. */
export const SIZE = 8;
/** The address of the next older member of the same collection. */
export const LINK = 12;
export const KEY = 16;

/** An address is a page number (16 bits) and an offset in units of 8 bytes (16 bits). No entry has address 0. */
export const NOWHERE = 0;
export const FIRST_OFFSET = 8;
const LARGEST_PAGE = 512 * 1024;
const SMALLEST_PAGE = 512;
const CACHE_LINE = 64;
/** Few enough that a stale link never wraps around into a live page. */
const MOST_PAGES = 16384;
export const MOST_BYTES = (MOST_PAGES / 2) * LARGEST_PAGE * 1.5;

export class Page implements ByteSource {
  readonly bytes: Buffer;
  readonly view: DataView;
  sequence = 0;
  used = FIRST_OFFSET;
  /** The union of the flags written here, so that scans can pass over whole pages. */
  marks = 0;

  constructor(size: number) {
    this.bytes = allocate(size);
    this.view = viewOf(this.bytes);
  }

  flags(offset: number): number {
    return this.view.getUint16(offset, true);
  }

  setFlags(offset: number, flags: number): void {
    this.view.setUint16(offset, flags, true);
    this.marks |= flags;
  }

  keyLength(offset: number): number {
    return this.view.getUint16(offset + KEY_LENGTH, true);
  }

  field(offset: number, field: number): number {
    return this.view.getInt32(offset + field, true);
  }

  setField(offset: number, field: number, value: number): void {
    this.view.setInt32(offset + field, value, true);
  }

  offsetsWith(flag: number): number[] {
    const offsets: number[] = [];
    for (let offset = FIRST_OFFSET; offset < this.used; offset += this.field(offset, SIZE)) {
      if (this.flags(offset) & flag) offsets.push(offset);
    }
    return offsets;
  }

  /** Orders entries by key, in place. */
  sort(offsets: number[]): number[] {
    return offsets.sort((a, b) => this.compare(a, b));
  }

  private compare(a: number, b: number): number {
    const aLength = this.keyLength(a);
    const bLength = this.keyLength(b);
    const shared = Math.min(aLength, bLength);
    for (let i = KEY; i < KEY + shared; i++) {
      const difference = this.bytes[a + i]! - this.bytes[b + i]!;
      if (difference !== 0) return difference;
    }
    return aLength - bLength;
  }
}

export function offsetOf(address: number): number {
  return (address & 0xffff) << 3;
}

export class EntryPages {
  readonly pageSize: number;
  /** The sequence numbers of the live pages. */
  oldest = 1;
  newest = 0;
  pageBytes = 0;
  /** Set whenever a page is added. */
  grown = false;
  /** Keeps the compiler from dropping the loads of `touch`. */
  touched = 0;
  private readonly pages: (Page | undefined)[] = new Array(0x10000).fill(undefined);
  private readonly spare: Page[] = [];
  private tail: Page;
  /** Pairs of hash and address, with linear probing. */
  private index = new Int32Array(2 * 64);
  private mask = 63;
  private indexed = 0;
  private lastHash = 0;

  constructor(budgetBytes: number) {
    this.pageSize = Math.min(Math.max(budgetBytes / 16, SMALLEST_PAGE), LARGEST_PAGE) & ~7;
    this.tail = this.addPage(0);
  }

  get bytes(): number {
    return this.pageBytes + this.index.byteLength;
  }

  pageOf(address: number): Page {
    return this.pages[address >>> 16]!;
  }

  pageAt(sequence: number): Page {
    return this.pages[sequence & 0xffff]!;
  }

  /** Whether a link still leads to an entry. */
  isLive(address: number): boolean {
    return address !== NOWHERE && (((address >>> 16) - this.oldest) & 0xffff) <= this.newest - this.oldest;
  }

  /** The slot of the index that holds this key, or else the empty one where it belongs. */
  slotOf(key: ByteSource, start: number, length: number): number {
    const { index, mask } = this;
    const hash = hashBytes(key.view, start, length);
    this.lastHash = hash;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const address = index[2 * slot + 1]!;
      if (address === NOWHERE) return slot;
      if (index[2 * slot] !== hash) continue;
      const page = this.pageOf(address);
      const offset = offsetOf(address);
      if (page.keyLength(offset) === length && equalBytes(page.view, offset + KEY, key.view, start, length))
        return slot;
    }
  }

  /**
   * Loads the slots and entries of these hashes into the processor's cache, and overwrites the hashes. No load in a
   * loop depends on another, so many wait for memory at once, where `slotOf` would wait for each in turn.
   */
  touch(hashes: Int32Array, count: number): void {
    const { index, mask } = this;
    let sum = 0;
    for (let i = 0; i < count; i++) sum += index[2 * (hashes[i]! & mask) + 1]! & 1;
    for (let i = 0; i < count; i++) {
      const hash = hashes[i]!;
      let slot = hash & mask;
      while (index[2 * slot + 1] !== NOWHERE && index[2 * slot] !== hash) slot = (slot + 1) & mask;
      hashes[i] = index[2 * slot + 1]!;
    }
    for (let i = 0; i < count; i++) {
      const address = hashes[i]!;
      if (address === NOWHERE) continue;
      const { bytes } = this.pageOf(address);
      sum += bytes[offsetOf(address)]! + bytes[Math.min(offsetOf(address) + CACHE_LINE - 8, bytes.length - 1)]!;
    }
    this.touched = sum;
  }

  addressAt(slot: number): number {
    return this.index[2 * slot + 1]!;
  }

  /** Adds an entry with room for a value, at the slot that `slotOf` has just given for its key. */
  append(slot: number, key: ByteSource, start: number, length: number, valueRoom: number): number {
    const size = (KEY + length + valueRoom + 7) & ~7;
    if (this.tail.used + size > this.pageSize) this.tail = this.addPage(size);
    const page = this.tail;
    const offset = page.used;
    page.used += size;
    page.view.setUint16(offset + KEY_LENGTH, length, true);
    page.setField(offset, VALUE_LENGTH, 0);
    page.setField(offset, SIZE, size);
    page.setField(offset, LINK, NOWHERE);
    copyBytes(key, start, length, page, offset + KEY);
    const address = (page.sequence << 16) | (offset >> 3);
    const isNew = this.addressAt(slot) === NOWHERE;
    this.index[2 * slot] = this.lastHash;
    this.index[2 * slot + 1] = address;
    if (isNew && ++this.indexed > this.mask * 0.6) this.growIndex();
    return address;
  }

  /** Empties a slot, and moves up the entries that had probed past it. */
  unindex(slot: number): void {
    const { index, mask } = this;
    let hole = slot;
    for (let next = (slot + 1) & mask; index[2 * next + 1] !== NOWHERE; next = (next + 1) & mask) {
      if (((next - index[2 * next]!) & mask) < ((next - hole) & mask)) continue;
      index[2 * hole] = index[2 * next]!;
      index[2 * hole + 1] = index[2 * next + 1]!;
      hole = next;
    }
    index[2 * hole + 1] = NOWHERE;
    this.indexed--;
  }

  /** Takes the oldest page out of the queue. `empty` must move or unindex each of its entries. */
  retireOldest(empty: (page: Page) => void): void {
    if (this.oldest === this.newest) this.tail = this.addPage(0);
    const page = this.pageAt(this.oldest++);
    empty(page);
    this.pages[page.sequence & 0xffff] = undefined;
    this.pageBytes -= page.bytes.length;
    if (page.bytes.length === this.pageSize && this.spare.length < 4) this.spare.push(page);
  }

  private addPage(entrySize: number): Page {
    if (this.newest - this.oldest >= MOST_PAGES) throw new RangeError('the state cache has run out of pages');
    const needed = FIRST_OFFSET + entrySize;
    const page = (needed <= this.pageSize && this.spare.pop()) || new Page(Math.max(needed, this.pageSize));
    page.sequence = ++this.newest;
    page.used = FIRST_OFFSET;
    page.marks = 0;
    this.pages[page.sequence & 0xffff] = page;
    this.pageBytes += page.bytes.length;
    this.grown = true;
    return page;
  }

  private growIndex(): void {
    const old = this.index;
    const index = new Int32Array(old.length * 2);
    const mask = old.length - 1;
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] === NOWHERE) continue;
      let slot = old[at]! & mask;
      while (index[2 * slot + 1] !== NOWHERE) slot = (slot + 1) & mask;
      index[2 * slot] = old[at]!;
      index[2 * slot + 1] = old[at + 1]!;
    }
    this.index = index;
    this.mask = mask;
  }
}
