import { type Decoded, mapDecoded, NOTHING } from '../../../formats/changes.ts';
import type { Format } from '../../../formats/format.ts';
import { textOf } from '../../../formats/text.ts';
import type { Field, Row } from '../../types.ts';
import type { Column, MetadataTypes } from '../columns.ts';
import type { TableOptions } from '../options.ts';

/** A format with its options applied. */
export interface TableFormat {
  /** Whether it holds updates and deletes. */
  changelog?: boolean;
  /** What it can say about each row besides its fields. */
  metadata?: MetadataTypes;
  /**
   * Writes rows of all `fields`, and reads rows with a cell for each of `wanted`: one of `fields`, one of its own
   * metadata columns, or a gap, which is left NULL. So may be the `unused` fields within them.
   */
  create(fields: readonly Field[], wanted: readonly (Column | undefined)[], unused?: ReadonlySet<Field>): Format<Row>;
}

export interface FormatKind {
  /** Without the prefix that names the format. */
  options: readonly string[];
  /** What to do instead of those of Flink's options that it lacks. */
  refused?: Record<string, string>;
  /** Throws a `SqlError` for options or field types that it cannot take. */
  configure(options: TableOptions, fields: readonly Field[]): TableFormat;
}

/** The steps that follow rely on NOT NULL, so a row that breaks it is refused here. */
export function checkingNulls(wanted: readonly (Column | undefined)[]): (row: Row) => Row {
  const required = wanted.flatMap((column, index) =>
    column && !column.metadata && !column.type.nullable ? index : [],
  );
  return (row) => {
    for (const index of required) {
      if (row[index] === null) throw new TypeError(`the column ${wanted[index]!.name} is NOT NULL, but has no value`);
    }
    return row;
  };
}

/** Both of a text format's ways to decode. A lenient one passes over a message that it cannot read. */
export function textDecoders(
  read: (text: string) => Decoded<Row>,
  wanted: readonly (Column | undefined)[],
  lenient: boolean,
): Pick<Format<Row>, 'decode' | 'decodeText'> {
  const check = checkingNulls(wanted);
  const allNullable = wanted.every((column) => column?.type.nullable ?? true);
  const decodeText = allNullable ? read : (text: string) => mapDecoded(read(text), check);
  const decode = (bytes: Buffer): Decoded<Row> => decodeText(textOf(bytes));
  return lenient ? { decode: orNothing(decode), decodeText: orNothing(decodeText) } : { decode, decodeText };
}

function orNothing<Input>(decode: (input: Input) => Decoded<Row>): (input: Input) => Decoded<Row> {
  return (input) => {
    try {
      return decode(input);
    } catch {
      return NOTHING;
    }
  };
}
