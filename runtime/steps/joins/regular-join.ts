import { copyValue } from '../../codec/plain-data.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import { type Held, HeldRows, type SideSettings, type Slot } from './held-rows.ts';
import { isOuter, isRetraction, JoinOutput, type JoinSettings, SIDES } from './join-output.ts';

export interface RegularJoinSettings extends JoinSettings {
  sides: SideSettings[];
}

interface Side {
  port: number;
  outer: boolean;
  held: HeldRows;
  unmatched: { value: number };
}

export function sidesOf(step: StepContext, settings: RegularJoinSettings): Side[] {
  return SIDES.map((name, port) => ({
    port,
    outer: isOuter(settings.type, port),
    held: new HeldRows(step.keyed, (part) => `${name} ${part} of ${settings.meaning}`, settings.sides[port]!),
    unmatched: step.metric('counter', `unmatched_${name}_rows`),
  }));
}

/** Joins two changelogs into the changelog of their join. State is written before anything is emitted. */
export class RegularJoin implements Operator {
  private readonly sides: Side[];
  private readonly output: JoinOutput;
  private readonly ignoredRetractions: { value: number };

  constructor(step: StepContext, settings: RegularJoinSettings) {
    this.output = new JoinOutput(step, settings);
    this.ignoredRetractions = step.metric('counter', 'ignored_retractions');
    this.sides = sidesOf(step, settings);
  }

  push(row: unknown, timestamp: number, kind: RowKind, port = 0): void {
    const side = this.sides[port]!;
    const { unique, ttlMs } = side.held.settings;
    const slot = side.held.slotOf(row);
    const held = side.held.find(slot, row);
    if (!isRetraction(kind)) {
      const replaces = held !== undefined && unique !== undefined;
      if (replaces) this.retract(side, slot.rows.pop()![0], timestamp, '-U');
      this.accumulate(side, slot, replaces ? undefined : held, row, timestamp, replaces ? '+U' : kind);
    } else if (held !== undefined) {
      if (--held[1] === 0) slot.rows.splice(slot.rows.indexOf(held), 1);
      side.held.save(slot);
      // The delete of a row with a unique key may carry no more than that key.
      this.retract(side, held[0], timestamp, kind);
    } else if (ttlMs !== undefined) {
      // The row may have expired, while its results are still out there.
      this.retract(side, row, timestamp, kind);
    } else {
      this.ignoredRetractions.value++;
    }
  }

  private accumulate(side: Side, slot: Slot, held: Held | undefined, row: unknown, time: number, kind: RowKind): void {
    const { output } = this;
    const other = this.sides[1 - side.port]!;
    const partners = this.partners(side, row, 1);
    if (held === undefined) slot.rows.push([row, 1, partners.length]);
    else [held[1], held[2]] = [held[1] + 1, partners.length];
    side.held.save(slot);
    if (partners.length === 0) {
      side.unmatched.value++;
      if (side.outer) output.emit(side.port, row, null, time, '+I');
    }
    const resultKind = side.outer || other.outer ? '+I' : kind;
    let remaining = partners.length;
    for (const [partner, , matches] of partners) {
      if (other.outer && matches === 1) output.emit(other.port, copyValue(partner), null, time, '-D');
      output.emit(side.port, --remaining > 0 ? copyValue(row) : row, partner, time, resultKind);
    }
  }

  private retract(side: Side, row: unknown, time: number, kind: RowKind): void {
    const { output } = this;
    const other = this.sides[1 - side.port]!;
    const partners = this.partners(side, row, -1);
    if (partners.length === 0 && side.outer) output.emit(side.port, row, null, time, '-D');
    let remaining = partners.length;
    for (const [partner, , matches] of partners) {
      const padded = other.outer && matches === 0;
      const own = --remaining > 0 ? copyValue(row) : row;
      output.emit(side.port, own, padded ? copyValue(partner) : partner, time, side.outer ? '-D' : kind);
      if (padded) output.emit(other.port, partner, null, time, '+I');
    }
  }

  /** The matching rows of the other side, once for each copy. On an outer side their match counts move by `change`. */
  private partners(side: Side, row: unknown, change: 1 | -1): Held[] {
    const other = this.sides[1 - side.port]!;
    const partners: Held[] = [];
    for (const slot of other.held.all()) {
      const before = partners.length;
      for (const held of slot.rows) {
        if (!this.output.matches(side.port, row, held[0])) continue;
        // A row that came after this one had expired was never joined with it.
        if (other.outer && held[2] + change < 0) continue;
        held[2] += change;
        partners.push(held);
        for (let copy = 1; copy < held[1]; copy++) partners.push(copyValue(held));
      }
      if (other.outer && partners.length > before) other.held.save(slot);
    }
    return partners;
  }
}
