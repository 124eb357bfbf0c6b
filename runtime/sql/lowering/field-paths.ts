/** Which parts of its ROW columns a table must give. A ROW that is used in any other way than by a field is needed whole. */
import type { Expression } from '../expression.ts';
import { isCall } from '../planner/expression-tree.ts';
import type { Field } from '../types.ts';

/** A column, and the names of the fields that lead down to a part of it. */
export type FieldPath = [column: number, ...fields: string[]];

/** What the expression reads in order to give the part of its value that `fields` lead to. */
export function pathsIn(expression: Expression, fields: string[] = []): FieldPath[] {
  if (expression.kind === 'column') return [[expression.index, ...fields]];
  if (expression.kind !== 'call') return [];
  const [row, name] = expression.args;
  if (isCall(expression, 'FIELD') && name?.kind === 'literal') return pathsIn(row!, [name.value as string, ...fields]);
  return (expression as Expression & { kind: 'call' }).args.flatMap((arg) => pathsIn(arg));
}

function fieldsBelow({ type }: Field): Field[] {
  return type.name === 'ROW' ? type.fields.flatMap((field) => [field, ...fieldsBelow(field)]) : [];
}

function fieldsAlong(field: Field, [name, ...rest]: string[]): Field[] {
  const next = field.type.name === 'ROW' ? field.type.fields.find((one) => one.name === name) : undefined;
  return next ? [next, ...fieldsAlong(next, rest)] : fieldsBelow(field);
}

/** The nested fields that are on none of the paths. */
export function unusedFields(columns: readonly Field[], paths: readonly FieldPath[]): Set<Field> {
  const used = new Set(paths.flatMap(([column, ...names]) => fieldsAlong(columns[column]!, names)));
  return new Set(columns.flatMap(fieldsBelow)).difference(used);
}
