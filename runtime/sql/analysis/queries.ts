import type { Expression } from '../expression.ts';
import { cast, commonType, resolveCall } from '../expressions/index.ts';
import { literal } from '../expressions/literals.ts';
import { BOOLEAN, quoteName } from '../expressions/type-families.ts';
import { allColumns, columnAt, timeOf } from '../planner/expression-tree.ts';
import { filter, sealed } from '../planner/filtering.ts';
import { aggregate, over, rank } from '../planner/grouping.ts';
import type { Relation } from '../planner/relation.ts';
import { namesOf, project, union, values } from '../planner/row-wise.ts';
import { locating, SqlError } from '../sql-error.ts';
import { resolveAggregate } from '../steps/index.ts';
import type { Alias, Ordered, Query, SetOperation, Term } from '../syntax/ast.ts';
import type { SqlType } from '../types.ts';
import { binderOf, type Context } from './context.ts';
import { aliasNames } from './from-clause.ts';
import { named } from './scope.ts';
import { analyseSelect, distinctRows, type Selected, selectedBy } from './select.ts';
import { binderOver } from './tables.ts';

/** A subquery's FROM is read twice, to find what it takes from outside, which must not double at each level. */
const analysed = new WeakMap<Query, Relation>();

export function analyseQuery(query: Query, context: Context): Relation {
  if (!analysed.has(query)) analysed.set(query, analyseOnce(query, context));
  return analysed.get(query)!;
}

function analyseOnce(query: Query, context: Context): Relation {
  return locating(query.at, () => {
    switch (query.kind) {
      case 'select':
        return analyseSelect(query, [], context).rows;
      case 'ordered':
        return analyseOrdered(query, context);
      case 'set':
        return analyseSetOperation(query, context);
      case 'values':
        return analyseValues(query.rows, context);
      case 'with': {
        const catalog = new Map(context.catalog);
        const inside = { ...context, catalog };
        for (const view of query.views) catalog.set(view.name.text, analyseView(view, view.query, inside));
        return analyseQuery(query.query, inside);
      }
    }
  });
}

export function analyseView(alias: Alias, query: Query, context: Context): Relation {
  const rows = sealed(analyseQuery(query, context));
  const names = aliasNames(alias, rows.columns.length);
  return names ? locating(query.at, () => project(rows, allColumns(rows.columns), names)) : rows;
}

/** Strings of different lengths are not padded to the longest. */
function commonTypes(rows: { type: SqlType }[][], what: string): SqlType[] {
  const widths = [...new Set(rows.map((row) => row.length))];
  if (widths.length > 1)
    throw new SqlError(`${what} need the same number of columns, and have ${widths.join(' and ')}`);
  return rows[0]!.map((_, i) => commonType(rows.map((row) => row[i]!.type)));
}

function analyseValues(written: Term[][], { environment }: Context): Relation {
  const binder = binderOver([], environment);
  const rows = written.map((row) => row.map((term) => binder.bind(term)));
  const types = commonTypes(rows, 'the rows of VALUES');
  const columns = types.map((type, i) => ({ name: `EXPR$${i}`, type }));
  return values(
    columns,
    rows.map((row) => row.map((value, i) => cast(value, types[i]!))),
  );
}

function analyseSetOperation({ at, operator, inputs: queries }: SetOperation, context: Context): Relation {
  const given = queries.map((query) => analyseQuery(query, context));
  const types = commonTypes(
    given.map((rows) => rows.columns),
    `the queries of ${operator}`,
  );
  const names = namesOf(given[0]!);
  const aligned = (rows: Relation, more: Expression[] = []): Relation => {
    const columns = allColumns(rows.columns).map((column, i) => cast(column, types[i]!));
    return project(rows, [...columns, ...more], [...names, 'left', 'right']);
  };
  if (operator === 'UNION ALL') return union(given.map((rows) => aligned(rows)));
  if (operator === 'UNION') return distinctRows(union(given.map((rows) => aligned(rows))), at);

  // Each distinct row is counted on either side.
  const input = union(
    given.map((rows, side) =>
      aligned(
        rows,
        [0, 1].map((one) => literal(one === side, BOOLEAN)),
      ),
    ),
  );
  const keys = allColumns(input.columns);
  const { environment } = context;
  const aggregates = keys.splice(-2).map((side) => resolveAggregate('MAX', [side], {}, environment)!);
  const counted = aggregate({ at, input, keys, aggregates });
  const [inLeft, inRight] = [0, 1].map((side) => columnAt(counted.columns, keys.length + side));
  const rows = filter(counted, [
    inLeft!,
    operator === 'INTERSECT' ? inRight! : resolveCall('NOT', [inRight!], environment),
  ]);
  return project(rows, allColumns(rows.columns).slice(0, keys.length), names);
}

function withOrder({ query, order }: Ordered, context: Context): Selected {
  if (query.kind === 'select') return analyseSelect(query, order, context);
  const rows = analyseQuery(query, context);
  const items = namesOf(rows).map((name, index) => ({
    name,
    term: { kind: 'name' as const, parts: [name], index, at: query.at },
  }));
  const sorted = order.map((item) => ({ ...item, term: selectedBy(item.term, items) ?? item.term }));
  return { rows, width: items.length, order: binderOf(context, named(rows)).sortKeys(sorted) };
}

/** With a limit it is a Top-N. Without one, rows can only be put in the order of their time. */
function analyseOrdered(query: Ordered, context: Context): Relation {
  const { at, offset, limit } = query;
  const { rows: input, width, order } = withOrder(query, context);
  const [first] = order;
  const isByTime = order.length === 1 && !first!.descending && timeOf(first!.expression, input.columns) !== undefined;
  if (limit === undefined && (offset > 0 || !isByTime)) {
    const time = input.columns.find((column) => column.time)?.name;
    const instead = time === undefined ? 'remove it' : `write ORDER BY ${quoteName(time)} alone`;
    throw new SqlError(`a stream has no end at which it could be sorted: add LIMIT, or ${instead}`);
  }
  const rows =
    limit === undefined
      ? over({ at, input, partition: [], time: first!.expression, frame: { unit: 'rows' }, aggregates: [] })
      : limit === 0
        ? filter(input, [literal(false, BOOLEAN)])
        : rank({ at, input, partition: [], order, from: offset + 1, to: offset + limit });
  return project(rows, allColumns(rows.columns).slice(0, width), namesOf(input));
}
