/** GROUP BY without windows: a combiner ahead of the exchange, and behind it the step that keeps the totals. */
import type { Key } from '../../codec/key-codec.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { ValueState } from '../../sdk/state.ts';
import { addStep, type Stream } from '../../sdk/stream.ts';
import { CombiningTrial } from '../../steps/windows/combining-trial.ts';
import type { Slots } from '../aggregates/aggregate-function.ts';
import { Aggregation, ROWS } from '../aggregates/aggregation.ts';
import { refuseLag } from '../aggregates/calls.ts';
import { StoredTotals } from '../aggregates/stored-totals.ts';
import { compileKey, compileProjection } from '../expressions/index.ts';
import type { GroupAggregate } from '../relational.ts';
import type { Row } from '../types.ts';
import { rowsEqual } from '../values/order.ts';
import { keyedStep, signOf } from './keyed-step.ts';
import { BatchingStep } from './mini-batch.ts';

/** What some rows change in their group. It crosses the exchange among the rows that were not combined. */
interface Change {
  key: Key;
  columns: Row;
  partial: Slots;
}

interface Grouping {
  plan: GroupAggregate;
  aggregation: Aggregation;
  keyOf(row: Row): Key;
  columnsOf(row: Row): Row;
}

export function groupAggregate(input: Stream<Row>, plan: GroupAggregate): Stream<Row> {
  const { keys, aggregates, updating, environment } = plan;
  refuseLag(aggregates);
  const aggregation = new Aggregation(aggregates, updating, environment);
  const keyOf = compileKey(keys, environment);
  const grouping = { plan, aggregation, keyOf, columnsOf: compileProjection(keys, environment) };
  const combiner = { name: `${plan.name} (combiner)`, passesThrough: true };
  return keyedStep(
    aggregation.canCombine
      ? addStep([input], { ...combiner, create: (step) => new GroupCombiner(step, grouping) })
      : input,
    plan,
    (step) => new GroupOperator(step, grouping),
    (item: Row | Change) => (Array.isArray(item) ? keyOf(item) : item.key),
  );
}

abstract class ChangeGatherer extends BatchingStep<Change> implements Operator {
  protected readonly step: StepContext;
  protected readonly grouping: Grouping;

  constructor(step: StepContext, grouping: Grouping) {
    super();
    this.step = step;
    this.grouping = grouping;
  }

  abstract push(item: unknown, timestamp: number, kind: RowKind, port?: number, key?: Key): void;

  /** Tells whether the row has joined an earlier one. */
  protected gather(key: Key, row: Row, kind: RowKind): boolean {
    const { batch } = this;
    const { aggregation, columnsOf } = this.grouping;
    const earlier = batch.get(key);
    const change = earlier ?? batch.begin({ key, columns: columnsOf(row), partial: aggregation.createPartial() });
    aggregation.add(change.partial, row, signOf(kind));
    batch.grew(aggregation.grows ? 1 : 0);
    return earlier !== undefined;
  }
}

/** Keeps a hot key's work spread over the workers. */
class GroupCombiner extends ChangeGatherer {
  private readonly trial = new CombiningTrial(this.step, () => this.release());

  push(row: Row, timestamp: number, kind: RowKind): void {
    if (!this.trial.admits()) this.step.output.push(row, timestamp, kind);
    else if (this.gather(this.grouping.keyOf(row), row, kind)) this.trial.saved();
  }

  protected finish(change: Change): void {
    this.step.output.push(change, Number.NaN, '+I');
  }
}

class GroupOperator extends ChangeGatherer {
  private readonly state: ValueState<Slots>;
  private readonly totals: StoredTotals;

  constructor(step: StepContext, grouping: Grouping) {
    super(step, grouping);
    const { updating, ttlMs } = grouping.plan;
    this.state = step.keyed.value('totals', { ttl: ttlMs });
    this.totals = new StoredTotals(step.keyed, grouping.aggregation, { retracts: updating, ttlMs });
  }

  push(item: Row | Change, _timestamp: number, kind: RowKind, _port: number, key: Key): void {
    const { batch } = this;
    const { aggregation } = this.grouping;
    if (Array.isArray(item)) {
      this.gather(key, item, kind);
      if (!aggregation.canCombine) batch.release();
      return;
    }
    const weight = aggregation.weigh(item.partial);
    const earlier = batch.get(key);
    if (earlier === undefined) batch.begin(item);
    else aggregation.merge(earlier.partial, item.partial);
    batch.grew(weight);
  }

  protected finish({ key, columns, partial }: Change): void {
    const { keyed, output } = this.step;
    const { aggregation, plan } = this.grouping;
    keyed.scope.set(key);
    const stored = this.state.value();
    // What is taken back from a group that has expired is ignored.
    if (stored === undefined && (partial[ROWS] as number) <= 0) return;
    const before = stored && aggregation.appendResults(columns.slice(), stored);
    const total = stored ?? aggregation.createTotal();
    this.totals.merge(total, partial);
    if ((total[ROWS] as number) <= 0) {
      this.state.clear();
      output.push(before, Number.NaN, '-D');
      return;
    }
    const after = aggregation.appendResults(columns, total);
    this.state.update(total);
    // Under a TTL even an unchanged result goes out, which keeps it alive in later steps.
    if (before !== undefined && plan.ttlMs === undefined && rowsEqual(before, after)) return;
    if (before !== undefined) output.push(before, Number.NaN, '-U');
    output.push(after, Number.NaN, before === undefined ? '+I' : '+U');
  }
}
