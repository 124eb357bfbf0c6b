/** A subquery that stands for a value is joined to every row. */
import type { Expression } from '../expression.ts';
import { columnAt } from '../planner/expression-tree.ts';
import { join } from '../planner/joining.ts';
import { locating, SqlError } from '../sql-error.ts';
import type { Term } from '../syntax/ast.ts';
import { partsOf } from '../syntax/terms.ts';
import type { Context } from './context.ts';
import type { Stage } from './group-by.ts';
import { analyseQuery } from './queries.ts';

/** Adds a column for each such subquery in the terms. */
export function withScalarSubqueries(terms: Term[], input: Stage, context: Context): Stage {
  let { rows } = input;
  const values = new Map<Term, Expression>();
  for (const term of terms.flatMap((one) => [...partsOf(one)])) {
    if (term.kind !== 'subquery' || term.form !== 'scalar' || values.has(term)) continue;
    const { at, query } = term;
    const right = analyseQuery(query, context);
    if (right.columns.length !== 1 || !right.keys.some((key) => key.length === 0)) {
      const instead = 'select one aggregate without GROUP BY, as in (SELECT MAX(x) FROM t), or write a JOIN';
      throw new SqlError(
        `a subquery can stand for a value only if it has one column and at most one row: ${instead}`,
        at,
      );
    }
    rows = locating(at, () => join({ at, type: 'left', left: rows, right, conditions: [] }));
    values.set(term, columnAt(rows.columns, rows.columns.length - 1));
  }
  return { rows, binder: input.binder.intercepting((term) => values.get(term)) };
}
