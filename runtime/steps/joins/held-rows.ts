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

/** One state entry. It has several rows only where their hashes collide. */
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
  /** `inUse` is written with every slot of the map, so that it expires last. */
  private readonly others: { slots: MapState<Key, Held[]>; inUse: ValueState<true> } | undefined;

  constructor(keyed: KeyedState, name: (part: string) => string, settings: SideSettings) {
    const options = { ttl: settings.ttlMs };
    this.settings = settings;
    this.first = keyed.value(name('row'), options);
    if (settings.unique === 'key') return;
    this.others = { slots: keyed.map(name('rows'), options), inUse: keyed.value(name('rows in use'), options) };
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
    const rows = this.others?.inUse.value() && this.others.slots.get(id);
    return { id, rows: rows ?? [], inline: rows === undefined && first === undefined };
  }

  find(slot: Slot, row: unknown): Held | undefined {
    return this.settings.unique === undefined ? slot.rows.find(([held]) => sameRow(held, row)) : slot.rows[0];
  }

  all(): readonly Slot[] {
    const first = this.first.value();
    const slots = first && [{ id: first[0], rows: first[1], inline: true }];
    if (!this.others?.inUse.value()) return slots ?? NO_SLOTS;
    const all = slots ?? [];
    for (const [id, rows] of this.others.slots.entries()) all.push({ id, rows, inline: false });
    return all;
  }

  save({ id, rows, inline }: Slot): void {
    if (inline) {
      this.first.update(rows.length > 0 ? [id, rows] : undefined);
      return;
    }
    const { slots, inUse } = this.others!;
    if (rows.length > 0) {
      slots.put(id, rows);
      inUse.update(true);
    } else {
      slots.remove(id);
      if (slots.isEmpty()) inUse.clear();
    }
  }
}
