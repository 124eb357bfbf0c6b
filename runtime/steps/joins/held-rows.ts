import { randomInt } from 'node:crypto';
import { type Key, keyIdentity } from '../../codec/key-codec.ts';
import type { MapState, ValueState } from '../../sdk/state.ts';
import type { KeyedState } from '../../state/keyed-state.ts';
import { rowHash, sameRow } from './row-hash.ts';

export interface SideSettings {
  /** `'key'` if the join's key identifies a row. Without it a row is identified by all that it holds. */
  unique: 'key' | ((row: unknown) => Key) | undefined;
  ttlMs: number | undefined;
}

/** A row, how often the side has it, and how many rows of the other side it has been joined with. */
export type Held = [row: unknown, copies: number, matches: number];

/** One state entry. It has several rows where their hashes collide, or where they were added together for good. */
export interface Slot {
  id: Key;
  rows: Held[];
  /** Whether it is the one that is kept outside the map. */
  inline: boolean;
}

const NO_SLOTS: readonly Slot[] = [];

/**
 * The rows of one side of a regular join, for the current key. Listing a map costs a scan of RocksDB, so one slot is
 * kept beside it: a side with at most one row for a key, as one side of most joins is, needs only point reads.
 */
export class HeldRows {
  readonly settings: SideSettings;
  private readonly first: ValueState<[id: Key, rows: Held[]]>;
  /**
   * `filter` is there while the map has slots, and has a bit set for each, which spares most new rows a read of RocksDB.
   * Under a TTL it is written with every slot, so that it expires last.
   */
  private readonly others: { slots: MapState<Key, Held[]>; filter: ValueState<number> } | undefined;
  /** No hash is an array, and no other run of the job has this prefix. */
  private readonly freshId: [prefix: number, count: number] = [randomInt(2 ** 48 - 1), 0];

  constructor(keyed: KeyedState, name: (part: string) => string, settings: SideSettings) {
    const options = { ttl: settings.ttlMs };
    this.settings = settings;
    this.first = keyed.value(name('row'), options);
    if (settings.unique === 'key') return;
    this.others = { slots: keyed.map(name('rows'), options), filter: keyed.value(name('row filter'), options) };
  }

  /** Where the row is, or is to be. */
  slotOf(row: unknown): Slot {
    const { unique } = this.settings;
    const id = unique === undefined ? rowHash(row) : unique === 'key' ? 0 : unique(row);
    const first = this.first.value();
    // `keyIdentity` also refuses what is no key.
    const identity = typeof unique === 'function' ? keyIdentity(id) : undefined;
    if (first !== undefined && (first[0] === id || (identity !== undefined && keyIdentity(first[0]) === identity))) {
      return { id, rows: first[1], inline: true };
    }
    const rows = (this.others?.filter.value() ?? 0) & bitOf(id) ? this.others!.slots.get(id) : undefined;
    return { id, rows: rows ?? [], inline: rows === undefined && first === undefined };
  }

  find(slot: Slot, row: unknown): Held | undefined {
    return this.settings.unique === undefined ? slot.rows.find(([held]) => sameRow(held, row)) : slot.rows[0];
  }

  all(): readonly Slot[] {
    const first = this.first.value();
    const slots = first && [{ id: first[0], rows: first[1], inline: true }];
    if (!this.others?.filter.value()) return slots ?? NO_SLOTS;
    const all = slots ?? [];
    for (const [id, rows] of this.others.slots.entries()) all.push({ id, rows, inline: false });
    return all;
  }

  /** For a side without a unique key, from which nothing is taken back. `slotOf` does not find these rows. */
  addForGood(added: readonly unknown[]): void {
    const { slots, filter } = this.others!;
    const rows = added.map((row): Held => [row, 1, 0]);
    const bits = filter.value();
    if (bits === undefined && this.first.value() === undefined) this.first.update([false, [rows.shift()!]]);
    if (rows.length === 0) return;
    this.freshId[1]++;
    slots.put(this.freshId, rows);
    if (bits === undefined || this.settings.ttlMs !== undefined) filter.update(bits ?? 1);
  }

  save({ id, rows, inline }: Slot): void {
    if (inline) {
      this.first.update(rows.length > 0 ? [id, rows] : undefined);
      return;
    }
    const { slots, filter } = this.others!;
    if (rows.length > 0) {
      slots.put(id, rows);
      const before = filter.value() ?? 0;
      const after = (before | bitOf(id)) >>> 0;
      if (after !== before || this.settings.ttlMs !== undefined) filter.update(after);
    } else {
      slots.remove(id);
      if (slots.isEmpty()) filter.clear();
    }
  }
}

function bitOf(id: Key): number {
  // As keys, 1n and 1 are the same.
  const parts = Array.isArray(id) ? id : [id];
  return 1 << parts.reduce((sum: number, part) => sum + rowHash(typeof part === 'bigint' ? Number(part) : part), 0);
}
