/** The buffers that RocksDB hands out are freed only when the event loop turns, so a long scan must let it. */
import { setImmediate } from 'node:timers/promises';
import { keyEnd } from '../codec/key-codec.ts';
import { KEY_OFFSET } from '../state/entry-key.ts';
import type { StoredEntry } from '../state/rocks-store.ts';

const RUN_BYTES = 2 ** 20;
/** What an entry's two buffers cost besides their content. */
const ENTRY_BYTES = 512;

export function haveOneKey({ key: a }: StoredEntry, { key: b }: StoredEntry): boolean {
  return a.subarray(0, keyEnd(a, KEY_OFFSET)).equals(b.subarray(0, keyEnd(b, KEY_OFFSET)));
}

/** Cuts a scan into short runs, with a turn after each. One must be read to its end before the next is asked for. */
export async function* runsOf(
  entries: Iterable<StoredEntry>,
  stayTogether?: (entry: StoredEntry, next: StoredEntry) => boolean,
): AsyncGenerator<Iterable<StoredEntry>> {
  const scan = entries[Symbol.iterator]();
  let next = scan.next();
  function* run(): Generator<StoredEntry> {
    for (let bytes = 0; !next.done; ) {
      const entry = next.value;
      yield entry;
      next = scan.next();
      bytes += entry.value.length + ENTRY_BYTES;
      if (bytes >= RUN_BYTES && !next.done && !stayTogether?.(entry, next.value)) return;
    }
  }
  try {
    do {
      yield run();
      await setImmediate();
    } while (!next.done);
  } finally {
    scan.return?.();
  }
}
