import type { AggregateCall, ExpressionEnvironment } from '../expression.ts';
import type { Row } from '../types.ts';
import type { AggregateFunction, Sign, Slots } from './aggregate-function.ts';
import { argumentOf, dependsOnOrder, filterOf, functionOf, isExtreme, type Reader } from './calls.ts';
import { type Tallies, ValueSet } from './value-set.ts';

/** The slot that counts the group's rows. */
export const ROWS = 0;

interface Placed {
  function: AggregateFunction;
  at: number;
}

interface Direct extends Placed {
  filter: ((row: Row) => boolean) | undefined;
  argument: Reader;
}

/**
 * The aggregates of one step. Slots come in two forms, which both begin with those of the calls that read rows directly.
 * A *partial* goes on with the tallies of each value set, and can be merged. A *total* goes on with the slots of the
 * calls that are fed by the value sets, and gives results.
 */
export class Aggregation {
  readonly sets: ValueSet[] = [];
  /** Whether the results are the same however the rows are cut into partials. */
  readonly canCombine: boolean;
  /** Whether a partial grows with its rows. */
  readonly grows: boolean;
  private readonly direct: Direct[] = [];
  private readonly placed: Placed[] = [];
  private readonly firstSet: number;
  private readonly blankPartial: Slots;
  private readonly blankTotal: Slots = [0];

  constructor(calls: readonly AggregateCall[], retracts: boolean, environment: ExpressionEnvironment) {
    const needsSet = (call: AggregateCall): boolean => (isExtreme(call) ? retracts : call.distinct);
    const place = (call: AggregateCall, index: number): Placed => {
      const placed = { function: functionOf(call, retracts, environment), at: this.blankTotal.length };
      this.blankTotal.push(...placed.function.initial);
      this.placed[index] = placed;
      return placed;
    };
    for (const [index, call] of calls.entries()) {
      if (needsSet(call)) continue;
      const reading = { filter: filterOf(call, environment), argument: argumentOf(call, environment) };
      this.direct.push({ ...place(call, index), ...reading });
    }
    const directSlots = this.blankTotal.slice();
    for (const [index, call] of calls.entries()) {
      if (!needsSet(call)) continue;
      if (!this.sets.some((set) => set.canServe(call))) this.sets.push(new ValueSet(call, environment));
      const set = this.sets.find((set) => set.members.length === 0 || set.canServe(call))!;
      set.serve({ call, ...place(call, index) });
    }
    this.firstSet = directSlots.length;
    this.blankPartial = [...directSlots, ...this.sets.map(() => null)];
    this.canCombine = !(retracts && calls.some((call) => call.distinct && dependsOnOrder(call)));
    this.grows = this.sets.length > 0 || this.direct.some((call) => call.function.weigh !== undefined);
  }

  get partialWidth(): number {
    return this.blankPartial.length;
  }

  createPartial(): Slots {
    return this.blankPartial.slice();
  }

  createTotal(): Slots {
    return this.blankTotal.slice();
  }

  talliesOf(partial: Slots, set: number): Tallies | null {
    return partial[this.firstSet + set] as Tallies | null;
  }

  add(partial: Slots, row: Row, sign: Sign): void {
    const { sets, firstSet } = this;
    this.addDirect(partial, row, sign);
    for (let i = 0; i < sets.length; i++) {
      partial[firstSet + i] ??= new Map();
      sets[i]!.add(partial[firstSet + i] as Tallies, row, sign);
    }
  }

  /** For either form. */
  addDirect(slots: Slots, row: Row, sign: Sign): void {
    (slots[ROWS] as number) += sign;
    for (const call of this.direct) {
      if (call.filter !== undefined && !call.filter(row)) continue;
      const value = call.argument(row);
      if (value !== undefined) call.function.add(slots, call.at, value, sign);
    }
  }

  /** Uses `later` up. */
  merge(partial: Slots, later: Slots): void {
    const { sets, firstSet } = this;
    this.mergeDirect(partial, later);
    for (let i = 0; i < sets.length; i++) {
      const own = this.talliesOf(partial, i);
      const other = this.talliesOf(later, i);
      if (own === null) partial[firstSet + i] = other;
      else if (other !== null) sets[i]!.merge(own, other);
    }
  }

  /** For either form. */
  mergeDirect(slots: Slots, later: Slots): void {
    (slots[ROWS] as number) += later[ROWS] as number;
    for (const call of this.direct) call.function.merge(slots, call.at, later);
  }

  /** About how many values the partial holds. */
  weigh(partial: Slots): number {
    let weight = 0;
    for (const call of this.direct) weight += call.function.weigh?.(partial, call.at) ?? 0;
    for (let i = 0; i < this.sets.length; i++) weight += this.talliesOf(partial, i)?.size ?? 0;
    return weight;
  }

  /** For a partial that has seen the whole group. */
  totalOf(partial: Slots): Slots {
    if (this.sets.length === 0) return partial;
    const total = partial.slice(0, this.firstSet).concat(this.blankTotal.slice(this.firstSet));
    for (const [index, { members }] of this.sets.entries()) {
      for (const tally of this.talliesOf(partial, index)?.values() ?? []) {
        for (const member of members) {
          if ((tally[member.count] as number) > 0) member.function.add(total, member.at, tally[0], 1);
        }
      }
    }
    return total;
  }

  /** Appends the results to the row, and gives it back. */
  appendResults(row: Row, total: Slots): Row {
    for (const call of this.placed) row.push(call.function.result(total, call.at));
    return row;
  }
}
