import { type Position, SqlError } from '../sql-error.ts';

export interface Token {
  /** A `word` is a keyword or a name, a `name` is in backticks, and `code` is between `$$` and `$$`. */
  kind: 'word' | 'name' | 'string' | 'binary' | 'number' | 'symbol' | 'code' | 'end';
  text: string;
  /** What a keyword or symbol is compared with: a word in upper case, a symbol itself, and otherwise empty. */
  key: string;
  at: Position;
}

/** Gives a param's value. It may throw a `SqlError`. */
export type Params = (name: string, at: Position) => string;

/** Stands in for a value that is not known yet. */
export function placeholder(name: string): string {
  return `\${${name}}`;
}

const LONGEST_SCRIPT = 1_000_000;

const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/y;
const WORD = /[\p{L}_][\p{L}\p{M}\p{N}_$]*/uy;
const SYMBOL = /<>|!=|<=|>=|=>|\|\||[-+*/%=<>(),.;[\]]/y;
const SPACE = /\s+|(?:--|\/\/)[^\r\n]*/y;
const PARAM = /\$\{([A-Za-z_][\w.-]*)\}/y;
const PARAMS_IN_TEXT = new RegExp(`(\\$?)${PARAM.source}`, 'g');

class Lexer {
  readonly tokens: Token[] = [];
  private readonly text: string;
  private readonly params: Params;
  private offset = 0;
  private at: Position = { line: 1, column: 1 };
  private inHint = false;

  constructor(text: string, params: Params) {
    this.text = text;
    this.params = params;
    while (this.offset < text.length) this.next();
    this.add('end', '', 0);
  }

  private next(): void {
    const space = this.match(SPACE);
    if (space) this.skip(space[0].length);
    else if (!(this.comment() || this.quoted() || this.plain() || this.param())) this.refuse();
  }

  private comment(): boolean {
    if (this.startsWith(this.inHint ? '*/' : '/*+')) {
      const mark = this.inHint ? '*/' : '/*+';
      this.inHint = !this.inHint;
      return this.add('symbol', mark, mark.length);
    }
    if (!this.startsWith('/*')) return false;
    this.skip(this.closing('*/', this.offset + 2, 'comment') + 2 - this.offset);
    return true;
  }

  private quoted(): boolean {
    if (this.startsWith('$$')) {
      this.skip(2);
      const end = this.closing('$$', this.offset, 'function body');
      return this.add('code', this.text.slice(this.offset, end), end + 2 - this.offset);
    }
    const prefix = this.match(/([xX]|[uU]&|_UTF-?(?:8|16))?'|`/y);
    if (!prefix) return false;
    const quote = prefix[0].at(-1)!;
    const start = this.offset + prefix[0].length;
    let end = start - 2;
    do end = this.closing(quote, end + 2, quote === '`' ? 'name' : 'string');
    while (this.text[end + 1] === quote);
    const text = this.text.slice(start, end).replaceAll(quote + quote, quote);
    const length = end + 1 - this.offset;
    if (quote === '`') return this.add('name', text, length);
    if (/^x/i.test(prefix[0])) return this.add('binary', text, length);
    return this.add('string', this.filled(/^u/i.test(prefix[0]) ? unescaped(text) : text), length);
  }

  private plain(): boolean {
    const word = this.match(WORD);
    const number = word ?? this.match(NUMBER);
    const found = number ?? this.match(SYMBOL);
    return found !== null && this.add(word ? 'word' : number ? 'number' : 'symbol', found[0], found[0].length);
  }

  /** Outside a string a param can only be a number, so that its value never becomes syntax. */
  private param(): boolean {
    const param = this.match(PARAM);
    if (!param) return false;
    const given = this.params(param[1]!, this.at);
    const value = given === placeholder(param[1]!) ? '1' : given;
    if (/^-?\d+(\.\d+)?$/.test(value)) return this.add('number', value, param[0].length);
    throw new SqlError(`the param ${param[1]} is not a number, so it must be in quotes: write '${param[0]}'`, this.at);
  }

  private refuse(): never {
    const character = String.fromCodePoint(this.text.codePointAt(this.offset)!);
    if (character !== '"')
      throw new SqlError(`the character ${JSON.stringify(character)} has no meaning here`, this.at);
    throw new SqlError("double quotes have no meaning: write 'text' for a string and `name` for a name", this.at);
  }

  private filled(text: string): string {
    return text.replace(PARAMS_IN_TEXT, (whole, isEscaped: string, name: string) =>
      isEscaped ? whole.slice(1) : this.params(name, this.at),
    );
  }

  private closing(mark: string, from: number, what: string): number {
    const end = this.text.indexOf(mark, from);
    if (end < 0) throw new SqlError(`this ${what} never ends: close it with ${mark}`, this.at);
    return end;
  }

  private startsWith(text: string): boolean {
    return this.text.startsWith(text, this.offset);
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.text);
  }

  private add(kind: Token['kind'], text: string, length: number): true {
    const key = kind === 'word' ? text.toUpperCase() : kind === 'symbol' ? text : '';
    this.tokens.push({ kind, text, key, at: this.at });
    this.skip(length);
    return true;
  }

  private skip(length: number): void {
    const lines = this.text.slice(this.offset, this.offset + length).split(/\r\n?|\n/);
    const { line, column } = this.at;
    this.at = { line: line + lines.length - 1, column: (lines.length > 1 ? 1 : column) + lines.at(-1)!.length };
    this.offset += length;
  }
}

function unescaped(text: string): string {
  return text.replace(/\\(?:\\|([\da-f]{4}))/gi, (_, hex?: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : '\\',
  );
}

export function tokenize(script: string, params: Params): Token[] {
  if (script.length > LONGEST_SCRIPT) {
    throw new SqlError(`a script may have ${LONGEST_SCRIPT} characters: split it into jobs`, { line: 1, column: 1 });
  }
  return new Lexer(script.replace(/^\uFEFF/, ''), params).tokens;
}
