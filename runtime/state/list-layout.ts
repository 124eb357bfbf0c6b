/**
 * A list is stored as numbered chunks, each a run of elements, and a head without a path. The head holds the number of
 * chunks, followed by the newest elements.
 */
import type { ByteReader } from '../codec/bytes.ts';
import { keyEnd } from '../codec/key-codec.ts';
import { readValue } from '../codec/value-codec.ts';
import { KEY_OFFSET } from './entry-key.ts';
import type { StoredEntry } from './rocks-store.ts';

export function isListHead({ key }: StoredEntry): boolean {
  return keyEnd(key, KEY_OFFSET) === key.length;
}

/** Reads what follows an entry's header. */
export function readListEntry(stored: ByteReader, isHead: boolean): { chunks?: number; elements: unknown[] } {
  const chunks = isHead ? (readValue(stored) as number) : undefined;
  const elements: unknown[] = [];
  while (stored.position < stored.end) elements.push(readValue(stored));
  return { chunks, elements };
}

/** Moves each head behind its chunks, before which it sorts. */
export function* inListOrder(entries: Iterable<StoredEntry>): Generator<StoredEntry> {
  let head: StoredEntry | undefined;
  for (const entry of entries) {
    if (head && !head.key.equals(entry.key.subarray(0, head.key.length))) {
      yield head;
      head = undefined;
    }
    if (isListHead(entry)) head = entry;
    else yield entry;
  }
  if (head) yield head;
}
