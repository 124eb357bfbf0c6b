import type { Key } from '../../codec/key-codec.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { Stream } from '../../sdk/stream.ts';
import { type SortedEntries, SortedIndex } from '../../state/sorted-index.ts';
import type { Sign } from '../aggregates/aggregate-function.ts';
import type { TopN } from '../relational.ts';
import type { Row } from '../types.ts';
import { rowsEqual } from '../values/order.ts';
import { keyedStep, signOf } from './keyed-step.ts';
import { BatchingStep } from './mini-batch.ts';
import { type Ranked, Ranking } from './ranking.ts';
import { windowTopN } from './window-top-n.ts';

/** Whole rows wait in a batch, and each may cause several to go out. */
const ROW_WEIGHT = 8;

interface Arrivals {
  key: Key;
  /** In place of its serial, each has its sign. */
  rows: Ranked[];
}

export function topN(input: Stream<Row>, plan: TopN): Stream<Row> {
  const ranking = new Ranking(plan);
  if (plan.windowEnd !== undefined) return windowTopN(input, plan, ranking);
  return keyedStep(input, plan, (step) => new TopNOperator(step, plan, ranking));
}

/** Over an append stream it keeps only the leaders. Otherwise any row may become one, so it keeps them all. */
class TopNOperator extends BatchingStep<Arrivals> implements Operator {
  private readonly step: StepContext;
  private readonly plan: TopN;
  private readonly ranking: Ranking;
  private readonly index: SortedIndex<Ranked, Ranked>;
  /** Of the serials, which decide ties. */
  private readonly direction: 1 | -1;
  /** The least timestamp in the batch, which no watermark may overtake. */
  private deadline = Number.POSITIVE_INFINITY;

  constructor(step: StepContext, plan: TopN, ranking: Ranking) {
    super();
    this.step = step;
    this.plan = plan;
    this.ranking = ranking;
    this.direction = plan.newestFirst ? -1 : 1;
    this.index = new SortedIndex(step.keyed, 'ranked rows', {
      keyWidth: ranking.keyWidth,
      compare: (a, b) => ranking.compare(a, b),
      leafEntries: 16,
      ttlMs: plan.ttlMs,
    });
  }

  push(row: Row, timestamp: number, kind: RowKind, _port: number, key: Key): void {
    const { batch } = this;
    const ranked = this.ranking.sortValuesOf(row);
    ranked.push(signOf(kind), timestamp, row);
    (batch.get(key) ?? batch.begin({ key, rows: [] })).rows.push(ranked);
    if (timestamp < this.deadline) this.deadline = timestamp;
    batch.grew(ROW_WEIGHT);
  }

  watermark(time: number): void {
    if (time >= this.deadline) this.release();
  }

  protected finish({ key, rows }: Arrivals): void {
    const { step, plan, ranking } = this;
    this.deadline = Number.POSITIVE_INFINITY;
    step.keyed.scope.set(key);
    const entries = this.index.open();
    const before = this.leaders(entries);
    if (plan.updating) for (const ranked of rows) this.change(entries, ranked);
    else if (!this.admit(entries, rows, before.length)) return;
    const after = this.leaders(entries);
    entries.save();
    ranking.emitChanges(step.output, before, after);
  }

  private leaders(entries: SortedEntries<Ranked, Ranked>): Ranked[] {
    const leaders: Ranked[] = [];
    entries.ascend(undefined, (ranked) => leaders.push(ranked) >= this.plan.to);
    return leaders;
  }

  /** Tells whether any of the rows has become a leader. */
  private admit(entries: SortedEntries<Ranked, Ranked>, rows: Ranked[], leaders: number): boolean {
    let room = this.plan.to - leaders;
    let isChanged = false;
    for (const ranked of rows) {
      const last = room-- > 0 ? undefined : entries.last();
      if (last !== undefined && (this.ranking.compareValues(ranked, last) || this.direction) > 0) continue;
      this.change(entries, ranked);
      if (last !== undefined) entries.remove(last);
      isChanged = true;
    }
    return isChanged;
  }

  /** Of equal rows, the one that ranks highest is the one taken back. A row that has expired is not found. */
  private change(entries: SortedEntries<Ranked, Ranked>, ranked: Ranked): void {
    const { ranking } = this;
    const serial = ranking.keyWidth - 1;
    if ((ranked[serial] as Sign) > 0) {
      ranked[serial] = this.direction * entries.nextSerial() + 0;
      entries.put(ranked);
      return;
    }
    const isTie = (other: Ranked): boolean => ranking.compareValues(other, ranked) === 0;
    ranked[serial] = Number.NEGATIVE_INFINITY;
    const found = entries.ascend(
      ranked,
      (other) => !isTie(other) || rowsEqual(ranking.rowOf(other), ranking.rowOf(ranked)),
    );
    if (found !== undefined && isTie(found)) entries.remove(found);
  }
}
