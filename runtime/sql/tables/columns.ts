/** A table's physical and metadata columns. */
import { cast, compileExpression } from '../expressions/index.ts';
import { SqlError } from '../sql-error.ts';
import type { TableDefinition } from '../table.ts';
import { type Row, type SqlType, UNBOUNDED_LENGTH } from '../types.ts';

export type Column = TableDefinition['columns'][number];

export type MetadataTypes = Readonly<Record<string, { type: SqlType }>>;
export type ReadableMetadata<From> = Readonly<Record<string, { type: SqlType; read(from: From): unknown }>>;

export const STRING: SqlType = { name: 'VARCHAR', length: UNBOUNDED_LENGTH, nullable: true };
export const INSTANT: SqlType = { name: 'TIMESTAMP_LTZ', precision: 3, nullable: true };
export const BIGINT: SqlType = { name: 'BIGINT', nullable: true };

export function physicalColumns({ columns }: TableDefinition): Column[] {
  return columns.filter(({ metadata }) => !metadata);
}

/** The columns of the rows that a sink is given. */
export function storedColumns({ columns }: TableDefinition): Column[] {
  return columns.filter(({ metadata }) => !metadata?.virtual);
}

/** Converts between a piece of metadata's own type and the one that its column declares. */
export function converter(from: SqlType, to: SqlType, { timeZone }: TableDefinition): (value: unknown) => unknown {
  const expression = cast({ kind: 'column', index: 0, type: from }, to);
  const convert = compileExpression(expression, { timeZone, functions: new Map() });
  return (value) => convert([value]);
}

/** Refuses metadata columns that are not among `known`, or whose type it cannot be converted to or from. */
export function checkMetadata(table: TableDefinition, use: 'read' | 'written', known: MetadataTypes = {}): void {
  for (const { name, type, metadata } of use === 'read' ? table.columns : storedColumns(table)) {
    if (!metadata) continue;
    const refuse = (problem: string): SqlError => new SqlError(`Table ${table.name}: ${problem}`, table.position);
    if (!Object.hasOwn(known, metadata.key)) {
      const keys = Object.keys(known).map((key) => `'${key}'`);
      const cure = use === 'read' ? '' : `Declare ${name} VIRTUAL. `;
      throw refuse(
        `the metadata '${metadata.key}' cannot be ${use}. ${cure}There is ${keys.join(', ') || 'none that can'}`,
      );
    }
    const own = known[metadata.key]!.type;
    try {
      if (use === 'read') converter(own, type, table);
      else converter(type, own, table);
    } catch (error) {
      throw error instanceof SqlError ? refuse(`the metadata column ${name}: ${error.message}`) : error;
    }
  }
}

/** Fills in the cells of those `columns` that are among `known`. */
export function metadataReaders<From>(
  columns: readonly (Column | undefined)[],
  known: ReadableMetadata<From>,
  table: TableDefinition,
): (row: Row, from: From) => Row {
  const cells = columns.flatMap((column, index) => {
    if (!column?.metadata || !Object.hasOwn(known, column.metadata.key)) return [];
    const { type, read } = known[column.metadata.key]!;
    return { index, read, convert: converter(type, column.type, table) };
  });
  return (row, from) => {
    for (const { index, read, convert } of cells) row[index] = convert(read(from));
    return row;
  };
}
