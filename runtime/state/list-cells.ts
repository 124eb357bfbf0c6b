import { type ByteReader, ByteWriter } from '../codec/bytes.ts';
import { readValue, writeValue } from '../codec/value-codec.ts';
import type { StateDescriptor } from './descriptors.ts';
import { writeHeader } from './entry-value.ts';
import { readListEntry } from './list-layout.ts';
import { StateCells } from './state-cells.ts';
import type { StateBinding } from './state-host.ts';

/** A checkpoint logs the whole head of a list that has changed. */
const CHUNK_BYTES = 1024;

const element = new ByteWriter();
const encoded = new ByteWriter();

/**
 * The current key's list, laid out as `list-layout.ts` says. Adding costs the same at any length, and a short list is one
 * entry. Under a TTL each element is a chunk, since it expires by itself.
 */
export class ListCells<T> extends StateCells<T> {
  override bind(descriptor: StateDescriptor, binding: StateBinding): void {
    super.bind(descriptor, binding);
    // Chunks are found by their number, unless most may have expired.
    if (this.ttl === undefined) binding.table.cache.chains.leaveOut(descriptor.id);
  }

  add(value: T): void {
    const { header, table } = this;
    const stored = this.toStored(value);
    element.length = 0;
    this.encode(element, stored);
    const goesInHead = this.ttl === undefined && element.length <= CHUNK_BYTES;
    const head = this.findAt(undefined);
    let chunks = head === undefined ? 0 : (readValue(head) as number);
    if (head !== undefined && head.position < head.end) {
      const runBytes = head.end - head.position;
      const sharesHeader = header.version === this.declaration.version && Number.isNaN(header.timestamp);
      if (goesInHead && sharesHeader && runBytes + element.length <= CHUNK_BYTES) {
        table.extend(this.entryAt(), element);
        return;
      }
      writeHeader(encoded, header.timestamp, header.version, header.key);
      encoded.copy(head, head.position, runBytes);
      table.put(this.entryAt(chunks++), encoded);
    }
    if (!goesInHead) {
      this.begin(encoded);
      encoded.copy(element, 0, element.length);
      table.put(this.entryAt(chunks++), encoded);
    }
    this.begin(encoded);
    writeValue(encoded, chunks);
    if (goesInHead) encoded.copy(element, 0, element.length);
    table.put(this.entryAt(), encoded);
  }

  all(): T[] {
    const head = this.findAt(undefined);
    const newest: T[] = [];
    const chunks = head === undefined ? 0 : this.readInto(newest, head, true)!;
    const elements: T[] = [];
    if (this.ttl !== undefined) {
      for (const [, chunk] of this.storedMembers()) this.readInto(elements, chunk, false);
      // The head must not expire before the chunks that have just been renewed.
      if (this.ttl.refresh === 'read') this.find(this.entryAt());
    } else {
      for (let number = 0; number < chunks; number++) {
        const chunk = this.find(this.entryAt(number));
        if (chunk !== undefined) this.readInto(elements, chunk, false);
      }
    }
    return elements.length === 0 ? newest : elements.concat(newest);
  }

  clear(): void {
    if (this.ttl === undefined) {
      const head = this.findAt(undefined);
      for (let chunks = head === undefined ? 0 : (readValue(head) as number); chunks > 0; ) this.remove(--chunks);
    } else {
      this.removeMembers();
    }
    this.remove();
  }

  /** Gives a head's number of chunks. */
  private readInto(values: T[], stored: ByteReader, isHead: boolean): number | undefined {
    const { version } = this.header;
    const { chunks, elements } = readListEntry(stored, isHead);
    for (const value of elements) values.push(this.fromStored(value, version));
    return chunks;
  }
}
