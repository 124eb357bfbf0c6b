/** The relations that take the rows of a key together. */
import { isDeepStrictEqual } from 'node:util';
import type { AggregateCall, Expression } from '../expression.ts';
import { isDeterministic } from '../expressions/index.ts';
import { BIGINT } from '../expressions/type-families.ts';
import { SqlError } from '../sql-error.ts';
import { columnOf, columnsIn, substitute, timeOf } from './expression-tree.ts';
import { filter } from './filtering.ts';
import {
  type Column,
  type Grouping,
  type OverWindow,
  plainColumn,
  type Ranking,
  type Relation,
  relation,
  WINDOW_EDGES,
  type Windowing,
  withoutEventTime,
} from './relation.ts';
import { windowColumn, windowEndAmong, windows } from './row-wise.ts';

type PlainGrouping = Omit<Grouping, 'groupBy' | 'window'> & { keys: Expression[] };

export function operandsOf({ args, filter }: AggregateCall): Expression[] {
  return filter ? [...args, filter] : args;
}

export function withOperands(call: AggregateCall, change: (operand: Expression) => Expression): AggregateCall {
  return { ...call, args: call.args.map(change), filter: call.filter && change(call.filter) };
}

function resultColumns(aggregates: AggregateCall[]): Column[] {
  return aggregates.map(({ name, type }) => ({ name: name.toLowerCase(), type }));
}

/** Gives the keys and then the aggregates. Keys with both bounds of a window make it a window aggregation. */
export function aggregate(plain: PlainGrouping): Relation {
  const end = plain.input.updatedBy ? undefined : windowEndAmong(plain.keys, plain.input.columns);
  const grouping = makingWindows(plain) ?? {
    ...plain,
    groupBy: plain.keys,
    window: end === undefined ? undefined : { end },
  };
  const { at, input, groupBy: keys, aggregates, window } = grouping;
  const keyColumns = keys.map((key, i): Column => {
    if (typeof key === 'string') return windowColumn(key, (window as { of: Windowing }).of);
    const column = key.kind === 'column' ? input.columns[key.index]! : { name: `key${i + 1}`, type: key.type };
    return window && 'end' in window && 'window' in column && column.window ? column : plainColumn(column);
  });
  const onlyInserts = window !== undefined || (aggregates.length === 0 && !input.updatedBy);
  return relation(
    { ...grouping, kind: 'aggregate' },
    {
      columns: [...keyColumns, ...resultColumns(aggregates)],
      updatedBy: onlyInserts ? undefined : `the aggregation in line ${at.line}`,
      keys: [keys.flatMap((_, i) => (keyColumns[i]!.window?.edge === 'time' ? [] : [i]))],
      paired: true,
      finite: input.finite || keys.length === 0,
    },
  );
}

/** An aggregation straight over a window function makes the windows itself, and so stores each row only once. */
function makingWindows(grouping: PlainGrouping): Grouping | undefined {
  const { input, keys, aggregates } = grouping;
  if (
    input.kind === 'project' &&
    input.expressions.every(isDeterministic) &&
    input.columns.some(({ window }) => window)
  ) {
    const inline = (expression: Expression): Expression => substitute(expression, (i) => input.expressions[i]!);
    const inlined = aggregates.map((call) => withOperands(call, inline));
    return makingWindows({ ...grouping, input: input.input, keys: keys.map(inline), aggregates: inlined });
  }
  if (input.kind === 'filter' && input.input.kind === 'windows') {
    // As in Flink, the WHERE of an aggregation comes before its sessions are formed.
    const rows = input.input.input;
    if (columnsIn(input.conditions).some((index) => index >= rows.columns.length)) return undefined;
    return makingWindows({ ...grouping, input: windows({ ...input.input, input: filter(rows, input.conditions) }) });
  }
  if (input.kind !== 'windows') return undefined;
  const width = input.input.columns.length;
  const edges = keys.map((key) => (key.kind === 'column' && WINDOW_EDGES[key.index - width]) || key);
  const others = edges.filter((key) => typeof key !== 'string');
  if (!edges.includes('start') || !edges.includes('end')) return undefined;
  if (columnsIn([...others, ...aggregates.flatMap(operandsOf)]).some((index) => index >= width)) return undefined;
  if (input.of.shape.type === 'session' && !isSameSet(others, input.partition)) return undefined;
  return { ...grouping, input: input.input, groupBy: edges, window: { of: input.of, time: input.time } };
}

function isSameSet(a: Expression[], b: Expression[]): boolean {
  const isWithin = (some: Expression[], all: Expression[]): boolean =>
    some.every((one) => all.some((other) => isDeepStrictEqual(one, other)));
  return isWithin(a, b) && isWithin(b, a);
}

/** Gives each row with its aggregates. */
export function over(window: OverWindow): Relation {
  const { input, aggregates, time, at } = window;
  if (input.updatedBy) {
    throw new SqlError(`OVER takes only inserts, and its input is updated by ${input.updatedBy}: use GROUP BY`, at);
  }
  const columns = [...input.columns.map(heldUntil(time, input.columns)), ...resultColumns(aggregates)];
  return relation({ ...window, kind: 'over' }, { ...input, columns });
}

/** Rows that wait for the watermark to reach one time may be late by any other. */
export function heldUntil(time: Expression, columns: Column[]): (column: Column, index: number) => Column {
  const waits = timeOf(time, columns) === 'event';
  return (column, index) => (!waits || index === columnOf(time) ? column : withoutEventTime(column));
}

/** Gives each row with its ROW_NUMBER. What kind of step that takes is known once a filter has limited the number. */
export function rank(ranking: Ranking): Relation {
  const { at, input, partition, order, from, to } = ranking;
  const [first] = order;
  const time = order.length === 1 && !input.updatedBy ? timeOf(first!.expression, input.columns) : undefined;
  const windowEnd = input.updatedBy ? undefined : windowEndAmong(partition, input.columns);
  const isDeduplication = time !== undefined && from === 1 && to === 1;
  const method =
    to === undefined ? 'numbering' : windowEnd !== undefined ? 'window' : isDeduplication ? 'deduplicate' : 'top';
  if (
    method === 'top' &&
    order.slice(0, -1).some(({ expression }) => timeOf(expression, input.columns) === 'processing')
  ) {
    throw new SqlError('processing time is the order of arrival, which has no ties: put it last in ORDER BY', at);
  }
  const updates =
    method === 'top' ? order.length > 0 || !!input.updatedBy : method === 'deduplicate' && first!.descending;
  const own = input.columns.map((column, i) => {
    if (method === 'window') return column.window ? column : withoutEventTime(column);
    return method === 'top' || !first
      ? withoutEventTime(column)
      : heldUntil(first.expression, input.columns)(column, i);
  });
  const key = [...partition.map(columnOf), ...(from === to ? [] : [own.length])];
  return relation(
    { ...ranking, kind: 'rank', method, windowEnd },
    {
      columns: [...own, { name: 'row_number', type: BIGINT }],
      updatedBy: updates ? `the ${method === 'top' ? 'Top-N' : 'deduplication'} in line ${at.line}` : input.updatedBy,
      keys: key.every((column) => column !== undefined) ? [key] : [],
      paired: method === 'deduplicate',
      finite: input.finite || (to !== undefined && method !== 'window' && partition.length === 0),
    },
  );
}
