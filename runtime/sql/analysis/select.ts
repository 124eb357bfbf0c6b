import type { Expression, SortKey } from '../expression.ts';
import { quoteName } from '../expressions/type-families.ts';
import { allColumns } from '../planner/expression-tree.ts';
import { filter } from '../planner/filtering.ts';
import { aggregate } from '../planner/grouping.ts';
import type { Relation } from '../planner/relation.ts';
import { namesOf, project } from '../planner/row-wise.ts';
import { locating, type Position, SqlError } from '../sql-error.ts';
import type { From, OrderItem, Select, Term } from '../syntax/ast.ts';
import { conjunctsOf } from '../syntax/terms.ts';
import type { Binder } from './binder.ts';
import { binderOf, type Context } from './context.ts';
import { analyseFrom, type TtlHint } from './from-clause.ts';
import { analyseGrouping } from './group-by.ts';
import { analyseOver } from './over-clause.ts';
import { withScalarSubqueries } from './scalar-subqueries.ts';
import { type Binding, unknown } from './scope.ts';
import { optionalDuration } from './settings.ts';
import { analyseWhere } from './where-clause.ts';

interface Item {
  term: Term;
  name: string;
}

/** The selected columns come first in `rows`. Those behind `width` are only there for `order`. */
export interface Selected {
  rows: Relation;
  width: number;
  order: SortKey[];
}

export function analyseSelect(select: Select, order: OrderItem[], context: Context): Selected {
  const ttlOf = ttlHintOf(select);
  const from = analyseFrom(select.from, context, ttlOf);
  const source = { ...from, rows: analyseWhere(conjunctsOf(select.where), from, context) };
  const binder = binderOf(context, source);
  const items = select.items.flatMap(({ term, alias }, i): Item[] => {
    if (term.kind === 'star') return locating(term.at, () => expand(term, source.bindings, binder));
    return [{ term, name: alias?.text ?? (term.kind === 'name' ? term.parts.at(-1)! : `EXPR$${i}`) }];
  });
  const sorted = order.map((item) => ({ ...item, term: selectedBy(item.term, items) ?? item.term }));
  const { having, qualify } = select;
  const terms = [...items, ...sorted].map(({ term }) => term).concat(qualify ?? []);
  const ofWindows = [...select.windows.values()].flatMap((one) => [
    ...one.partition,
    ...one.order.map(({ term }) => term),
  ]);

  const ttlMs = select.from && ttlOf(select.from);
  const grouped = analyseGrouping(select, [...terms, ...ofWindows].concat(having ?? []), { ...source, binder }, ttlMs);
  const groups = withScalarSubqueries(terms.concat(having ?? []), grouped, context);
  const kept = filter(groups.rows, having ? [groups.binder.condition(having)] : []);
  const stage = analyseOver(select, terms, { ...groups, rows: kept });
  const byAlias = stage.binder.intercepting((term) => {
    const selected = term.kind === 'name' ? selectedBy(term, items) : undefined;
    return selected && stage.binder.bind(selected);
  });
  const qualified = filter(stage.rows, qualify ? [byAlias.condition(qualify)] : []);

  const extra = sorted.filter(({ term }) => !items.some((item) => item.term === term));
  if (select.distinct && extra[0])
    throw new SqlError('with DISTINCT, order by the name of a selected column', extra[0].term.at);
  const all = [...items, ...extra.map(({ term }) => ({ term, name: 'order' }))];
  const names = all.map(({ name }) => name);
  const selected = project(
    qualified,
    all.map(({ term }) => stage.binder.bind(term)),
    names,
  );
  const rows = select.distinct ? distinctRows(selected, select.at, ttlMs) : selected;
  const columns = allColumns(rows.columns);
  const byPosition = binder.intercepting(
    (term): Expression | undefined => columns[all.findIndex((one) => one.term === term)],
  );
  return { rows, width: items.length, order: byPosition.sortKeys(sorted) };
}

export function distinctRows(input: Relation, at: Position, ttlMs?: number): Relation {
  const rows = aggregate({ at, input, keys: allColumns(input.columns), aggregates: [], ttlMs });
  return project(rows, allColumns(rows.columns), namesOf(input));
}

/** The selected term that ORDER BY means by a name or a number. */
export function selectedBy(term: Term, items: Item[]): Term | undefined {
  if (term.kind === 'name' && term.parts.length === 1) return items.find(({ name }) => name === term.parts[0])?.term;
  if (term.kind !== 'literal' || term.type !== 'number') return undefined;
  const item = items[Number(term.text) - 1];
  if (item) return item.term;
  throw new SqlError(`write the number of a selected column here, from 1 to ${items.length}`, term.at);
}

/** `*`, `table.*`, or `row.*` for the fields of a column. */
function expand({ parts, at }: Term & { kind: 'star' }, bindings: Binding[], binder: Binder): Item[] {
  const isAll = parts.length === 0;
  const chosen = bindings.filter((one) => (isAll ? !one.needsTable : parts.length === 1 && one.table === parts[0]));
  if (chosen.length > 0) {
    return chosen.map(({ name, index }) => ({ name, term: { kind: 'name', parts: [name], index, at } }));
  }
  if (isAll) throw new SqlError('there are no columns to select: add FROM');
  const { type } = binder.bind({ kind: 'name', parts, at });
  if (type.name !== 'ROW')
    throw new SqlError(`${parts.map(quoteName).join('.')} is no table and no ROW: remove the .*`);
  return type.fields.map(({ name }) => ({ name, term: { kind: 'name', parts: [...parts, name], at } }));
}

function namesIn(from: From | undefined): string[] {
  if (from?.kind === 'join') return [...namesIn(from.left), ...namesIn(from.right)];
  return [from?.alias?.name, from?.kind === 'table' ? from.name : undefined].flatMap((name) => name?.text ?? []);
}

/** Other hints steer Flink's optimiser, and leave the results alone. */
function ttlHintOf({ hints, from }: Select): TtlHint {
  const ttls = new Map<string, number>();
  for (const { name, options } of hints) {
    if (name.text === 'LOOKUP' && options.has('retry-predicate')) {
      throw new SqlError(
        'a look-up that finds nothing is not tried again: remove the retry, or join a changelog',
        name.at,
      );
    }
    if (name.text === 'OPTIONS') throw new SqlError('put the OPTIONS hint after the name of its table', name.at);
    if (name.text !== 'STATE_TTL') continue;
    if (options.size === 0) throw new SqlError("write STATE_TTL('table' = '1d')", name.at);
    for (const [table, { value, position }] of options) {
      locating(position, () => {
        if (!namesIn(from).includes(table)) throw unknown('this FROM has no table or alias', table, namesIn(from));
        ttls.set(table, optionalDuration(value) ?? 0);
      });
    }
  }
  return (operand) =>
    (operand.kind === 'join' ? [] : namesIn(operand)).map((name) => ttls.get(name)).find((ttl) => ttl !== undefined);
}
