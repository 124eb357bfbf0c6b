/** A subquery that stands for a value is joined to every row, or to those with its key. */
import type { Expression } from '../expression.ts';
import { literal } from '../expressions/literals.ts';
import { BIGINT } from '../expressions/type-families.ts';
import { columnAt, shifted } from '../planner/expression-tree.ts';
import { join } from '../planner/joining.ts';
import type { Relation } from '../planner/relation.ts';
import { locating, SqlError } from '../sql-error.ts';
import type { Call, Select, Term } from '../syntax/ast.ts';
import { call, conjunctsOf, partsOf } from '../syntax/terms.ts';
import type { Binder } from './binder.ts';
import { binderOf, type Context } from './context.ts';
import { analyseFrom } from './from-clause.ts';
import type { Stage } from './group-by.ts';
import { analyseQuery } from './queries.ts';

const ONE_VALUE =
  'a subquery can stand for a value only if it has one column and at most one row: ' +
  'select one aggregate without GROUP BY, as in (SELECT MAX(x) FROM t), or write a JOIN';

function canBind(binder: Binder, term: Term): boolean {
  try {
    for (const part of partsOf(term)) if (part.kind === 'name') binder.bind(part);
    return true;
  } catch (error) {
    if (error instanceof SqlError) return false;
    throw error;
  }
}

/** An aggregate that is correlated by equalities is grouped by its side of them. Undefined if it is not correlated. */
function joinCorrelated(
  select: Select,
  outer: Stage,
  context: Context,
): { rows: Relation; value: Expression } | undefined {
  const { at, items } = select;
  const inner = binderOf(
    context,
    analyseFrom(select.from, context, () => undefined),
  );
  const isOuter = (part: Term): boolean => part.kind === 'name' && !canBind(inner, part) && canBind(outer.binder, part);
  const { linked = [], own = [] } = Object.groupBy(conjunctsOf(select.where), (term) =>
    partsOf(term).some(isOuter) ? 'linked' : 'own',
  );
  if (linked.length === 0) return undefined;
  const links = linked.map((term) => {
    const sides = term.kind === 'call' && term.name === '=' ? term.args : [];
    const key = sides.find((side) => canBind(inner, side));
    const sought = sides.find((side) => partsOf(side).every((part) => part.kind !== 'name' || isOuter(part)));
    if (key && sought) return { key, sought };
    throw new SqlError('a value can be found for the outer row only as in inner.a = outer.b: write a JOIN', term.at);
  });
  const calls = [...partsOf(items[0]!.term)].filter(
    (part) => part.kind === 'call' && !part.over && inner.isAggregate(part),
  );
  if (items.length > 1 || calls.length === 0 || select.groupingSets || select.having) throw new SqlError(ONE_VALUE, at);
  const keys = links.map(({ key }) => key);
  const selected = [...keys, ...calls].map((term) => ({ term }));
  const right = analyseQuery(
    { ...select, items: selected, where: call('AND', own, at), groupingSets: [keys] },
    context,
  );
  const { binder } = outer;
  const width = outer.rows.columns.length;
  const conditions = links.map(({ sought }, i) =>
    binder.call('=', [binder.bind(sought), shifted(columnAt(right.columns, i), width)]),
  );
  const rows = locating(at, () => join({ at, type: 'left', left: outer.rows, right, conditions }));
  const results = binder.intercepting((term) => {
    if (!calls.includes(term)) return undefined;
    const result = columnAt(rows.columns, width + keys.length + calls.indexOf(term));
    return (term as Call).name === 'COUNT' ? binder.call('COALESCE', [result, literal(0, BIGINT)]) : result;
  });
  return { rows, value: results.bind(items[0]!.term) };
}

/** Adds a column for each such subquery in the terms. */
export function withScalarSubqueries(terms: Term[], input: Stage, context: Context): Stage {
  let { rows } = input;
  const values = new Map<Term, Expression>();
  for (const term of terms.flatMap((one) => [...partsOf(one)])) {
    if (term.kind !== 'subquery' || term.form !== 'scalar' || values.has(term)) continue;
    const { at, query } = term;
    const correlated = query.kind === 'select' && joinCorrelated(query, { ...input, rows }, context);
    if (correlated) {
      rows = correlated.rows;
      values.set(term, correlated.value);
      continue;
    }
    const right = analyseQuery(query, context);
    if (right.columns.length !== 1 || !right.keys.some((key) => key.length === 0)) throw new SqlError(ONE_VALUE, at);
    rows = locating(at, () => join({ at, type: 'left', left: rows, right, conditions: [] }));
    values.set(term, columnAt(rows.columns, rows.columns.length - 1));
  }
  return { rows, binder: input.binder.intercepting((term) => values.get(term)) };
}
