import { NOTHING } from '../../../formats/changes.ts';
import { CsvDialect } from '../../../formats/csv-dialect.ts';
import { isNested } from '../../expressions/type-families.ts';
import type { Field, Row, SqlType } from '../../types.ts';
import type { TableOptions } from '../options.ts';
import { misfit, type TextReader, type TextStyle, textReader, textWriter } from './scalar-text.ts';
import { type FormatKind, textDecoders } from './table-format.ts';

interface CsvSettings extends TextStyle {
  /** Between the elements of an array, and the fields of a nested row. */
  elementDelimiter: string;
  nullLiteral: string | undefined;
  lenient: boolean;
}

function checkType({ name, type }: Field, options: TableOptions): void {
  const inner =
    type.name === 'ROW' ? type.fields.map((field) => field.type) : type.name === 'ARRAY' ? [type.element] : [];
  if (type.name === 'MAP' || inner.some(isNested)) {
    throw options.error(`CSV cannot hold the column ${name}: it has no maps, and nests one level deep. Use 'json'`);
  }
}

function characterOption(options: TableOptions, name: string, fallback: string): string {
  const given = options.text(name) ?? fallback;
  const character = given.replace(/^\\(?:t|u([\da-f]{4}))$/i, (_, code) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : '\t',
  );
  if (given !== fallback && !/^[^\r\n]$/.test(character)) throw options.invalid(name, 'must be one character');
  return character;
}

function shapeReader(type: SqlType, column: string, settings: CsvSettings): TextReader {
  const split = (text: string): string[] => (text === '' ? [] : text.split(settings.elementDelimiter));
  if (type.name === 'ARRAY') {
    const element = cellReader(type.element, column, settings);
    return (text) => split(text).map(element);
  }
  const read = textReader(type);
  if (type.name.startsWith('TIMESTAMP')) return (text) => read(text.trim());
  if (type.name !== 'ROW') return read;
  const readers = type.fields.map((field) => cellReader(field.type, `${column}.${field.name}`, settings));
  return (text) => {
    const cells = split(text);
    return cells.length === readers.length ? readers.map((cell, index) => cell(cells[index]!)) : undefined;
  };
}

function cellReader(type: SqlType, column: string, settings: CsvSettings): (text: string) => unknown {
  const read = shapeReader(type, column, settings);
  // An empty cell is how NULL is written without a literal for it, but Flink reads a value in it for these types.
  const emptyIsNull = !['CHAR', 'VARCHAR', 'BINARY', 'VARBINARY', 'ARRAY', 'BOOLEAN'].includes(type.name);
  return (text) => {
    if (text === settings.nullLiteral || (emptyIsNull && text === '')) return null;
    const value = read(text);
    if (value !== undefined) return value;
    if (settings.lenient) return null;
    const error = misfit(column, type, JSON.stringify(text));
    if (text.trim().toLowerCase() === column.toLowerCase())
      error.message += '. A CSV table has no header: remove that row';
    throw error;
  };
}

function cellWriter(type: SqlType, settings: CsvSettings): (value: unknown) => string {
  let write = textWriter(type, settings);
  if (type.name === 'ARRAY') {
    const element = cellWriter(type.element, settings);
    write = (array: unknown[]) => array.map(element).join(settings.elementDelimiter);
  } else if (type.name === 'ROW') {
    const writers = type.fields.map((field) => cellWriter(field.type, settings));
    write = (row: Row) => writers.map((cell, index) => cell(row[index])).join(settings.elementDelimiter);
  }
  return (value) => (value === null ? (settings.nullLiteral ?? '') : write(value as never));
}

export const csv: FormatKind = {
  options: [
    'field-delimiter',
    'disable-quote-character',
    'quote-character',
    'allow-comments',
    'ignore-parse-errors',
    'array-element-delimiter',
    'escape-character',
    'null-literal',
    'write-bigdecimal-in-scientific-notation',
  ],
  configure(options, allFields) {
    for (const field of allFields) checkType(field, options);
    const unquoted = options.flag('disable-quote-character');
    if (unquoted && options.has('quote-character')) {
      throw options.invalid('quote-character', 'cannot go with disable-quote-character');
    }
    const delimiter = characterOption(options, 'field-delimiter', ',');
    const quote = unquoted ? '' : characterOption(options, 'quote-character', '"');
    const dialect = new CsvDialect({ delimiter, quote, escape: characterOption(options, 'escape-character', '') });
    const hasComments = options.flag('allow-comments');
    const isComment = (line: string): boolean => hasComments && line.trimStart().startsWith('#');
    const settings: CsvSettings = {
      separator: ' ',
      plainDecimals: !options.flag('write-bigdecimal-in-scientific-notation', true),
      elementDelimiter: characterOption(options, 'array-element-delimiter', ';'),
      nullLiteral: options.text('null-literal'),
      lenient: options.flag('ignore-parse-errors'),
    };
    return {
      create(fields, wanted) {
        const readers = wanted.map((field) => {
          if (!field) return () => null;
          const index = fields.indexOf(field);
          const read = cellReader(field.type, field.name, settings);
          return (cells: string[]) => (index < cells.length ? read(cells[index]!) : null);
        });
        const read = (text: string): Row | typeof NOTHING => {
          if (isComment(text) || text === '') return NOTHING;
          const cells = dialect.split(text.endsWith('\n') ? text.replace(/\r?\n$/, '') : text);
          if (cells.length > fields.length || (cells.length < fields.length && !settings.lenient)) {
            const hint = cells.length === 1 ? ". If another character separates them, set 'csv.field-delimiter'" : '';
            throw new SyntaxError(`the row has ${cells.length} fields, but the table has ${fields.length}${hint}`);
          }
          return readers.map((cell) => cell(cells));
        };
        const writers = fields.map(({ type }) => cellWriter(type, settings));
        return {
          name: 'csv',
          ...textDecoders(read, wanted, settings.lenient),
          encode: (row) =>
            writers.map((write, index) => dialect.field(write(row[index]))).join(delimiter) || dialect.quoted(''),
          continues: (line, continued) => (continued || !isComment(line)) && dialect.continues(line, continued),
        };
      },
    };
  },
};
