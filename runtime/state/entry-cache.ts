import { type ByteSource, copyBytes, hashBytes } from '../codec/bytes.ts';
import { CollectionChains } from './collection-chains.ts';
import {
  ABSENT,
  CHAIN_HEAD,
  DEAD,
  DIRTY,
  FRESH,
  LINKED,
  NOT_STORED,
  REFERENCED,
  UNLOGGED,
  UNLOGGED_EVEN,
} from './entry-flags.ts';
import { stateIdAt } from './entry-key.ts';
import {
  EntryPages,
  FIRST_OFFSET,
  KEY,
  LINK,
  MOST_BYTES,
  NOWHERE,
  offsetOf,
  type Page,
  SIZE,
  VALUE_LENGTH,
} from './entry-pages.ts';
import type { RocksStore } from './rocks-store.ts';
import { DELETED, type EntryVisitor, type SegmentWriter } from './segment.ts';
import { StateTally } from './state-tally.ts';

/** Work that is done a page at a time, so that its caller can let records through in between. */
export type Gradual = Generator<void, void, void>;

/** Garbage up to this many pages is not worth reclaiming. */
const SLACK_PAGES = 16;
const PUTS_PER_STEP = 256;

/** Keeps the cache within its budget, and carries changes on from it to the changelog and to RocksDB. */
export class EntryCache {
  readonly pages: EntryPages;
  readonly chains: CollectionChains;
  /** True while the cache holds all that there is, so that a miss needs no read. */
  complete: boolean;
  /** The marks of changes since the last barrier and of those before it. */
  current = UNLOGGED_EVEN;
  sealing = UNLOGGED ^ UNLOGGED_EVEN;
  /** The entries that are present, by state. */
  readonly tally = new StateTally();
  /** What the open segment holds or is going to. */
  readonly changed = { entries: 0, bytes: 0 };
  presentEntries = 0;
  dirtyEntries = 0;
  private presentBytes = 0;
  private readonly budgetBytes: number;
  private readonly store: RocksStore | undefined;
  /** Room for those of one page. */
  private readonly hashes: Int32Array;
  private log: SegmentWriter | undefined;
  private sealingLog: SegmentWriter | undefined;
  /** Walks in progress. Each gets to see a page that leaves before the walk has reached it. */
  private readonly walks = new Set<(page: Page) => void>();

  constructor(budgetBytes: number, store: RocksStore | undefined, complete: boolean) {
    this.budgetBytes = Math.min(budgetBytes, MOST_BYTES);
    this.pages = new EntryPages(this.budgetBytes);
    this.chains = new CollectionChains(this.pages);
    this.hashes = new Int32Array(Math.ceil(this.pages.pageSize / KEY));
    this.store = store;
    this.complete = complete;
  }

  /**
   * Gives the key at `slot` these flags and a value of `valueLength` bytes, which the caller then copies to the entry at
   * the returned address. A value that has grown tends to grow again, so one that has to move gets `spare` bytes more.
   */
  place(
    slot: number,
    key: ByteSource,
    start: number,
    length: number,
    valueLength: number,
    flags: number,
    spare = valueLength >> 2,
  ): number {
    const { pages } = this;
    let address = pages.addressAt(slot);
    let room = valueLength;
    let entries = flags & ABSENT ? 0 : 1;
    let bytes = entries * (length + valueLength);
    if (address !== NOWHERE) {
      const page = pages.pageOf(address);
      const offset = offsetOf(address);
      const old = page.flags(offset);
      const size = page.field(offset, SIZE);
      this.count(old, size, -1);
      if ((old & ABSENT) === 0) {
        entries--;
        bytes -= length + page.field(offset, VALUE_LENGTH);
      }
      if (KEY + length + valueLength <= size && (old & LINKED || flags & ABSENT)) {
        // Nothing needs to hear of this delete, and the slot is at hand now.
        const isForgotten = this.complete && (flags & (ABSENT | DIRTY | UNLOGGED)) === ABSENT;
        if (isForgotten) pages.unindex(slot);
        page.setFlags(offset, isForgotten ? DEAD : (flags & ~LINKED) | (old & LINKED));
        page.setField(offset, VALUE_LENGTH, valueLength);
        this.count(flags, size, 1);
        if (bytes !== 0) this.tally.add(stateIdAt(page, offset + KEY), entries, bytes);
        return address;
      }
      page.setFlags(offset, DEAD);
      if ((old & ABSENT) === 0) room += spare;
    }
    address = pages.append(slot, key, start, length, room);
    const page = pages.pageOf(address);
    const offset = offsetOf(address);
    page.setFlags(offset, flags & ~LINKED);
    page.setField(offset, VALUE_LENGTH, valueLength);
    this.count(flags, page.field(offset, SIZE), 1);
    this.tally.add(stateIdAt(page, offset + KEY), entries, bytes);
    if ((flags & ABSENT) === 0) this.chains.link(address);
    return address;
  }

  /** Evicts or compacts after the cache has grown. It moves entries, so it runs only between operations. */
  makeRoom(): void {
    const { pages } = this;
    for (let round = 0; round < 2; round++) {
      if (pages.pageBytes > 2 * this.presentBytes + SLACK_PAGES * pages.pageSize) this.retireOldest(true);
    }
    if (this.store !== undefined) {
      while (pages.bytes > this.budgetBytes && pages.oldest < pages.newest) this.retireOldest(false);
    } else if (this.presentBytes > this.budgetBytes) {
      throw new RangeError(
        `the state has outgrown the ${Math.round(this.budgetBytes / 2 ** 20)} MiB that the hashmap backend has in ` +
          'this worker: set spec.state.backend to rocksdb, or give the job more memory',
      );
    }
    pages.grown = false;
  }

  /**
   * Sends later changes to `next`, at once. The result logs the earlier ones to the previous segment, and must be run to
   * its end before the next call.
   */
  rollLog(next: SegmentWriter): Gradual {
    this.sealingLog = this.log;
    this.log = next;
    this.changed.entries = 0;
    this.changed.bytes = 0;
    [this.current, this.sealing] = [this.sealing, this.current];
    return this.walk((page): undefined => {
      if ((page.marks & this.sealing) === 0) return;
      for (let offset = FIRST_OFFSET; offset < page.used; offset += page.field(offset, SIZE)) {
        if (page.flags(offset) & this.sealing) this.logEntry(page, offset);
      }
      page.marks &= ~this.sealing;
    });
  }

  /** Writes an unlogged entry to the segment that its change belongs to, and gives its new flags. */
  logEntry(page: Page, offset: number): number {
    const flags = page.flags(offset);
    const log = flags & this.sealing ? this.sealingLog : this.log;
    log?.add(page, offset + KEY, page.keyLength(offset), flags & ABSENT ? DELETED : page.field(offset, VALUE_LENGTH));
    page.setFlags(offset, flags & ~(UNLOGGED | FRESH));
    return page.flags(offset);
  }

  /** Writes to RocksDB every entry that is dirty now and does not change meanwhile. */
  drain(): Gradual {
    return this.walk((page) => (page.marks & DIRTY ? this.drainPage(page) : undefined));
  }

  /** Visits every entry that is present now and does not change meanwhile. The visitor must leave the table alone. */
  visitPresent(visit: EntryVisitor): Gradual {
    return this.walk((page): undefined => {
      for (let offset = FIRST_OFFSET; offset < page.used; offset += page.field(offset, SIZE)) {
        const flags = page.flags(offset);
        if (flags & (DEAD | ABSENT)) continue;
        // The visitor may store the value, after which its delete must be logged.
        page.setFlags(offset, flags & ~FRESH);
        visit(page, offset + KEY, page.keyLength(offset), page.field(offset, VALUE_LENGTH));
      }
    });
  }

  /** A visit that takes long gives the work that it has still to do. */
  private *walk(visit: (page: Page) => Gradual | undefined): Gradual {
    const { pages } = this;
    const last = pages.newest;
    let next = pages.oldest;
    let rest: Gradual | undefined;
    const step = (): void => {
      rest ??= visit(pages.pageAt(next));
      if (rest?.next().done === false) return;
      rest = undefined;
      next++;
    };
    const beforeLeaving = (page: Page): void => {
      while (page.sequence === next && next <= last) step();
    };
    this.walks.add(beforeLeaving);
    try {
      while (next <= last) {
        step();
        yield;
      }
    } finally {
      this.walks.delete(beforeLeaving);
    }
  }

  private retireOldest(keepAll: boolean): void {
    const { pages } = this;
    pages.retireOldest((page) => {
      for (const walk of this.walks) walk(page);
      this.touchSlots(page);
      const dirty: number[] = [];
      for (let offset = FIRST_OFFSET; offset < page.used; offset += page.field(offset, SIZE)) {
        const flags = page.flags(offset);
        if (flags & DEAD) continue;
        const slot = pages.slotOf(page, offset + KEY, page.keyLength(offset));
        if (flags & CHAIN_HEAD && pages.isLive(page.field(offset, LINK))) this.moveHead(slot, page, offset);
        else if ((flags & ABSENT) === 0 && (keepAll || flags & REFERENCED)) this.move(slot, page, offset, keepAll);
        else {
          pages.unindex(slot);
          if (flags & UNLOGGED) this.logEntry(page, offset);
          if (flags & DIRTY) dirty.push(offset);
          if ((flags & ABSENT) === 0) {
            this.complete = false;
            this.tally.add(
              stateIdAt(page, offset + KEY),
              -1,
              -page.keyLength(offset) - page.field(offset, VALUE_LENGTH),
            );
          }
          this.count(flags & ~(DIRTY | UNLOGGED), page.field(offset, SIZE), -1);
        }
      }
      this.writeBack(page, page.sort(dirty));
    });
  }

  private touchSlots(page: Page): void {
    const { hashes } = this;
    let count = 0;
    for (let offset = FIRST_OFFSET; offset < page.used; offset += page.field(offset, SIZE)) {
      if ((page.flags(offset) & DEAD) === 0)
        hashes[count++] = hashBytes(page.view, offset + KEY, page.keyLength(offset));
    }
    this.pages.touch(hashes, count);
  }

  private move(slot: number, page: Page, offset: number, keepReferenced: boolean): void {
    const { pages } = this;
    const flags = page.flags(offset);
    const keyLength = page.keyLength(offset);
    const valueLength = page.field(offset, VALUE_LENGTH);
    const address = pages.append(slot, page, offset + KEY, keyLength, valueLength);
    const target = pages.pageOf(address);
    const at = offsetOf(address);
    target.setFlags(at, keepReferenced ? flags : flags & ~REFERENCED);
    target.setField(at, VALUE_LENGTH, valueLength);
    copyBytes(page, offset + KEY + keyLength, valueLength, target, at + KEY + keyLength);
    this.presentBytes += target.field(at, SIZE) - page.field(offset, SIZE);
    this.chains.link(address);
  }

  private moveHead(slot: number, page: Page, offset: number): void {
    const address = this.pages.append(slot, page, offset + KEY, page.keyLength(offset), 0);
    const target = this.pages.pageOf(address);
    target.setFlags(offsetOf(address), page.flags(offset));
    target.setField(offsetOf(address), LINK, page.field(offset, LINK));
  }

  private *drainPage(page: Page): Gradual {
    const dirty = page.sort(page.offsetsWith(DIRTY));
    for (let done = 0; done < dirty.length; done += PUTS_PER_STEP) {
      yield;
      this.writeBack(
        page,
        dirty.slice(done, done + PUTS_PER_STEP).filter((offset) => page.flags(offset) & DIRTY),
      );
    }
    if (page.offsetsWith(DIRTY).length === 0) page.marks &= ~DIRTY;
  }

  /** RocksDB's memtable takes them fastest in key order. */
  private writeBack(page: Page, offsets: number[]): void {
    const { store } = this;
    if (store === undefined) return;
    for (const offset of offsets) {
      const flags = page.flags(offset);
      const valueStart = offset + KEY + page.keyLength(offset);
      const key = page.bytes.subarray(offset + KEY, valueStart);
      if (flags & ABSENT) store.remove(key);
      else store.put(key, page.bytes.subarray(valueStart, valueStart + page.field(offset, VALUE_LENGTH)));
      page.setFlags(offset, (flags & ~(DIRTY | FRESH | NOT_STORED)) | (flags & ABSENT ? NOT_STORED : 0));
      this.dirtyEntries--;
    }
  }

  private count(flags: number, size: number, sign: number): void {
    if (flags & DIRTY) this.dirtyEntries += sign;
    if (flags & this.current) {
      this.changed.entries += sign;
      this.changed.bytes += sign * size;
    }
    if (flags & ABSENT) return;
    this.presentEntries += sign;
    this.presentBytes += sign * size;
  }
}
