import { checkOptionNames } from '../sdk/options.ts';
import { type Decoded, NOTHING } from './changes.ts';
import { CsvDialect } from './csv-dialect.ts';
import { type CsvHeader, parseHeader } from './csv-header.ts';
import type { Format } from './format.ts';
import { json } from './json.ts';
import { textOf } from './text.ts';

export interface CsvOptions {
  /** One character. By default it is read from the header, which may use `,`, `;`, a tab or `|`, and written as `,`. */
  delimiter?: string;
  /** The names of the fields. By default they are those in the header, or those of the first record written. */
  columns?: readonly string[];
  /** Whether files begin with a row of names. The default is true. Without one, as in Kafka, give `columns`. */
  header?: boolean;
}

const HEADER_FIRST = 'The header must come first, with no title above it';

function checkColumns(columns: readonly string[]): void {
  const twice = columns.find((name, index) => name !== '' && columns.indexOf(name) !== index);
  if (twice !== undefined) throw new SyntaxError(`two columns are named "${twice}"`);
  if (columns.includes('__proto__')) throw new SyntaxError('no column can be named "__proto__"');
}

function rowReader<T>(
  dialect: CsvDialect,
  columns: readonly string[],
  header?: CsvHeader,
): Pick<Format<T>, 'decode' | 'decodeText' | 'continues'> {
  checkColumns(columns);
  const repeated = columns.length > 1 ? header?.text : undefined;
  const advice = header ? `. ${HEADER_FIRST}` : '';

  function decodeText(text: string): Decoded<T> {
    if (text === repeated) throw new SyntaxError('the row repeats the header, as it does where files were joined');
    const fields = dialect.split(text);
    // Spreadsheets write a blank row as its separators.
    if (fields.every((field) => field.trim() === '') && !text.includes('"')) return NOTHING;
    if (fields.length !== columns.length) {
      const mismatch = `the row has ${fields.length} fields, but there are ${columns.length} columns`;
      throw new SyntaxError(
        fields.length > columns.length ? `${mismatch}. Quote a field that holds the separator${advice}` : mismatch,
      );
    }
    const record: Record<string, string> = {};
    for (let index = 0; index < fields.length; index++) {
      // pandas and R leave the first column, which holds their index, without a name.
      if (columns[index] !== '' || index === 0) record[columns[index]!] = fields[index]!;
      else if (fields[index]!.trim() !== '')
        throw new SyntaxError(`column ${index + 1} has a value but no name${advice}`);
    }
    return record as T;
  }

  return {
    decode: (bytes) => decodeText(textOf(bytes).replace(/\r?\n$/, '')),
    decodeText,
    continues: (line, continued) => dialect.continues(line, continued),
  };
}

function cellOf(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (typeof value !== 'object') return String(value);
  const text = json.encode(value);
  return text.startsWith('"') ? JSON.parse(text) : text;
}

/** Comma-separated values, as objects. Every field is read as text. */
export function csv<T = Record<string, string>>(options: CsvOptions = {}): Format<T> {
  checkOptionNames('csv', options, ['delimiter', 'columns', 'header']);
  const { delimiter = ',', header = true } = options;
  if (!/^[^"\r\n]$/.test(delimiter)) throw new TypeError('csv: delimiter must be one character, and not a quote');
  if (!header && !options.columns?.length) throw new TypeError('csv: without a header it needs columns');
  const dialect = new CsvDialect({ delimiter, quote: '"', escape: '' });
  let columns = options.columns ?? [];
  const row = (cells: readonly string[]): string => cells.map((cell) => dialect.field(cell)).join(delimiter) || '""';

  function encode(record: T): string {
    if (typeof record !== 'object' || record === null || Symbol.iterator in record) {
      throw new TypeError('only an object with named fields can be written as CSV');
    }
    if (!options.columns) {
      if (columns.length === 0) columns = Object.keys(record);
      const extra = Object.keys(record).find((name, index) => name !== columns[index] && !columns.includes(name));
      if (extra) throw new TypeError(`the first record had no field "${extra}": list them all with csv({ columns })`);
    }
    const cells = columns.map((name) => cellOf((record as Record<string, unknown>)[name]));
    // With a quote, so that it is not taken for a blank row.
    return cells.some(Boolean) ? row(cells) : `""${delimiter.repeat(Math.max(0, cells.length - 1))}`;
  }

  function readHeader(text: string): Format<T> {
    const found = parseHeader(text, options.delimiter);
    if (!found) return format;
    return { name: 'csv', encode, ...rowReader(found.dialect, options.columns ?? found.names, found) };
  }

  const format: Format<T> = {
    name: 'csv',
    ...rowReader(dialect, columns),
    encode,
    header: header ? { read: readHeader, write: () => row(columns) } : undefined,
  };
  return format;
}
