import { keepsValues } from '../aggregates/calls.ts';
import type { AggregateCall, Expression } from '../expression.ts';
import { cast, intervalLiteral, resolveCall } from '../expressions/index.ts';
import { TIMESTAMP, TIMESTAMP_LTZ } from '../expressions/type-families.ts';
import { timeOf } from '../planner/expression-tree.ts';
import { operandsOf, withOperands } from '../planner/grouping.ts';
import { type RelationOf, WINDOW_EDGES, type WindowEdge, type Windowing } from '../planner/relation.ts';
import { deduplicate, groupAggregate, overAggregate, windowAggregate } from '../steps/index.ts';
import { bounded, duration, keyedBound, OF_A_TABLE, passingOf } from './bounds.ts';
import { type Design, indexesOf, Layout, type Planning, passedColumns, stepPlan } from './design.ts';

/** Rows that already have a window are timed at its last instant, and so meet in a window of just that instant. */
const INSTANT: Windowing = { shape: { type: 'tumble', sizeMs: 1, offsetMs: 0 }, time: 'event', local: false };

export function describeWindows({ shape, time }: Windowing): string {
  const { type, offsetMs, ...lengths } = shape;
  const all = Object.entries(offsetMs === 0 ? lengths : { ...lengths, offsetMs });
  const parts = all.map(([name, length]) => `${name.replace('Ms', '')} ${duration(length)}`);
  return `${type.toUpperCase()} windows (${parts.join(', ')}) by ${time} time`;
}

/** A window's three columns, in a row that has its start at `index` and its end behind that. */
function edgeAt(edge: WindowEdge, index: number, { local }: Windowing, { environment }: Planning): Expression {
  const bound: Expression = { kind: 'column', index: edge === 'start' ? index : index + 1, type: TIMESTAMP };
  if (edge !== 'time') return bound;
  return resolveCall(
    '-',
    [local ? cast(bound, TIMESTAMP_LTZ) : bound, intervalLiteral('0.001', 'SECOND')],
    environment,
  );
}

/** The calls as the step computes them, in the order of their meanings, and where each of the given ones is among them. */
function arranged(
  calls: AggregateCall[],
  layout: Layout,
  { meanings }: Planning,
): { calls: AggregateCall[]; meanings: string[]; places: number[] } {
  const found = calls.map((call) => withOperands(call, layout.find));
  const given = found.map((call) => meanings.ofAggregate(call, layout.meanings));
  const sorted = [...new Set(given)].sort();
  return {
    calls: sorted.map((meaning) => found[given.indexOf(meaning)]!),
    meanings: sorted,
    places: given.map((meaning) => sorted.indexOf(meaning)),
  };
}

/** It keeps aggregates that nobody reads too, so that a reader who starts to use one finds it complete. */
export function aggregateDesign(rows: RelationOf<'aggregate'>, planning: Planning): Design {
  const { input, window, aggregates } = rows;
  const keys = rows.groupBy.filter((key) => typeof key !== 'string');
  const layout = new Layout(input, [...keys, ...aggregates.flatMap(operandsOf)], planning);
  const stored = indexesOf(layout.keys(keys));
  const { calls, meanings, places } = arranged(aggregates, layout, planning);
  const of = window && ('of' in window ? window.of : INSTANT);
  const keyColumn = (key: Expression | WindowEdge): Expression => {
    if (typeof key === 'string') return edgeAt(key, stored.length + calls.length, of!, planning);
    const found = layout.find(key);
    return found.kind === 'column' ? { ...found, index: stored.indexOf(found.index) } : found;
  };
  const results = aggregates.map(
    ({ type }, i): Expression => ({ kind: 'column', index: stored.length + places[i]!, type }),
  );
  const computed = aggregates.map((call) => layout.describeAggregate(call)).join(', ') || 'distinct rows';
  const summary = keys.length > 0 ? `${computed} by ${layout.list(keys)}` : computed;
  const width = stored.length + calls.length + (window ? 2 : 0);
  const common = { inputs: [layout], width, columns: [...rows.groupBy.map(keyColumn), ...results] };

  if (window && of) {
    if ('of' in window) layout.timedBy(window.time);
    else layout.timedByWindow(window.end);
    const { shape, time, local } = of;
    return {
      ...common,
      kind: 'window',
      meaning: [stored, meanings, of, local && planning.environment.timeZone],
      summary: 'of' in window ? `${summary} in ${describeWindows(of)}` : summary,
      bound: bounded(`it keeps only the open windows, and ${passingOf(time)} closes them`),
      build: ([stream], uid) =>
        windowAggregate(stream!, {
          ...stepPlan(layout, keys, uid, planning),
          window: shape,
          time,
          local,
          aggregates: calls,
        }),
    };
  }
  const ttlMs = (rows.ttlMs ?? planning.settings.ttlMs) || undefined;
  const collects = calls.some(keepsValues);
  const isSingle = keys.length === 0 && !collects && !input.updatedBy;
  return {
    ...common,
    kind: calls.length === 0 ? 'distinct' : 'aggregate',
    meaning: [stored, meanings],
    summary,
    bound: keyedBound({
      holds: (collects ? 'the values that it has seen' : 'an entry') + layout.forEach(keys),
      limit: input.finite ? OF_A_TABLE : isSingle && 'that has a fixed size',
      ttlMs,
      afterExpiry: 'a group that gets another row starts again from nothing',
      instead: 'group by window_start and window_end of TUMBLE, HOP, CUMULATE or SESSION',
    }),
    build([stream], uid) {
      const plan = { ...stepPlan(layout, keys, uid, planning), ttlMs };
      if (rows.updatedBy) return groupAggregate(stream!, { ...plan, aggregates: calls });
      return deduplicate(stream!, { ...plan, keep: 'first', time: 'processing' });
    },
  };
}

export function overDesign(rows: RelationOf<'over'>, needed: ReadonlySet<number>, planning: Planning): Design {
  const { input, partition, frame, aggregates } = rows;
  const read = [...passedColumns(input, needed), ...partition, ...aggregates.flatMap(operandsOf)];
  const layout = new Layout(input, read, planning).timedBy(rows.time);
  const { calls, meanings, places } = arranged(aggregates, layout, planning);
  const time = timeOf(rows.time, input.columns)!;
  const { unit, preceding } = frame;
  const reach = preceding === undefined ? 'all rows' : unit === 'rows' ? `${preceding + 1} rows` : duration(preceding);
  const each = layout.forEach(partition);
  const computed = aggregates.map((call) => layout.describeAggregate(call)).join(', ');
  const collects = preceding === undefined && calls.some(keepsValues);
  const bound = keyedBound({
    holds: `${preceding === undefined ? 'a running total' : reach}${each}`,
    limit: input.finite ? OF_A_TABLE : partition.length === 0 && !collects && 'that has a fixed size',
    ttlMs: planning.settings.ttlMs,
    afterExpiry: 'a key that gets another row starts again from nothing',
    instead: "give the window a frame of time, such as RANGE BETWEEN INTERVAL '1' HOUR PRECEDING AND CURRENT ROW",
  });
  const width = layout.values.length;
  return {
    kind: 'over',
    inputs: [layout],
    meaning: [indexesOf(layout.keys(partition)), meanings, time, frame],
    columns: [
      ...layout.passed(),
      ...aggregates.map(({ type }, i): Expression => ({ kind: 'column', index: width + places[i]!, type })),
    ],
    width: width + calls.length,
    summary: `${computed ? `${computed} over ${reach}${each}, ` : ''}in order of ${layout.describe(rows.time)}`,
    bound:
      unit === 'range' && preceding !== undefined
        ? bounded(`it keeps the rows of ${reach}, until ${passingOf(time)} frees them`)
        : bound,
    build: ([stream], uid) =>
      overAggregate(stream!, { ...stepPlan(layout, partition, uid, planning), time, frame, aggregates: calls }),
  };
}

export function edgesAt(index: number, of: Windowing, planning: Planning): Expression[] {
  return WINDOW_EDGES.map((edge) => edgeAt(edge, index, of, planning));
}
