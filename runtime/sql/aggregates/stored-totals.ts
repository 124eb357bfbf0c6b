import type { Key } from '../../codec/key-codec.ts';
import type { KeyedState } from '../../state/keyed-state.ts';
import { SortedIndex } from '../../state/sorted-index.ts';
import type { Row } from '../types.ts';
import { comparatorOf, identityOf } from '../values/order.ts';
import type { Sign, Slots } from './aggregate-function.ts';
import type { Aggregation } from './aggregation.ts';
import type { Tallies, ValueSet } from './value-set.ts';

/** Brings a value set's entries and its calls' slots up to date with these changes. */
type SetUpdater = (total: Slots, changes: Tallies) => void;

interface Keeping {
  retracts: boolean;
  ttlMs: number | undefined;
}

/**
 * Changes the current key's total, which the caller stores. The value sets have state entries of their own, so a change
 * costs the same however many values the group has.
 */
export class StoredTotals {
  private readonly aggregation: Aggregation;
  private readonly updaters: SetUpdater[];

  constructor(keyed: KeyedState, aggregation: Aggregation, keeping: Keeping) {
    this.aggregation = aggregation;
    this.updaters = aggregation.sets.map((set, index) =>
      (set.isOrdered ? orderedValues : distinctValues)(keyed, `values ${index + 1}`, set, keeping),
    );
  }

  add(total: Slots, row: Row, sign: Sign): void {
    const { aggregation, updaters } = this;
    aggregation.addDirect(total, row, sign);
    for (let i = 0; i < updaters.length; i++) {
      const changes: Tallies = new Map();
      aggregation.sets[i]!.add(changes, row, sign);
      if (changes.size > 0) updaters[i]!(total, changes);
    }
  }

  merge(total: Slots, partial: Slots): void {
    const { aggregation, updaters } = this;
    aggregation.mergeDirect(total, partial);
    for (let i = 0; i < updaters.length; i++) {
      const changes = aggregation.talliesOf(partial, i);
      if (changes?.size) updaters[i]!(total, changes);
    }
  }
}

/** Where nothing is taken back, counts stop at 1, so a value that comes again needs no write. */
function distinctValues(keyed: KeyedState, name: string, { members }: ValueSet, keeping: Keeping): SetUpdater {
  const cells = keyed.namespaced<number[]>(name, { ttl: keeping.ttlMs });
  const most = keeping.retracts ? Number.POSITIVE_INFINITY : 1;
  return (total, changes) => {
    for (const tally of changes.values()) {
      const path = pathOf(tally[0]);
      const before = cells.get(path);
      const after: number[] = [];
      let isChanged = keeping.ttlMs !== undefined;
      let isLeft = false;
      for (let i = 1; i < tally.length; i++) {
        const old = before?.[i - 1] ?? 0;
        const count = Math.min(Math.max(old + (tally[i] as number), 0), most);
        after.push(count);
        isChanged ||= count !== old;
        isLeft ||= count > 0;
      }
      if (!isChanged) continue;
      if (isLeft) cells.set(path, after);
      else cells.remove(path);
      for (const member of members) {
        const was = (before?.[member.count - 1] ?? 0) > 0;
        if (after[member.count - 1]! > 0 !== was) member.function.add(total, member.at, tally[0], was ? -1 : 1);
      }
    }
  };
}

function pathOf(value: unknown): Key {
  return typeof value === 'object' || Number.isNaN(value) ? [identityOf(value)] : (value as Key);
}

function orderedValues(keyed: KeyedState, name: string, { members }: ValueSet, { ttlMs }: Keeping): SetUpdater {
  const compare = comparatorOf(members[0]!.call.type);
  const index = new SortedIndex<[unknown], [value: unknown, count: number]>(keyed, name, {
    keyWidth: 1,
    compare: (a, b) => compare(a[0], b[0]),
    leafEntries: 16,
    ttlMs,
  });
  return (total, changes) => {
    const values = index.open();
    for (const [value, change] of changes.values()) {
      const near = values.last([value]);
      const count = (near !== undefined && compare(near[0], value) === 0 ? near[1] : 0) + change!;
      if (count > 0) values.put([value, count]);
      else values.remove([value]);
    }
    for (const { call, at } of members) total[at] = (call.name === 'MIN' ? values.first() : values.last())?.[0] ?? null;
    values.save();
  };
}
