import type { ExpressionEnvironment } from '../expression.ts';
import type { Relation } from '../planner/relation.ts';
import { locating } from '../sql-error.ts';
import type { Name } from '../syntax/ast.ts';
import { Binder } from './binder.ts';
import { type Named, Scope, unknown } from './scope.ts';
import type { Settings } from './settings.ts';
import type { Table } from './tables.ts';

/** What a query can refer to. */
export interface Context {
  environment: ExpressionEnvironment;
  settings: Settings;
  /** Tables, views and the queries of WITH. */
  catalog: ReadonlyMap<string, Table | Relation>;
  /** Told of each table that is read. */
  onRead(table: Table, name: Name): void;
}

export function lookUp({ catalog }: Context, { text, at }: Name): Table | Relation {
  return locating(at, () => {
    const found = catalog.get(text);
    if (found) return found;
    throw unknown('there is no table or view', text, [...catalog.keys()], '. Declare it above, with CREATE TABLE');
  });
}

export function binderOf({ environment }: Context, { rows, bindings }: Named): Binder {
  return new Binder(environment, new Scope(rows.columns, bindings));
}
