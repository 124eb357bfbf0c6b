/** Reads tables, and changes between the forms of a changelog. Inside a plan, each update has its -U row. */
import { orNull } from '../expressions/type-families.ts';
import { hasKey } from './expression-tree.ts';
import { type Relation, relation, type SourceTable } from './relation.ts';
import { namesOf, project } from './row-wise.ts';

/** With `repeatsChanges`, the same change may arrive twice. */
export function scan(table: SourceTable, repeatsChanges: boolean): Relation {
  const { name, primaryKey: key, columns: declared } = table.definition;
  const { changes } = table.source();
  const updatedBy = changes === 'append' ? undefined : `the changelog of the table ${name}`;
  // An upsert stream's delete may hold only the key.
  const columns = declared.map(({ name, type }, i) => ({
    name,
    type: changes === 'upsert' && !key!.includes(i) ? orNull(type) : type,
  }));
  const traits = { columns, updatedBy, keys: key ? [key] : [], paired: true, finite: updatedBy !== undefined };
  const rows = relation({ kind: 'scan', table }, traits);
  if (changes === 'append' || key === undefined || (changes === 'retract' && !repeatsChanges)) return rows;
  return relation({ kind: 'normalize', input: changes === 'upsert' ? rows : withoutBefore(rows, key), key }, rows);
}

/** For a table that is only looked up. */
export function lookedUp(table: SourceTable): Relation {
  const { columns, primaryKey } = table.definition;
  return relation(
    { kind: 'scan', table },
    { columns, keys: primaryKey ? [primaryKey] : [], paired: true, finite: true },
  );
}

/** The upsert stream that a relation was normalized from, for whoever keeps the rows by that key anyway. */
export function originalUpserts(rows: Relation): Relation | undefined {
  if (rows.kind === 'normalize') return rows.input;
  if (rows.kind !== 'project') return undefined;
  const input = originalUpserts(rows.input);
  return input && project(input, rows.expressions, namesOf(rows), rows.rowtime);
}

/** The same table as a stream without -U, in which a row replaces the one with its key. */
export function asUpserts(rows: Relation, key: number[]): Relation {
  if (!rows.updatedBy) return rows;
  if (hasKey(rows.keys, key)) return originalUpserts(rows) ?? withoutBefore(rows, key);
  return relation({ kind: 'materialize', input: rows, key }, { ...rows, keys: [key] });
}

function withoutBefore(input: Relation, key: number[]): Relation {
  return relation({ kind: 'upserts', input, key }, input);
}
