import type { Output } from '../../dataflow/operator.ts';
import type { SortKey } from '../expression.ts';
import { compileComparator, compileProjection } from '../expressions/index.ts';
import type { TopN } from '../relational.ts';
import type { Row } from '../types.ts';
import { rowsEqual } from '../values/order.ts';

/** The values that a row is ordered by, then a number that grows with arrival, its timestamp, and the row. */
export type Ranked = unknown[];

/** The order of a Top-N, and how changes among its leaders go out. */
export class Ranking {
  /** Of a `Ranked`: the members up to its serial. */
  readonly keyWidth: number;
  readonly sortValuesOf: (row: Row) => Row;
  /** Leaves ties undecided. */
  readonly compareValues: (a: Row, b: Row) => number;
  private readonly plan: TopN;

  constructor(plan: TopN) {
    const { order, environment } = plan;
    const onSortValues = (key: SortKey, index: number): SortKey => ({
      ...key,
      expression: { kind: 'column', index, type: key.expression.type },
    });
    this.plan = plan;
    this.keyWidth = order.length + 1;
    this.sortValuesOf = compileProjection(
      order.map(({ expression }) => expression),
      environment,
    );
    this.compareValues = compileComparator(order.map(onSortValues), environment);
  }

  compare(a: Ranked, b: Ranked): number {
    const serial = this.keyWidth - 1;
    return this.compareValues(a, b) || (a[serial] as number) - (b[serial] as number);
  }

  rowOf(ranked: Ranked): Row {
    return ranked[this.keyWidth + 1] as Row;
  }

  /** Both hold the leaders from rank 1 on. A row that is in both is the same object. */
  emitChanges(output: Output, before: readonly Ranked[], after: readonly Ranked[]): void {
    const { from, to, withRank } = this.plan;
    const emit = (ranked: Ranked, at: number, kind: '+I' | '-U' | '+U' | '-D'): void =>
      output.push(this.shown(this.rowOf(ranked), at), ranked[this.keyWidth] as number, kind);
    if (!withRank && from !== to) {
      const had = new Set(before.slice(from - 1));
      const entering = after.slice(from - 1).filter((ranked) => !had.delete(ranked));
      for (const ranked of had) emit(ranked, 0, '-D');
      for (const ranked of entering) emit(ranked, 0, '+I');
      return;
    }
    for (let at = from - 1; at < before.length || at < after.length; at++) {
      const old = before[at];
      const now = after[at];
      if (old === now || (old && now && rowsEqual(this.rowOf(old), this.rowOf(now)))) continue;
      if (old) emit(old, at, now ? '-U' : '-D');
      if (now) emit(now, at, old ? '+U' : '+I');
    }
  }

  /** The row as it goes out, given its place among the leaders, counted from 0. */
  shown(row: Row, at: number): Row {
    if (!this.plan.withRank) return row;
    const ranked = new Array<unknown>(row.length + 1);
    for (let i = 0; i < row.length; i++) ranked[i] = row[i];
    ranked[row.length] = at + 1;
    return ranked;
  }
}
