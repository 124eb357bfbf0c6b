import { type Position, SqlError } from '../sql-error.ts';
import type { Name } from './ast.ts';
import type { Token } from './tokens.ts';

const DEEPEST = 100;
const MOST_COLUMNS = 5000;

/** Flink reserves many more words. These are the ones that the grammar needs. */
const RESERVED = new Set(
  `ALL AND AS BETWEEN BY CASE CREATE CROSS DISTINCT ELSE END EXCEPT EXISTS FALSE FETCH FOR FROM FULL GROUP HAVING IN INNER
  INSERT INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT MATCH_RECOGNIZE NATURAL NOT NULL OFFSET ON OR ORDER OUTER
  OVER PARTITION QUALIFY RIGHT SELECT SIMILAR TABLE TABLESAMPLE THEN TRUE UNION UNNEST USING VALUES WHEN WHERE WINDOW
  WITH`.split(/\s+/),
);

const AFTER_QUERY = new Set([')', ';', 'UNION', 'INTERSECT', 'EXCEPT', 'ORDER', 'LIMIT', 'OFFSET', 'FETCH']);

/** A place in a script's tokens. Keywords are given in upper case, and several in a row as one string. */
export class Reader {
  private readonly tokens: Token[];
  private index = 0;
  private depth = 0;

  constructor(tokens: Token[]) {
    this.tokens = tokens;
  }

  get at(): Position {
    return this.peek().at;
  }

  peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? this.tokens.at(-1)!;
  }

  next(): Token {
    const token = this.peek();
    this.index++;
    return token;
  }

  sees(keys: string): boolean {
    return keys.split(' ').every((key, ahead) => this.peek(ahead).key === key);
  }

  accept(keys: string): boolean {
    if (!this.sees(keys)) return false;
    this.index += keys.split(' ').length;
    return true;
  }

  acceptAny<Keys extends string>(...choices: Keys[]): Keys | undefined {
    return choices.find((keys) => this.accept(keys));
  }

  expect<Keys extends string>(...choices: Keys[]): Keys {
    return this.acceptAny(...choices) ?? this.expected(choices.join(' or '));
  }

  /** A string is never repeated, since it may be a password. */
  expected(what: string): never {
    const { kind, text } = this.peek();
    const found = { string: 'a string', code: 'a function body', end: 'the end of the script' }[kind as string];
    this.fail(`expected ${what}, and found ${found ?? text}`);
  }

  fail(message: string, at = this.at): never {
    throw new SqlError(message, at);
  }

  /** Fails if the next words are one of the keys, with its advice. */
  refuse(advice: Record<string, string>): void {
    for (const [keys, instead] of Object.entries(advice)) {
      if (this.sees(keys)) this.fail(`${keys} is not supported: ${instead}`);
    }
  }

  seesName(ahead = 0): boolean {
    const { kind, key } = this.peek(ahead);
    return kind === 'name' || (kind === 'word' && !RESERVED.has(key));
  }

  name(what = 'a name'): Name {
    if (this.seesName()) return this.take(this.peek().kind, what);
    const { kind, text } = this.peek();
    if (kind !== 'word') this.expected(what);
    this.fail(`expected ${what}, and found the keyword ${text}. As a name, write it in backticks: \`${text}\``);
  }

  take(kind: Token['kind'], what: string): Name {
    if (this.peek().kind !== kind) this.expected(what);
    const { text, at } = this.next();
    return { text, at };
  }

  integer(what: string, least: number, most: number): number {
    const { text, at } = this.take('number', what);
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    this.fail(`${what} must be a whole number from ${least} to ${most}`, at);
  }

  list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }

  /** Planning takes time by the square of their number. */
  columns<T>(column: () => T): T[] {
    const columns = this.list(column);
    if (columns.length > MOST_COLUMNS) this.fail(`a table or SELECT may have ${MOST_COLUMNS} columns: split it`);
    return columns;
  }

  parenthesized<T>(inside: () => T): T {
    this.expect('(');
    const result = this.nested(inside);
    this.expect(')');
    return result;
  }

  names(): Name[] {
    return this.parenthesized(() => this.list(() => this.name('a column')));
  }

  /** Whether all that follows, up to a closing parenthesis or the statement's end, is one query. */
  seesQuery(): boolean {
    let opened = 0;
    while (opened <= DEEPEST && this.peek(opened).key === '(') opened++;
    if (!['SELECT', 'WITH', 'VALUES'].includes(this.peek(opened).key)) return false;
    // Each parenthesis that it starts with must be followed by more of a query, and not by an alias or an operator.
    for (let ahead = opened, depth = opened; opened > 0 && this.peek(ahead).kind !== 'end'; ahead++) {
      depth += { '(': 1, ')': -1 }[this.peek(ahead).key] ?? 0;
      if (depth >= opened) continue;
      if (!AFTER_QUERY.has(this.peek(ahead + 1).key) && this.peek(ahead + 1).kind !== 'end') return false;
      opened = depth;
    }
    return true;
  }

  nested<T>(inside: () => T): T {
    if (++this.depth > DEEPEST) this.fail(`this is nested more than ${DEEPEST} levels deep: move parts into views`);
    const result = inside();
    this.depth--;
    return result;
  }
}
