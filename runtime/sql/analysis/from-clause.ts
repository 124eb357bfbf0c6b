import type { Expression } from '../expression.ts';
import { quoteName } from '../expressions/type-families.ts';
import { allColumns, columnAt } from '../planner/expression-tree.ts';
import { filter } from '../planner/filtering.ts';
import { join } from '../planner/joining.ts';
import type { Relation } from '../planner/relation.ts';
import { namesOf, project, unnest, values, windows } from '../planner/row-wise.ts';
import { locating, SqlError } from '../sql-error.ts';
import type { Alias, From, JoinClause, Name } from '../syntax/ast.ts';
import { Binder } from './binder.ts';
import { binderOf, type Context, lookUp } from './context.ts';
import { analyseQuery } from './queries.ts';
import { type Binding, moved, type Named, named, Scope } from './scope.ts';
import { checkDistinct, Table } from './tables.ts';
import { windowingOf } from './windowing.ts';

/** The STATE_TTL hint's time for a table or alias, where 0 is none. */
export type TtlHint = (from: From) => number | undefined;

/** Without a FROM there is one row, of no columns. */
export function analyseFrom(from: From | undefined, context: Context, ttlOf: TtlHint): Named {
  if (from === undefined) return named(values([], [[]]));
  return locating(from.at, () => {
    if (from.kind === 'join') return analyseJoin(from, context, ttlOf);
    if (from.kind === 'unnest') return analyseUnnest(analyseFrom(undefined, context, ttlOf), from, false, context);
    if (from.kind === 'table' && from.asOf) {
      throw new SqlError('FOR SYSTEM_TIME AS OF belongs on the right side of a JOIN', from.asOf.at);
    }
    return analyseOperand(from, context, ttlOf);
  });
}

export function aliasNames(alias: Alias | undefined, count: number): string[] | undefined {
  if (alias?.columns === undefined) return undefined;
  checkDistinct(alias.columns);
  if (alias.columns.length === count) return alias.columns.map(({ text }) => text);
  throw new SqlError(`${quoteName(alias.name.text)} has ${count} columns: give it as many names`, alias.name.at);
}

function analyseOperand(from: From & { kind: 'table' | 'query' | 'windows' }, context: Context, ttlOf: TtlHint): Named {
  const aliased = (rows: Relation, name?: Name): Named =>
    named(rows, (from.alias?.name ?? name)?.text, aliasNames(from.alias, rows.columns.length));
  if (from.kind === 'query') return aliased(analyseQuery(from.query, context));
  if (from.kind === 'windows') {
    const input = analyseFrom(from.input, context, ttlOf);
    const binder = binderOf(context, input);
    const partition = from.partition.map((term) => binder.bind(term));
    if (partition.length > 0 && from.name !== 'SESSION')
      throw new SqlError('only SESSION takes PARTITION BY: remove it');
    const taken = input.bindings.find(({ name }) => /^window_(start|end|time)$/.test(name));
    if (taken)
      throw new SqlError(`${from.name} adds the column ${taken.name}, which its input has: rename that with AS`);
    const windowing = windowingOf(from.name, [from.time, ...from.args], input.rows, binder);
    return aliased(windows({ at: from.at, input: input.rows, partition, ...windowing }));
  }
  const found = lookUp(context, from.name);
  if (found instanceof Table) {
    context.onRead(found, from.name);
    const { repeatsChanges } = context.settings;
    return aliased(found.read(from.hints, { asOf: from.asOf !== undefined, repeatsChanges }), from.name);
  }
  const hint = from.hints.find(({ name }) => name.text === 'OPTIONS');
  if (hint) throw new SqlError('a view has no options: put the hint on the table inside it', hint.name.at);
  return aliased(found, from.name);
}

function analyseUnnest(left: Named, from: From & { kind: 'unnest' }, outer: boolean, context: Context): Named {
  const collection = binderOf(context, left).bind(from.collection);
  const rows = locating(from.at, () => unnest({ input: left.rows, collection, ordinality: from.ordinality, outer }));
  const width = left.rows.columns.length;
  const names = aliasNames(from.alias, rows.columns.length - width) ?? namesOf(rows).slice(width);
  const table = from.alias?.name.text;
  // A lone column is also known by the alias itself.
  if (names.length === 1 && table !== undefined && !from.alias!.columns) names[0] = table;
  return { rows, bindings: [...left.bindings, ...names.map((name, i) => ({ table, name, index: width + i }))] };
}

function joinUnnest(left: Named, clause: JoinClause, from: From & { kind: 'unnest' }, context: Context): Named {
  const { type, on, using } = clause;
  const isAlways = on?.kind === 'literal' && on.text === 'TRUE';
  if (using || (type !== 'inner' && !(type === 'left' && isAlways))) {
    throw new SqlError('write CROSS JOIN UNNEST(...), or LEFT JOIN UNNEST(...) ON TRUE');
  }
  const joined = analyseUnnest(left, from, type === 'left', context);
  return on ? { ...joined, rows: filter(joined.rows, [binderOf(context, joined).condition(on)]) } : joined;
}

function analyseJoin(clause: JoinClause, context: Context, ttlOf: TtlHint): Named {
  const { at, type, on, right: operand } = clause;
  const left = analyseFrom(clause.left, context, ttlOf);
  if (operand.kind === 'unnest') return joinUnnest(left, clause, operand, context);
  const asOf = operand.kind === 'table' && operand.asOf ? binderOf(context, left).bind(operand.asOf) : undefined;
  const right =
    operand.kind === 'table'
      ? locating(operand.at, () => analyseOperand(operand, context, ttlOf))
      : analyseFrom(operand, context, ttlOf);
  const twice = right.bindings.find(({ table }) => table && left.bindings.some((other) => other.table === table));
  if (twice)
    throw new SqlError(`${quoteName(twice.table!)} is in FROM twice: give one another name with AS`, operand.at);

  const columns = [...left.rows.columns, ...right.rows.columns];
  const sides = [left.bindings, moved(right.bindings, left.rows.columns.length)];
  const binder = new Binder(context.environment, new Scope(columns, sides.flat()));
  const shared = sharedNames(clause, sides).map(({ text, at }) => ({
    name: text,
    pair: sides.map((side) => locating(at, () => new Scope(columns, side).resolve([text]).column)),
  }));
  const conditions = on ? [binder.condition(on)] : shared.map(({ pair }) => binder.call('=', pair));
  const ttls = [ttlOf(clause.left), ttlOf(operand)];
  const rows = join({ at, type, left: left.rows, right: right.rows, conditions, asOf, ttls });
  if (shared.length === 0) return { rows, bindings: sides.flat() };

  const merged = shared.map(({ pair }): Expression => {
    const both = pair.map((column) => columnAt(rows.columns, (column as { index: number }).index));
    return type === 'full' ? binder.call('COALESCE', both) : both[type === 'right' ? 1 : 0]!;
  });
  const names = shared.map(({ name }) => name);
  return {
    rows: project(rows, [...allColumns(rows.columns), ...merged], [...namesOf(rows), ...names]),
    bindings: [
      ...names.map((name, i) => ({ name, index: columns.length + i })),
      ...sides.flat().map((binding) => (names.includes(binding.name) ? { ...binding, needsTable: true } : binding)),
    ],
  };
}

function sharedNames({ using = [], at }: JoinClause, [left, right]: Binding[][]): Name[] {
  if (using !== 'natural') return using;
  const shared = left!.filter(({ name, needsTable }) => !needsTable && right!.some((other) => other.name === name));
  return shared.map(({ name }) => ({ text: name, at }));
}
