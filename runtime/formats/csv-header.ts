/** What the first row of a CSV file says about the others. */
import { CsvDialect } from './csv-dialect.ts';

export interface CsvHeader {
  text: string;
  dialect: CsvDialect;
  names: string[];
}

const DELIMITERS = [',', ';', '\t', '|'];
/** Spreadsheets write a blank row as its separators. */
const BLANK_ROW = /^[\s,;|]*$/;

function delimiterIn(unquoted: string): string {
  const [found = ',', other] = DELIMITERS.filter((delimiter) => unquoted.includes(delimiter));
  if (other === undefined) return found;
  const both = `${JSON.stringify(found)} and ${JSON.stringify(other)}`;
  throw new SyntaxError(`the header holds both ${both}: say which separates fields, with csv({ delimiter })`);
}

/** Undefined for a blank row, below which the header is still to come. */
export function parseHeader(text: string, givenDelimiter?: string): CsvHeader | undefined {
  if (BLANK_ROW.test(text)) return undefined;
  if (/^sep=.$/i.test(text)) throw new SyntaxError(`the header must come first: remove the line "${text}"`);
  if (text.includes('\0')) throw new SyntaxError('the header holds a zero byte: save the file as UTF-8 text');
  if (text.includes('\r') && !text.includes('\n')) throw new SyntaxError('its lines end with CR alone: use LF or CRLF');
  const unquoted = text.replace(/"[^"]*"/g, '_');
  const delimiter = givenDelimiter ?? delimiterIn(unquoted);
  const later = unquoted.split(delimiter).slice(1);
  const isPadded = later.length > 0 && later.every((name) => name.startsWith(' '));
  const dialect = new CsvDialect({ delimiter, quote: '"', escape: '' }, isPadded);
  return { text, dialect, names: dialect.split(text).map((name) => name.trim()) };
}
