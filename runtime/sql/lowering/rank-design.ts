import type { Expression } from '../expression.ts';
import { literal } from '../expressions/literals.ts';
import { BIGINT } from '../expressions/type-families.ts';
import { columnAt, timeOf } from '../planner/expression-tree.ts';
import type { RelationOf } from '../planner/relation.ts';
import { SqlError } from '../sql-error.ts';
import { deduplicate, resolveAggregate, topN } from '../steps/index.ts';
import { overDesign } from './aggregate-designs.ts';
import { BY_WATERMARK, bounded, keyedBound, OF_A_TABLE } from './bounds.ts';
import { type Design, indexesOf, Layout, type Planning, passedColumns, stepPlan } from './design.ts';

type Rank = RelationOf<'rank'>;

const BY_WINDOW = 'add window_start and window_end of TUMBLE or HOP to PARTITION BY';

export function rankDesign(rows: Rank, needed: ReadonlySet<number>, planning: Planning): Design {
  if (rows.method === 'numbering') return numberingDesign(rows, needed, planning);
  return (rows.method === 'deduplicate' ? deduplicationDesign : topDesign)(rows, needed, planning);
}

/** Without a limit, rows can be numbered only as time passes, which is to count them. */
function numberingDesign(rows: Rank, needed: ReadonlySet<number>, planning: Planning): Design {
  const { input, order } = rows;
  const { expression: time, descending } = order[0]!;
  if (order.length > 1 || descending || input.updatedBy || !timeOf(time, input.columns)) {
    throw new SqlError(
      'any row could change every ROW_NUMBER, so it needs a limit: select from this query WHERE its column <= N',
    );
  }
  const aggregates = [resolveAggregate('COUNT', [], {}, planning.environment)!];
  return overDesign({ ...rows, kind: 'over', time, frame: { unit: 'rows' }, aggregates }, needed, planning);
}

function limitOf({ input, partition }: Rank): string | false {
  return input.finite ? OF_A_TABLE : partition.length === 0 && !input.updatedBy && 'no more';
}

function deduplicationDesign(rows: Rank, needed: ReadonlySet<number>, planning: Planning): Design {
  const { input, partition } = rows;
  const { expression, descending } = rows.order[0]!;
  const layout = new Layout(input, [...passedColumns(input, needed), ...partition], planning).timedBy(expression);
  const time = timeOf(expression, input.columns)!;
  const keep = descending ? 'last' : 'first';
  return {
    kind: 'deduplicate',
    inputs: [layout],
    meaning: [indexesOf(layout.keys(partition)), keep, time],
    columns: [...layout.passed(), literal(1, BIGINT)],
    width: layout.values.length,
    summary: `the ${keep} row by ${layout.describe(expression)}${layout.forEach(partition)}`,
    bound: keyedBound({
      holds: `${descending ? 'a row' : 'a mark'}${layout.forEach(partition)}`,
      limit: limitOf(rows),
      ttlMs: planning.settings.ttlMs,
      afterExpiry: 'a duplicate passes as a new row',
      instead: BY_WINDOW,
    }),
    build: ([stream], uid) => deduplicate(stream!, { ...stepPlan(layout, partition, uid, planning), keep, time }),
  };
}

function topDesign(rows: Rank, needed: ReadonlySet<number>, planning: Planning): Design {
  const { input, partition, from } = rows;
  const to = rows.to!;
  const isClock = (expression: Expression): boolean => timeOf(expression, input.columns) === 'processing';
  const arrival = rows.method === 'top' ? rows.order.find(({ expression }) => isClock(expression)) : undefined;
  const byValues = rows.order.filter((key) => key !== arrival);
  const newestFirst = arrival?.descending ?? false;
  const passed = passedColumns(input, needed);
  if (arrival && input.updatedBy && passed.some(isClock)) {
    throw new SqlError('a row that is taken back has another processing time: leave that column out of the result');
  }
  const layout = new Layout(
    input,
    [...passed, ...partition, ...byValues.map(({ expression }) => expression)],
    planning,
  );
  const order = byValues.map((key) => ({ ...key, expression: layout.find(key.expression) }));
  const withRank = from < to && needed.has(input.columns.length);
  const end = rows.method === 'window' ? rows.windowEnd : undefined;
  const windowEnd = end === undefined ? undefined : layout.keys([columnAt(input.columns, end)])[0]!.index;
  const local = end === undefined ? undefined : layout.timedByWindow(end).clock!.windowEnd!.local;
  const sorting = rows.order.map((key) => layout.describe(key.expression) + (key.descending ? ' DESC' : '')).join(', ');
  const number: Expression = withRank
    ? { kind: 'column', index: layout.values.length, type: BIGINT }
    : literal(from, BIGINT);
  const ordering = order.map((key) => [
    planning.meanings.of(key.expression, layout.meanings),
    key.descending,
    key.nullsFirst,
  ]);
  const bound = keyedBound({
    holds: `${input.updatedBy ? 'all rows, since any may rise,' : to === 1 ? 'a row' : `${to} rows`}${layout.forEach(partition)}`,
    limit: limitOf(rows),
    ttlMs: planning.settings.ttlMs,
    afterExpiry: 'a row is no longer ranked, and is not retracted either',
    instead: BY_WINDOW,
  });
  return {
    kind: 'top',
    inputs: [layout],
    meaning: [
      indexesOf(layout.keys(partition)),
      ordering,
      from,
      to,
      withRank,
      ...(newestFirst ? ['newest first'] : []),
    ],
    columns: [...layout.passed(), number],
    width: layout.values.length + (withRank ? 1 : 0),
    summary: `rows ${from} to ${to} by ${sorting || 'arrival'}${layout.forEach(partition)}`,
    bound:
      end === undefined ? bound : bounded(`it keeps the leaders of the open windows, and ${BY_WATERMARK} closes them`),
    build: ([stream], uid) =>
      topN(stream!, {
        ...stepPlan(layout, partition, uid, planning),
        order,
        newestFirst,
        from,
        to,
        withRank,
        windowEnd,
        local,
      }),
  };
}
