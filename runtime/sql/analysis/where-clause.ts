/** WHERE. Its IN and EXISTS become joins with the distinct keys of their subqueries. */
import type { Expression } from '../expression.ts';
import { literal } from '../expressions/literals.ts';
import { BOOLEAN } from '../expressions/type-families.ts';
import { allColumns, columnAt, columnsIn, comparisonsOf, isNull, shifted } from '../planner/expression-tree.ts';
import { filter } from '../planner/filtering.ts';
import { aggregate } from '../planner/grouping.ts';
import { join, sideOf } from '../planner/joining.ts';
import type { Relation } from '../planner/relation.ts';
import { namesOf, project } from '../planner/row-wise.ts';
import { locating, type Position, SqlError } from '../sql-error.ts';
import type { Select, Subquery, Term } from '../syntax/ast.ts';
import { conjunctsOf, partsOf } from '../syntax/terms.ts';
import { Binder } from './binder.ts';
import { binderOf, type Context } from './context.ts';
import { analyseFrom } from './from-clause.ts';
import { analyseQuery } from './queries.ts';
import { withScalarSubqueries } from './scalar-subqueries.ts';
import { moved, type Named, Scope } from './scope.ts';

/** An expression of the outer rows, and the one of the subquery's rows that must equal it. */
type Link = [outer: Expression, inner: Expression];

interface Inner {
  rows: Relation;
  /** What it selects, for IN. */
  values: Expression[];
  correlations: Link[];
  /** The other conditions that use the outer row, over the subquery's columns and then the outer ones. */
  residual: Expression[];
}

interface Matching {
  at: Position;
  isNegated: boolean;
  binder: Binder;
  nullSafe?: boolean;
}

function subqueryOf(term: Term): { subquery: Subquery; isNegated: boolean } | undefined {
  const isNegated = term.kind === 'call' && term.name === 'NOT';
  const subquery = isNegated ? term.args[0]! : term;
  return subquery.kind === 'subquery' && subquery.form !== 'scalar' ? { subquery, isNegated } : undefined;
}

/** The result has the columns of the input. */
export function analyseWhere(terms: Term[], input: Named, context: Context): Relation {
  const stage = withScalarSubqueries(terms, { rows: input.rows, binder: binderOf(context, input) }, context);
  const plain = terms.filter((term) => !subqueryOf(term)).map((term) => stage.binder.condition(term));
  const width = input.rows.columns.length;
  const narrowed = (wide: Relation): Relation =>
    wide.columns.length === width ? wide : project(wide, allColumns(wide.columns).slice(0, width), namesOf(wide));
  let rows = narrowed(filter(stage.rows, plain));
  for (const { subquery, isNegated } of terms.flatMap((term) => subqueryOf(term) ?? [])) {
    const joined = locating(subquery.at, () => semiJoin({ ...input, rows }, subquery, isNegated, context));
    rows = narrowed(joined);
  }
  return rows;
}

function semiJoin(outer: Named, subquery: Subquery, isNegated: boolean, context: Context): Relation {
  const { at, form } = subquery;
  const binder = binderOf(context, outer);
  const { rows, values, correlations, residual } = analyseInner(outer, subquery, context);
  const sought = subquery.values.map((term) => binder.bind(term));
  if (form === 'in' && sought.length !== values.length) {
    throw new SqlError(`the subquery must select as many columns as IN compares, which is ${sought.length}`);
  }
  const links = [...correlations, ...sought.map((value, i): Link => [value, values[i]!])];
  const isUnknown = isNegated && form === 'in' && [...sought, ...values].some(({ type }) => type.nullable);
  if (residual.length > 0) {
    if (isUnknown)
      throw new SqlError(
        'NOT IN of values that may be NULL takes only equalities with the outer row: write NOT EXISTS',
      );
    const equalities = links.map(([own, other]) => binder.call('=', [shifted(own, rows.columns.length), other]));
    return joinOnAny(outer.rows, rows, [...equalities, ...residual], { at, isNegated, binder });
  }
  const matched = joinDistinct(outer.rows, rows, links, { at, isNegated, binder });
  const [value, member] = [sought[0], values[0]];
  if (!isUnknown) return matched;
  if (sought.length > 1) throw new SqlError('NOT IN of several columns that may be NULL: write NOT EXISTS instead');

  // NOT IN is unknown if the subquery has a NULL, or has any row while the value is NULL.
  const nulls = filter(rows, [isNull(member!)]);
  const known = member!.type.nullable ? joinDistinct(matched, nulls, correlations, { at, isNegated, binder }) : matched;
  if (!value!.type.nullable) return known;
  const whenNull: Link = [isNull(value!), literal(true, BOOLEAN)];
  return joinDistinct(known, rows, [...correlations, whenNull], { at, isNegated, binder });
}

/** As `joinDistinct`, for any conditions: it first finds the different outer values that have a match. */
function joinOnAny(outer: Relation, inner: Relation, conditions: Expression[], matching: Matching): Relation {
  const { at } = matching;
  const width = inner.columns.length;
  const used = [...new Set(columnsIn(conditions))].filter((index) => index >= width).sort((a, b) => a - b);
  const pairs = join({ at, type: 'inner', left: inner, right: outer, conditions });
  const links = used.map((index): Link => [columnAt(outer.columns, index - width), columnAt(pairs.columns, index)]);
  return joinDistinct(outer, pairs, links, { ...matching, nullSafe: true });
}

/** Keeps the outer rows that have a match, or those that have none. The result has further columns. */
function joinDistinct(outer: Relation, inner: Relation, links: Link[], matching: Matching): Relation {
  const { at, isNegated, binder, nullSafe } = matching;
  // The keys are made distinct as the type that they are compared as.
  const compared = links.map((link) => (binder.call('=', link) as Expression & { kind: 'call' }).args as Link);
  const keys = aggregate({ at, input: inner, keys: compared.map(([, key]) => key), aggregates: [] });
  const right = project(keys, [...allColumns(keys.columns), literal(true, BOOLEAN)], [...namesOf(keys), 'found']);
  const width = outer.columns.length;
  const conditions = compared.map(([value], i) => {
    const both = [value, shifted(columnAt(right.columns, i), width)];
    return nullSafe ? binder.call('NOT', [binder.call('IS DISTINCT FROM', both)]) : binder.call('=', both);
  });
  const joined = join({ at, type: isNegated ? 'left' : 'inner', left: outer, right, conditions });
  return isNegated ? filter(joined, [isNull(columnAt(joined.columns, joined.columns.length - 1))]) : joined;
}

function isPlain(select: Select, binder: Binder): boolean {
  const parts = select.items.flatMap(({ term }) => [...partsOf(term)]);
  const isComputed = parts.some((part) => part.kind === 'call' && (part.over || binder.isAggregate(part)));
  return !isComputed && !select.groupingSets && !select.having && !select.qualify && select.hints.length === 0;
}

/** Only a plain SELECT can refer to the outer query, and only in its WHERE. */
function analyseInner(outer: Named, { query, form }: Subquery, context: Context): Inner {
  const selectsAll = query.kind === 'select' && form === 'in' && query.items.some(({ term }) => term.kind === 'star');
  if (query.kind !== 'select' || selectsAll || !isPlain(query, binderOf(context, outer))) {
    const rows = analyseQuery(query, context);
    return { rows, values: allColumns(rows.columns), correlations: [], residual: [] };
  }
  const inner = analyseFrom(query.from, context, () => undefined);
  const width = inner.rows.columns.length;
  const scope = new Scope([...inner.rows.columns, ...outer.rows.columns], inner.bindings, moved(outer.bindings, width));
  const both = new Binder(context.environment, scope);
  const own: Term[] = [];
  const correlations: Link[] = [];
  const residual: Expression[] = [];
  for (const term of conjunctsOf(query.where)) {
    const condition = partsOf(term).some(({ kind }) => kind === 'subquery') ? undefined : both.condition(term);
    if (!condition || columnsIn([condition]).every((index) => index < width)) {
      own.push(term);
      continue;
    }
    const link = comparisonsOf(condition).find(
      ({ operator, a, b }) => operator === '=' && sideOf(a, width) === 'right' && sideOf(b, width) === 'left',
    );
    if (link) correlations.push([shifted(link.a, -width), link.b]);
    else residual.push(condition);
  }
  const values = form === 'in' ? query.items.map(({ term }) => binderOf(context, inner).bind(term)) : [];
  return { rows: analyseWhere(own, inner, context), values, correlations, residual };
}
