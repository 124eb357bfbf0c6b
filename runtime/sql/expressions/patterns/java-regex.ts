/** Java's regular expressions, rewritten for JavaScript. What has no counterpart is refused. */
import { SqlError } from '../../sql-error.ts';

const LINE_ENDS = String.raw`\n\r\x85\u2028\u2029`;
const INPUT_END = String.raw`(?![\s\S])`;
const LAST_LINE_END = String.raw`(?=(?:\r\n|[${LINE_ENDS}])?${INPUT_END})`;

/** The members of each class. Java's are ASCII where JavaScript's are not. */
const CLASSES = new Map(
  Object.entries({
    d: '0-9',
    w: String.raw`\w`,
    s: String.raw`\t-\r\x20`,
    h: String.raw`\t\u180e\p{Zs}`,
    v: String.raw`\v\f${LINE_ENDS}`,
    Lower: 'a-z',
    Upper: 'A-Z',
    Alpha: 'a-zA-Z',
    Digit: '0-9',
    Alnum: 'a-zA-Z0-9',
    XDigit: '0-9a-fA-F',
    Punct: String.raw`\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e`,
    Graph: String.raw`\x21-\x7e`,
    Print: String.raw`\x20-\x7e`,
    Blank: String.raw`\t\x20`,
    Space: String.raw`\t-\r\x20`,
    Cntrl: String.raw`\x00-\x1f\x7f`,
  }),
);

const ESCAPES = new Map(
  Object.entries({
    A: String.raw`(?<![\s\S])`,
    z: INPUT_END,
    Z: LAST_LINE_END,
    R: String.raw`(?:\r\n|[\v\f${LINE_ENDS}])`,
    a: String.raw`\x07`,
    e: String.raw`\x1b`,
  }),
);

const ESCAPE =
  /\\(?:Q(?<quoted>.*?)(?:\\E|$)|[pP](?:\{(?<property>[^}]*)\}|(?<letter>\w))|x\{(?<hex>\w+)\}|0(?<octal>[0-3]?[0-7]{1,2})|x\w\w|u\w{4}|k<\w+>|c\w|.)/suy;
const REPEAT = /(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?/y;
const GROUP = /\((?:\?(?:[:=!>]|<[=!]|<\w+>|[-a-zA-Z]*[:)]))?/y;

/** A regular expression that matches just this text. */
export function quoteRegex(text: string): string {
  return text.replace(/[^\w]/gu, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
}

/** It has the `g` flag. Null when the pattern is invalid. */
export function compileJavaRegex(pattern: string): RegExp | null {
  const prefix = /^(?:\(\?[imsu]+\))*/.exec(pattern)![0];
  const flags = [...'ims'].filter((flag) => prefix.includes(flag)).join('');
  try {
    return new RegExp(new Translation(pattern, prefix.length, flags).rest(), `gv${flags}`);
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

class Translation {
  readonly #pattern: string;
  readonly #flags: string;
  #at: number;

  constructor(pattern: string, start: number, flags: string) {
    this.#pattern = pattern;
    this.#at = start;
    this.#flags = flags;
  }

  rest(): string {
    let source = '';
    while (this.#at < this.#pattern.length) source += this.#piece();
    return source;
  }

  #piece(): string {
    const repeat = this.#take(REPEAT)?.[0];
    if (repeat && repeat.length > 1 && repeat.endsWith('+'))
      this.#refuse(`the possessive ${repeat}`, 'Drop its last +');
    const group = repeat ? undefined : this.#take(GROUP)?.[0];
    if (group === '(?>') this.#refuse('an atomic group', 'Write (?: instead');
    if (group && /^\(\?[-a-zA-Z]/.test(group)) this.#refuse(group, 'Only (?i), (?m) and (?s) work, at its start');
    const known = repeat ?? group ?? this.#escape();
    if (known !== undefined) return known;
    const character = this.#character();
    if (character === '[') return this.#characterClass();
    if (character === '$') return this.#flags.includes('m') ? '$' : LAST_LINE_END;
    if (character === '.') return this.#flags.includes('s') ? '.' : `[^${LINE_ENDS}]`;
    return '^|){'.includes(character) ? character : quoteRegex(character);
  }

  /** Reads on from after its opening bracket. */
  #characterClass(): string {
    const negation = this.#take(/\^/y) ? '^' : '';
    const intersected = [''];
    do {
      if (this.#take(/&&/y)) intersected.push('');
      const first = this.#member();
      const isRange = !first.startsWith('[') && this.#take(/-(?![[\]])/y);
      intersected[intersected.length - 1] += isRange ? `${first}-${this.#member()}` : first;
    } while (!this.#take(/\]/y));
    return `[${negation}${intersected.length === 1 ? intersected[0] : `[${intersected.join(']&&[')}]`}]`;
  }

  #member(): string {
    return this.#escape() ?? (this.#take(/\[/y) ? this.#characterClass() : quoteRegex(this.#character()));
  }

  #escape(): string | undefined {
    const match = this.#take(ESCAPE);
    if (!match) return undefined;
    const { quoted, property, letter, hex, octal } = match.groups!;
    const name = match[0].slice(1);
    if (quoted !== undefined) return quoteRegex(quoted);
    if (hex) return `\\u{${hex}}`;
    if (octal) return quoteRegex(String.fromCharCode(Number.parseInt(octal, 8)));
    if (name === 'G' || name === 'X') this.#refuse(match[0], 'Write it another way');
    const className = property ?? letter;
    const members = className === undefined ? CLASSES.get(name.toLowerCase()) : this.#property(className);
    if (members) return `[${/^[A-Z]/.test(name) ? '^' : ''}${members}]`;
    return ESCAPES.get(name) ?? (/^[a-zA-Z\d]/.test(name) ? match[0] : quoteRegex(name));
  }

  #property(name: string): string {
    const bare = name.replace(/^Is/, '');
    const members = CLASSES.get(name) ?? [`\\p{${bare}}`, `\\p{Script=${bare}}`].find(isValid);
    return members ?? this.#refuse(`\\p{${name}}`, 'Name a Unicode category or script, such as \\p{L} or \\p{IsHan}');
  }

  #character(): string {
    const character = this.#take(/[^\\]/uy)?.[0];
    if (character === undefined) throw new SyntaxError('the pattern ends too soon');
    return character;
  }

  #take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.#at;
    const match = token.exec(this.#pattern);
    if (match) this.#at = token.lastIndex;
    return match;
  }

  #refuse(what: string, advice: string): never {
    throw new SqlError(`the regular expression '${this.#pattern}' has ${what}, which is not supported. ${advice}`);
  }
}

function isValid(source: string): boolean {
  try {
    return Boolean(new RegExp(source, 'v'));
  } catch {
    return false;
  }
}
