/**
 * Links the cached members of each collection, newest first, so that they can be listed although the cache is a hash
 * table. Pages leave in order of age, so a chain simply ends at its first link into a page that has left.
 */
import { type ByteSource, ByteWriter } from '../codec/bytes.ts';
import { ABSENT, CHAIN_HEAD, DEAD, LINKED } from './entry-flags.ts';
import { AFTER_ALL_KEYS, COLLECTION_BIT, collectionPrefixLength, stateIdAt } from './entry-key.ts';
import { type EntryPages, KEY, LINK, NOWHERE, offsetOf } from './entry-pages.ts';

export class CollectionChains {
  private readonly pages: EntryPages;
  private readonly headKey = new ByteWriter();
  private readonly isLeftOut = new Uint8Array(2 * COLLECTION_BIT);

  constructor(pages: EntryPages) {
    this.pages = pages;
  }

  /** For a state whose members will never be listed. */
  leaveOut(stateId: number): void {
    this.isLeftOut[stateId] = 1;
  }

  /** Puts a newly appended entry on its chain, if it is a member of a collection. */
  link(address: number): void {
    const { pages, headKey } = this;
    const page = pages.pageOf(address);
    const offset = offsetOf(address);
    page.setFlags(offset, page.flags(offset) | LINKED);
    if (this.isLeftOut[stateIdAt(page, offset + KEY)] === 1) return;
    const prefixLength = collectionPrefixLength(page, offset + KEY, page.keyLength(offset));
    if (prefixLength === 0) return;
    const slot = this.headSlot(page, offset + KEY, prefixLength);
    let head = pages.addressAt(slot);
    if (head === NOWHERE) {
      head = pages.append(slot, headKey, 0, headKey.length, 0);
      pages.pageOf(head).setFlags(offsetOf(head), CHAIN_HEAD | ABSENT);
    }
    page.setField(offset, LINK, this.next(head));
    this.setNext(head, address);
  }

  /** The paths of up to `limit` cached members, as Latin-1 text. Takes deleted ones off the chain on its way. */
  paths(prefix: ByteWriter, limit: number): string[] {
    const paths: string[] = [];
    let previous = this.pages.addressAt(this.headSlot(prefix, 0, prefix.length));
    if (previous === NOWHERE) return paths;
    for (let address = this.next(previous); address !== NOWHERE && paths.length < limit; address = this.next(address)) {
      const page = this.pages.pageOf(address);
      const offset = offsetOf(address);
      const flags = page.flags(offset);
      if (flags & (DEAD | ABSENT)) {
        page.setFlags(offset, flags & ~LINKED);
        this.setNext(previous, this.next(address));
      } else {
        const start = offset + KEY;
        paths.push(page.bytes.toString('latin1', start + prefix.length, start + page.keyLength(offset)));
        previous = address;
      }
    }
    return paths;
  }

  private headSlot(prefix: ByteSource, start: number, length: number): number {
    const { headKey } = this;
    headKey.length = 0;
    headKey.copy(prefix, start, length);
    headKey.byte(AFTER_ALL_KEYS);
    return this.pages.slotOf(headKey, 0, headKey.length);
  }

  private next(address: number): number {
    const link = this.pages.pageOf(address).field(offsetOf(address), LINK);
    return this.pages.isLive(link) ? link : NOWHERE;
  }

  private setNext(address: number, link: number): void {
    this.pages.pageOf(address).setField(offsetOf(address), LINK, link);
  }
}
