import { closest, distance } from 'fastest-levenshtein';
import type { Expression } from '../expression.ts';
import { quoteName } from '../expressions/type-families.ts';
import { columnAt } from '../planner/expression-tree.ts';
import type { Relation } from '../planner/relation.ts';
import { SqlError } from '../sql-error.ts';
import type { Field } from '../types.ts';

export interface Binding {
  table?: string;
  name: string;
  index: number;
  /** Set for a column of USING, for which the join has one of its own. */
  needsTable?: boolean;
}

/** Rows, and the names by which a query knows their columns. */
export interface Named {
  rows: Relation;
  bindings: Binding[];
}

export function named(rows: Relation, table?: string, names?: string[]): Named {
  return { rows, bindings: rows.columns.map(({ name }, index) => ({ table, name: names?.[index] ?? name, index })) };
}

export function moved(bindings: Binding[], by: number): Binding[] {
  return bindings.map((binding) => ({ ...binding, index: binding.index + by }));
}

/** The names that an expression can use. Those of a subquery hide those of the query around it. */
export class Scope {
  private readonly columns: readonly Field[];
  private readonly levels: Binding[][];

  constructor(columns: readonly Field[], ...levels: Binding[][]) {
    this.columns = columns;
    this.levels = levels;
  }

  column(index: number): Expression {
    return columnAt(this.columns, index);
  }

  /** The column that a dotted name starts with, and the fields that follow. */
  resolve(parts: string[]): { column: Expression; fields: string[] } {
    const [first, second] = parts;
    for (const bindings of this.levels) {
      const qualified = bindings.filter(({ table, name }) => table === first && name === second);
      const found = qualified.length > 0 ? qualified : bindings.filter((one) => one.name === first && !one.needsTable);
      if (found.length > 1) throw new SqlError(ambiguity(found));
      if (found[0]) return { column: this.column(found[0].index), fields: parts.slice(qualified.length + 1) };
    }
    const all = this.levels.flat();
    const ofTable = all.filter(({ table }) => table === first && second !== undefined);
    if (ofTable.length > 0)
      throw unknown(
        `${quoteName(first!)} has no column`,
        second!,
        ofTable.map(({ name }) => name),
      );
    const tables = second === undefined ? [] : all.flatMap(({ table }) => table ?? []);
    throw unknown(`there is no ${second === undefined ? '' : 'table or '}column`, first!, [
      ...tables,
      ...all.map(({ name }) => name),
    ]);
  }
}

function ambiguity(found: Binding[]): string {
  const { name } = found[0]!;
  const choices = new Set(found.map(({ table }) => table && `${quoteName(table)}.${quoteName(name)}`));
  const canTell = choices.size === found.length && !choices.has(undefined);
  return `${quoteName(name)} is ambiguous: ${canTell ? `write ${[...choices].join(' or ')}` : 'give each a name of its own with AS'}`;
}

const MOST_LISTED = 20;

/** Names are case-sensitive, which is the usual cause. */
export function unknown(what: string, name: string, known: string[], otherwise = ''): SqlError {
  const names = [...new Set(known)];
  const nearest = names.find((one) => one.toLowerCase() === name.toLowerCase()) ?? closest(name, names);
  const isNear = nearest !== undefined && distance(nearest.toLowerCase(), name.toLowerCase()) <= name.length / 3;
  const listed = names.slice(0, MOST_LISTED).map(quoteName).join(', ') + (names.length > MOST_LISTED ? ', ...' : '');
  const choices = names.length > 0 ? `. Choose from ${listed}` : '';
  return new SqlError(
    `${what} ${quoteName(name)}${isNear ? `. Did you mean ${quoteName(nearest)}?` : choices + otherwise}`,
  );
}
