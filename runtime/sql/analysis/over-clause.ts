/** The calls with OVER. Each window is a step that adds its results to the row. */
import { isDeepStrictEqual } from 'node:util';
import type { Expression, SortKey } from '../expression.ts';
import { BIGINT } from '../expressions/type-families.ts';
import { columnAt, timeOf } from '../planner/expression-tree.ts';
import { over, rank } from '../planner/grouping.ts';
import type { OverWindow } from '../planner/relation.ts';
import { SqlError } from '../sql-error.ts';
import type { Call, Select, Term, OverWindow as WrittenWindow } from '../syntax/ast.ts';
import { partsOf } from '../syntax/terms.ts';
import type { Binder } from './binder.ts';
import type { Stage } from './group-by.ts';
import { requireTime } from './windowing.ts';

interface Window {
  numbers: boolean;
  partition: Expression[];
  order: SortKey[];
  frame: OverWindow['frame'];
}

export function analyseOver(select: Select, terms: Term[], input: Stage): Stage {
  const { binder } = input;
  const calls = terms
    .flatMap((term) => [...partsOf(term)])
    .filter((term) => term.kind === 'call' && term.over) as Call[];
  const groups: { window: Window; calls: Call[] }[] = [];
  for (const call of calls) {
    const window = windowOf(call, writtenWindow(call, select), binder);
    const [first] = window.order;
    if (isRank(call) && (first!.descending || !timeOf(first!.expression, input.rows.columns))) {
      throw new SqlError(
        `${call.name} goes only by an ascending time attribute: for a Top-N, write ROW_NUMBER()`,
        call.at,
      );
    }
    const same = groups.find((group) => isDeepStrictEqual(group.window, window));
    if (same) same.calls.push(call);
    else groups.push({ window, calls: [call] });
  }
  // A filter can limit only the numbering that comes last.
  groups.sort((a, b) => Number(a.window.numbers) - Number(b.window.numbers));

  let { rows } = input;
  const results = new Map<Term, Expression>();
  for (const { window, calls } of groups) {
    const { numbers, partition, order, frame } = window;
    const { at } = calls[0]!;
    const width = rows.columns.length;
    if (numbers) {
      rows = rank({ at, input: rows, partition, order, from: 1 });
    } else {
      const time = ascendingTime(order, { rows, binder }, at);
      const aggregates = calls.map((call) =>
        isRank(call) ? { name: call.name, args: [time], distinct: false, type: BIGINT } : binder.aggregate(call),
      );
      rows = over({ at, input: rows, partition, time, frame, aggregates });
    }
    for (const [i, call] of calls.entries()) results.set(call, columnAt(rows.columns, width + (numbers ? 0 : i)));
  }
  return { rows, binder: binder.intercepting((term) => results.get(term)) };
}

function isRank({ name }: Call): boolean {
  return name === 'RANK' || name === 'DENSE_RANK';
}

function ascendingTime(order: SortKey[], { rows }: Stage, at: Call['at']): Expression {
  const [first] = order;
  if (order.length !== 1 || first!.descending) {
    throw new SqlError(
      'an aggregate takes rows as time passes: write OVER (... ORDER BY time), with one column, ascending',
      at,
    );
  }
  requireTime(first!.expression, rows, 'the ORDER BY of OVER', at);
  return first!.expression;
}

function writtenWindow({ over }: Call, select: Select): WrittenWindow {
  const window = 'order' in over! ? over : select.windows.get(over!.text);
  if (window) return window;
  throw new SqlError('there is no such window: declare it with WINDOW name AS (...)', over!.at);
}

function windowOf(call: Call, written: WrittenWindow, binder: Binder): Window {
  const { name, args, at } = call;
  const numbers = name === 'ROW_NUMBER';
  if (!numbers && !isRank(call) && !binder.isAggregate(call)) {
    throw new SqlError(`${name} cannot be used with OVER: write ROW_NUMBER() or an aggregate`, at);
  }
  if ((numbers || isRank(call)) && (args.length > 0 || written.order.length === 0 || written.frame)) {
    throw new SqlError(`write ${name}() OVER (PARTITION BY ... ORDER BY ...), with no argument and no frame`, at);
  }
  // LAG and the ranks count rows, so rows with the same time are not taken together.
  const { unit = name === 'LAG' || isRank(call) ? 'rows' : 'range', preceding } = written.frame ?? {};
  return {
    numbers,
    partition: written.partition.map((term) => binder.bind(term)),
    order: binder.sortKeys(written.order),
    frame: { unit, preceding: preceding && reach(unit, preceding, binder) },
  };
}

function reach(unit: 'rows' | 'range', term: Term, binder: Binder): number {
  const count = term.kind === 'literal' && term.type === 'number' ? Number(term.text) : undefined;
  const value = unit === 'rows' || count === 0 ? count : binder.milliseconds(term);
  if (Number.isSafeInteger(value) && value! >= 0) return value!;
  throw new SqlError(
    unit === 'rows' ? 'write a number of rows here' : 'write an interval that is not negative',
    term.at,
  );
}
