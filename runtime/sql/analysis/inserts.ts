import type { Expression } from '../expression.ts';
import { cast, describeType } from '../expressions/index.ts';
import { literal } from '../expressions/literals.ts';
import { isBinary, isText, quoteName } from '../expressions/type-families.ts';
import { asUpserts } from '../planner/changelogs.ts';
import { columnAt, isNotNull } from '../planner/expression-tree.ts';
import { filter } from '../planner/filtering.ts';
import type { Relation } from '../planner/relation.ts';
import { namesOf, project } from '../planner/row-wise.ts';
import { locating, type Position, SqlError } from '../sql-error.ts';
import type { Insert, Query } from '../syntax/ast.ts';
import type { TableDefinition, TableSink } from '../table.ts';
import { connectTable } from '../tables/index.ts';
import type { Field } from '../types.ts';
import type { Context } from './context.ts';
import { checkDistinct, indexOf, type Table } from './tables.ts';

/** Rows with the columns that the sink writes, in the form of changelog that it takes. */
export interface Output {
  at: Position;
  rows: Relation;
  definition: TableDefinition;
  variant: string;
  sink: TableSink;
  fields: Field[];
}

export function analyseInsert(insert: Insert, table: Table, selected: Relation, context: Context): Output {
  const { definition, variant } = table.withOptions(insert.hints);
  const { at } = insert.table;
  const sink = connectTable(definition).sink();
  const fields = definition.columns.filter(({ metadata }) => !metadata?.virtual);
  const names = namesOf({ columns: fields });
  checkDistinct(insert.columns ?? []);
  const targets = insert.columns?.map((name) => indexOf(name, names)) ?? fields.map((_, i) => i);
  if (targets.length !== selected.columns.length) {
    const wanted = targets.map((i) => quoteName(names[i]!)).join(', ');
    throw new SqlError(`the query gives ${selected.columns.length} columns: select one for each of ${wanted}`, at);
  }
  const expressions = fields.map((field, i) => {
    const from = targets.indexOf(i);
    if (from >= 0) return assigned(columnAt(selected.columns, from), field, itemPosition(insert.query, from) ?? at);
    if (field.type.nullable) return literal(null, field.type);
    throw new SqlError(`${quoteName(field.name)} is NOT NULL: add it to the columns and select a value for it`, at);
  });
  const all = project(selected, expressions, names);
  const required = fields.flatMap(({ type }, i) => (type.nullable ? [] : [isNotNull(columnAt(all.columns, i))]));
  const rows = context.settings.dropsNulls ? filter(all, required) : all;
  if (rows.updatedBy && sink.accepts === 'append') {
    throw new SqlError(
      `${quoteName(definition.name)} takes only inserts, and this query's rows are updated by ${rows.updatedBy}. ` +
        "Write them to a table with 'format' = 'debezium-json', or with a primary key and the connector 'upsert-kafka' " +
        "or 'jdbc'. Windows, interval joins and temporal joins only insert",
      at,
    );
  }
  const key = sink.accepts === 'upsert' && definition.primaryKey!.map((i) => fields.indexOf(definition.columns[i]!));
  return { at, rows: key ? asUpserts(rows, key) : rows, definition, variant, sink, fields };
}

function itemPosition(query: Query, index: number): Position | undefined {
  if (query.kind === 'with' || query.kind === 'ordered') return itemPosition(query.query, index);
  if (query.kind !== 'select' || query.items.some(({ term }) => term.kind === 'star')) return undefined;
  return query.items[index]!.term.at;
}

/** As in Flink, a string is neither cut nor padded to its column's length. */
function assigned(value: Expression, { name, type }: Field, at: Position): Expression {
  if ((isText(value.type) && isText(type)) || (isBinary(value.type) && isBinary(type))) return value;
  return locating(at, () => {
    try {
      return cast(value, type, { implicit: true });
    } catch (error) {
      if (error instanceof SqlError)
        error.message = `${quoteName(name)} is ${describeType(type)}, and ${error.message}`;
      throw error;
    }
  });
}
