/** Measures each state of a savepoint in one pass. */
import { ByteReader } from '../codec/bytes.ts';
import { type Key, keyEnd } from '../codec/key-codec.ts';
import { encodeValue } from '../codec/value-codec.ts';
import type { StateDescriptor } from '../state/descriptors.ts';
import { isKeyed } from '../state/descriptors.ts';
import { KEY_OFFSET } from '../state/entry-key.ts';
import { EntryHeader } from '../state/entry-value.ts';
import { isListHead, readListEntry } from '../state/list-layout.ts';
import type { StoredEntry } from '../state/rocks-store.ts';
import { addressOf } from '../state/state-reading.ts';
import type { Savepoint } from './savepoint.ts';
import { rowsOfAll } from './state-rows.ts';
import { storedEntries } from './stored-parts.ts';

/** An entry is a value, an element, a map's entry or a timer. Bytes are those of keys and values before compression. */
interface Size {
  entries: number;
  bytes: number;
}

export interface StateSummary extends Size, Pick<StateDescriptor, 'uid' | 'name' | 'kind'> {
  /** Timers are stored by time and not by key, so they have neither. */
  keys?: number;
  largest: (Size & { key: Key })[];
}

class Tally {
  readonly summary: StateSummary;
  private readonly top: number;

  constructor({ uid, name, kind }: StateDescriptor, top: number) {
    this.summary = { uid, name, kind, keys: kind === 'timers' ? undefined : 0, entries: 0, bytes: 0, largest: [] };
    this.top = top;
  }

  /** Few keys are among the largest, so only those are decoded. */
  add({ entries, bytes }: Size, keyOf: () => Key): void {
    const { summary, top } = this;
    const { largest } = summary;
    summary.entries += entries;
    summary.bytes += bytes;
    if (summary.keys === undefined || entries === 0) return;
    summary.keys++;
    if (largest.length === top && bytes <= (largest.at(-1)?.bytes ?? bytes)) return;
    largest.splice(largest.findLastIndex((other) => other.bytes >= bytes) + 1, 0, { key: keyOf(), entries, bytes });
    largest.length = Math.min(largest.length, top);
  }
}

/** Largest first, each with its `top` largest keys. */
export async function summarise(savepoint: Savepoint, top: number, scratch: string): Promise<StateSummary[]> {
  const { catalog, time } = savepoint.checkpoint;
  const { keyed = [], others = [] } = Object.groupBy(catalog.states, (state) => (isKeyed(state) ? 'keyed' : 'others'));
  const tallies = new Map(catalog.states.map((state) => [state, new Tally(state, top)]));
  for await (const [state, entries] of storedEntries(savepoint, keyed, scratch)) {
    tallyKeys(tallies.get(state)!, state, entries, Date.parse(time));
  }
  for await (const [state, rows] of rowsOfAll(savepoint, others, scratch)) {
    for (const { key, value } of rows) {
      const entries = state.kind === 'broadcast' ? 1 : (value as unknown[]).length;
      tallies.get(state)!.add({ entries, bytes: encodeValue(value).length }, () => key);
    }
  }
  return [...tallies.values()].map(({ summary }) => summary).sort((a, b) => b.bytes - a.bytes);
}

function tallyKeys(tally: Tally, state: StateDescriptor, entries: Iterable<StoredEntry>, now: number): void {
  const header = new EntryHeader();
  let open: (Size & { prefix: Buffer; first: StoredEntry }) | undefined;
  const close = (key: NonNullable<typeof open>): void =>
    tally.add(key, () => addressOf(key.first, new EntryHeader().read(new ByteReader(key.first.value))).key);
  for (const entry of entries) {
    const stored = state.ttlMs !== undefined || state.kind === 'list' ? new ByteReader(entry.value) : undefined;
    if (stored && header.read(stored).isExpired(state, now)) continue;
    const prefix = entry.key.subarray(0, keyEnd(entry.key, KEY_OFFSET));
    if (!open?.prefix.equals(prefix)) {
      if (open) close(open);
      open = { prefix, first: entry, entries: 0, bytes: 0 };
    }
    open.bytes += entry.key.length + entry.value.length;
    open.entries += state.kind === 'list' ? readListEntry(stored!, isListHead(entry)).elements.length : 1;
  }
  if (open) close(open);
}
