/** Reads a state as a whole, key by key, rather than through a step's handles. */
import { ByteReader, ByteWriter } from '../codec/bytes.ts';
import { type Key, keyEnd, readKey } from '../codec/key-codec.ts';
import { readValue } from '../codec/value-codec.ts';
import type { StateDescriptor } from './descriptors.ts';
import { COLLECTION_BIT, KEY_OFFSET, stateIdAt, statePrefix } from './entry-key.ts';
import { EntryHeader } from './entry-value.ts';
import type { KeyGroupRange } from './key-groups.ts';
import { inListOrder, readListEntry } from './list-layout.ts';
import type { StoredEntry } from './rocks-store.ts';
import type { StateTable } from './state-table.ts';

/** A state's entries in key order, as they are at the first step. It blocks while the cache is written back. */
export function* entriesOf(table: StateTable, range: KeyGroupRange, stateId: number): Generator<StoredEntry> {
  const { cache, store } = table;
  if (store !== undefined) {
    for (const _ of cache.drain());
    for (let group = range.from; group < range.to; group++) {
      yield* store.scan(statePrefix(group, stateId), statePrefix(group, stateId + 1), false);
    }
    return;
  }
  const entries: StoredEntry[] = [];
  const walk = cache.visitPresent((page, start, keyLength, valueLength) => {
    if (stateIdAt(page, start) !== stateId) return;
    const copy = Buffer.copyBytesFrom(page.bytes, start, keyLength + valueLength);
    entries.push({ key: copy.subarray(0, keyLength), value: copy.subarray(keyLength) });
  });
  for (const _ of walk);
  yield* entries.sort((a, b) => Buffer.compare(a.key, b.key));
}

/** Whose entry it is. The path is a window, a map's key or the number of a list's chunk. */
export function addressOf(
  entry: StoredEntry,
  header: EntryHeader,
  isTimer = false,
): { key: Key; path?: Key; time?: Key } {
  const encoded = new ByteReader(entry.key.subarray(KEY_OFFSET));
  const time = isTimer ? readKey(encoded) : undefined;
  const key = readKey(encoded);
  const path = header.path ?? (encoded.position < encoded.end ? readKey(encoded) : undefined);
  return { key: (header.key ?? key)!, path, time };
}

export interface KeyContent {
  key: Key;
  /** Set for the values of a built-in step that are kept per window or the like. */
  namespace?: Key;
  /** As stored: the value itself, a list's array or a map's Map. */
  value: unknown;
  /** Of the oldest of its entries. */
  version: number;
}

/** Groups a keyed state's ordered entries by key, without those that have expired. */
export function* contentsOf(
  entries: Iterable<StoredEntry>,
  state: StateDescriptor,
  now: number,
): Generator<KeyContent> {
  const header = new EntryHeader();
  let open: { prefix: Buffer; content: KeyContent } | undefined;
  const isList = state.kind === 'list';
  for (const entry of isList ? inListOrder(entries) : entries) {
    const stored = new ByteReader(entry.value);
    if (header.read(stored).isExpired(state, now)) continue;
    const { key, path } = addressOf(entry, header);
    const { version } = header;
    if ((state.id & COLLECTION_BIT) === 0) {
      yield { key, namespace: path, value: readValue(stored), version };
      continue;
    }
    const values = isList ? readListEntry(stored, path === undefined).elements : [readValue(stored)];
    if (values.length === 0) continue;
    const prefix = entry.key.subarray(0, keyEnd(entry.key, KEY_OFFSET));
    if (!open?.prefix.equals(prefix)) {
      if (open) yield open.content;
      open = { prefix, content: { key, value: isList ? [] : new Map(), version } };
    }
    const { content } = open;
    content.version = Math.min(content.version, version);
    if (content.value instanceof Map) content.value.set(path, values[0]);
    else (content.value as unknown[]).push(...values);
  }
  if (open) yield open.content;
}

/** Passes the entries through, deleting each from the table. */
export function* consumed(table: StateTable, entries: Iterable<StoredEntry>): Generator<StoredEntry> {
  const key = new ByteWriter();
  for (const entry of entries) {
    key.length = 0;
    key.append(entry.key);
    table.remove(key);
    yield entry;
  }
}
