/** Makes sense of CREATE TABLE. A table's connector is consulted only once a query uses it. */
import { digest } from '../../../api/release.ts';
import type { Expression, ExpressionEnvironment } from '../expression.ts';
import { describeType } from '../expressions/index.ts';
import { isTimestamp, orNull, quoteName } from '../expressions/type-families.ts';
import { lookedUp, scan } from '../planner/changelogs.ts';
import { columnAt, isCall, substitute } from '../planner/expression-tree.ts';
import type { Relation, SourceTable } from '../planner/relation.ts';
import { project } from '../planner/row-wise.ts';
import { locating, SqlError } from '../sql-error.ts';
import type { CreateTable, Hint, Name } from '../syntax/ast.ts';
import type { TableDefinition } from '../table.ts';
import { connectTable } from '../tables/index.ts';
import type { Field } from '../types.ts';
import { Binder } from './binder.ts';
import { Scope, unknown } from './scope.ts';

export class Table {
  readonly statement: CreateTable;
  private readonly definition: TableDefinition;
  /** All columns, over those of the definition. */
  private readonly expressions: Expression[];
  private readonly names: string[];
  private readonly watermark: (SourceTable['watermark'] & { column: number }) | undefined;
  private readonly readings = new Map<string, Relation>();

  constructor(statement: CreateTable, environment: ExpressionEnvironment) {
    this.statement = statement;
    this.definition = { ...definitionOf(statement), timeZone: environment.timeZone };
    this.names = statement.columns.map(({ name }) => name.text);
    const stored = this.definition.columns;
    const binder = binderOver(stored, environment);
    this.expressions = statement.columns.map((column) =>
      'computed' in column
        ? binder.bind(column.computed)
        : columnAt(
            stored,
            stored.findIndex(({ name }) => name === column.name.text),
          ),
    );
    this.watermark = statement.watermark && this.watermarkOf(statement.watermark, environment);
  }

  withOptions(hints: Hint[]): { definition: TableDefinition; variant: string } {
    const hinted = hints.filter(({ name }) => name.text === 'OPTIONS').flatMap(({ options }) => [...options]);
    const definition = { ...this.definition, options: new Map([...this.definition.options, ...hinted]) };
    const values = Object.fromEntries(hinted.map(([key, { value }]) => [key, value]));
    return { definition, variant: hinted.length > 0 ? digest(values, 8) : '' };
  }

  /** Each reading with the same options is the same relation, and so the same source. */
  read(hints: Hint[], how: { asOf: boolean; repeatsChanges?: boolean }): Relation {
    const { definition, variant } = this.withOptions(hints);
    const connector = connectTable(definition);
    const lookup = how.asOf ? connector.lookup?.bind(connector) : undefined;
    const known = lookup ? undefined : this.readings.get(variant);
    if (known) return known;
    const table = { definition, variant, watermark: this.watermark, source: () => connector.source(), lookup };
    const stored = lookup ? lookedUp(table) : scan(table, how.repeatsChanges ?? false);
    const expressions = this.expressions.map((one) => substitute(one, (index) => columnAt(stored.columns, index)));
    const rows = project(stored, expressions, this.names, this.watermark?.column);
    if (!lookup) this.readings.set(variant, rows);
    return rows;
  }

  private watermarkOf(written: CreateTable['watermark'] & {}, environment: ExpressionEnvironment): Table['watermark'] {
    const column = indexOf(written.column, this.names);
    const time = this.expressions[column]!;
    if (isCall(time, 'PROCTIME')) {
      throw new SqlError(
        'processing time needs no WATERMARK: remove it, or name a time of the data',
        written.column.at,
      );
    }
    const fields = this.names.map((name, i) => ({ name, type: this.expressions[i]!.type }));
    const value = binderOver(fields, environment).bind(written.term);
    for (const [{ type }, at] of [[time, written.column.at] as const, [value, written.term.at] as const]) {
      if (isTimestamp(type) && type.precision <= 3) continue;
      const instead = 'declare it TIMESTAMP(3), or compute one, as in ts AS TO_TIMESTAMP_LTZ(millis, 3)';
      throw new SqlError(
        `a WATERMARK takes a timestamp of precision 3 or less, and not ${describeType(type)}: ${instead}`,
        at,
      );
    }
    return { column, time, value: substitute(value, (index) => this.expressions[index]!) };
  }
}

export function binderOver(fields: readonly Field[], environment: ExpressionEnvironment): Binder {
  const bindings = fields.map(({ name }, index) => ({ name, index }));
  return new Binder(environment, new Scope(fields, bindings));
}

export function indexOf({ text, at }: Name, names: string[]): number {
  if (names.includes(text)) return names.indexOf(text);
  return locating(at, () => {
    throw unknown('there is no column', text, names);
  });
}

export function checkDistinct(names: Name[]): void {
  const seen = new Set<string>();
  for (const { text, at } of names) {
    if (seen.has(text)) throw new SqlError(`the column ${quoteName(text)} is there twice: remove or rename one`, at);
    seen.add(text);
  }
}

function definitionOf({
  name,
  columns: all,
  primaryKey: key,
  options,
}: CreateTable): Omit<TableDefinition, 'timeZone'> {
  checkDistinct(all.map((column) => column.name));
  checkDistinct(key ?? []);
  const stored = all.filter((column) => 'type' in column);
  const names = stored.map((column) => column.name.text);
  const primaryKey = key?.map((part) => {
    const column = all.find((one) => one.name.text === part.text);
    if (!column || ('type' in column && !column.metadata)) return indexOf(part, names);
    throw new SqlError('a primary key is made of ordinary columns, and not of computed or metadata ones', part.at);
  });
  const columns = stored.map(({ type, metadata }, i) => ({
    name: names[i]!,
    type: primaryKey?.includes(i) ? orNull(type, false) : type,
    ...(metadata && { metadata }),
  }));
  return { name: name.text, position: name.at, columns, primaryKey, options };
}

/** A table's own parts take the place of those that LIKE brings. */
export function withLike(own: CreateTable, base: CreateTable, excluded: Set<string>): CreateTable {
  const inherited = base.columns.filter(
    (column) => !excluded.has('computed' in column ? 'GENERATED' : column.metadata ? 'METADATA' : ''),
  );
  const replacing = (name: Name): CreateTable['columns'][0] | undefined =>
    own.columns.find((column) => column.name.text === name.text);
  const kept = inherited.map((column) => replacing(column.name) ?? column);
  return {
    ...own,
    columns: [...kept, ...own.columns.filter((column) => !kept.includes(column))],
    primaryKey: own.primaryKey ?? (excluded.has('CONSTRAINTS') ? undefined : base.primaryKey),
    watermark: own.watermark ?? (excluded.has('WATERMARKS') ? undefined : base.watermark),
    options: new Map([...(excluded.has('OPTIONS') ? [] : base.options), ...own.options]),
  };
}
