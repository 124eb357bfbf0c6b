import { checkOptionNames } from '../sdk/options.ts';
import { type Decoded, NOTHING } from './changes.ts';
import { CsvDialect } from './csv-dialect.ts';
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

const DELIMITERS = [',', ';', '\t', '|'];

function dialectOf(delimiter: string): CsvDialect {
  return new CsvDialect({ delimiter, quote: '"', escape: '' });
}

function delimiterIn(header: string): string {
  const unquoted = header.replace(/"[^"]*"/g, '');
  const [found = ',', other] = DELIMITERS.filter((delimiter) => unquoted.includes(delimiter));
  if (other === undefined) return found;
  const both = `${JSON.stringify(found)} and ${JSON.stringify(other)}`;
  throw new SyntaxError(`the header holds both ${both}: say which separates fields, with csv({ delimiter })`);
}

function checkColumns(columns: readonly string[]): void {
  const twice = columns.find((name, index) => columns.indexOf(name) !== index);
  if (twice !== undefined) throw new SyntaxError(`two columns are named "${twice}"`);
  if (columns.includes('__proto__')) throw new SyntaxError('no column can be named "__proto__"');
}

function readHeader<T>(text: string, options: CsvOptions): Format<T> {
  if (/^sep=.$/i.test(text)) throw new SyntaxError(`the header must come first: remove the line "${text}"`);
  if (text.includes('\r') && !text.includes('\n')) throw new SyntaxError('its lines end with CR alone: use LF or CRLF');
  const delimiter = options.delimiter ?? delimiterIn(text);
  const columns =
    options.columns ??
    dialectOf(delimiter)
      .split(text)
      .map((name) => name.trim());
  return csv({ delimiter, columns, header: false });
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
  const dialect = dialectOf(delimiter);
  let columns = options.columns ?? [];
  checkColumns(columns);
  const row = (cells: readonly string[]): string => cells.map((cell) => dialect.field(cell)).join(delimiter) || '""';

  function decodeText(text: string): Decoded<T> {
    const fields = dialect.split(text);
    // Spreadsheets write a blank row as its separators.
    if (fields.every((field) => field.trim() === '') && !text.includes('"')) return NOTHING;
    if (fields.length !== columns.length) {
      throw new SyntaxError(`the row has ${fields.length} fields, but there are ${columns.length} columns`);
    }
    const record: Record<string, string> = {};
    for (let index = 0; index < fields.length; index++) record[columns[index]!] = fields[index]!;
    return record as T;
  }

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

  return {
    name: 'csv',
    decode: (bytes) => decodeText(textOf(bytes).replace(/\r?\n$/, '')),
    decodeText,
    encode,
    continues: (line, continued) => dialect.continues(line, continued),
    header: header ? { read: (text) => readHeader(text, options), write: () => row(columns) } : undefined,
  };
}
