export interface CsvSyntax {
  delimiter: string;
  /** Empty where nothing is quoted. */
  quote: string;
  /** Takes the next character as it is. Empty for none. */
  escape: string;
}

const ESCAPED: Record<string, string> = { 0: '\0', n: '\n', r: '\r', t: '\t' };

/**
 * Splits and joins the fields of one record. CSV libraries parse whole streams, and a source needs single records:
 * those of Kafka, and those at a checkpointed offset of a file.
 */
export class CsvDialect {
  readonly #syntax: CsvSyntax;
  readonly #special: RegExp;
  readonly #isPadded: boolean;

  /** In padded text, as in `a, b`, the spaces before a field are not part of it. */
  constructor(syntax: CsvSyntax, isPadded = false) {
    this.#syntax = syntax;
    this.#isPadded = isPadded;
    const characters = [...Object.values(syntax).join('')].map((one) => `\\u{${one.codePointAt(0)!.toString(16)}}`);
    this.#special = new RegExp(`[\\r\\n${characters.join('')}]|^[\\s#]|\\s$`, 'u');
  }

  split(text: string): string[] {
    if (!this.#isPadded && this.#isPlain(text)) return text.split(this.#syntax.delimiter);
    const fields: string[] = [];
    if (this.#scan(text, false, fields)) throw new SyntaxError(`the quote of field ${fields.length} is never closed`);
    return fields;
  }

  /** Whether a line ends inside quotes. */
  continues(line: string, continued: boolean): boolean {
    return this.#isPlain(line) ? continued : this.#scan(line, continued);
  }

  /** Quotes a field that would otherwise be read differently. */
  field(text: string): string {
    return this.#special.test(text) ? this.quoted(text) : text;
  }

  quoted(text: string): string {
    const { quote, escape: mark, delimiter } = this.#syntax;
    const escaped = mark ? text.split(mark).join(mark + mark) : text;
    if (quote) return quote + escaped.split(quote).join(quote + quote) + quote;
    if (mark)
      return escaped
        .split(delimiter)
        .join(mark + delimiter)
        .split('\n')
        .join(`${mark}n`);
    if (!text.includes(delimiter) && !text.includes('\n')) return text;
    throw new TypeError('a field holds the delimiter or a line break, and there is no quote or escape character');
  }

  #isPlain(text: string): boolean {
    const { quote, escape: mark } = this.#syntax;
    return !(quote && text.includes(quote)) && !(mark && text.includes(mark));
  }

  /** Gives whether the text ends inside quotes. A quote in the middle of a field is an ordinary character. */
  #scan(text: string, startsQuoted: boolean, fields?: string[]): boolean {
    const { delimiter, quote, escape: mark } = this.#syntax;
    let state: 'start' | 'bare' | 'quoted' | 'closed' = startsQuoted ? 'quoted' : 'start';
    let field = '';
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      const character = text[at]!;
      if (character === delimiter && state !== 'quoted') {
        fields?.push(field + text.slice(from, at));
        field = '';
        state = 'start';
      } else if (state === 'closed') {
        if (fields && character > ' ')
          throw new SyntaxError(`text follows the closing quote of field ${fields.length + 1}`);
      } else if (character === quote && state === 'start') state = 'quoted';
      else if (character === quote && state === 'quoted') {
        field += text.slice(from, at);
        if (text[at + 1] === quote) field += text[++at];
        else state = 'closed';
      } else if (!(this.#isPadded && state === 'start' && character === ' ')) {
        if (state === 'start') state = 'bare';
        if (character !== mark) continue;
        const next = text.charAt(at + 1);
        field += text.slice(from, at++) + (ESCAPED[next] ?? next);
      }
      from = at + 1;
    }
    fields?.push(field + text.slice(from));
    return state === 'quoted';
  }
}
