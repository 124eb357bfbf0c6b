import { closest, distance } from 'fastest-levenshtein';
import { messageOf } from '../../../api/errors.ts';
import { parseDuration } from '../../../api/units.ts';
import { SqlError } from '../sql-error.ts';
import type { TableDefinition } from '../table.ts';

/** Any table may have these. Apart from the connector and the idle timeout, they only tune Flink. */
const COMMON = [
  'connector',
  'scan.parallelism',
  'sink.parallelism',
  ...['idle-timeout', 'emit.strategy', 'alignment.group', 'alignment.max-drift', 'alignment.update-interval'].map(
    (name) => `scan.watermark.${name}`,
  ),
];
const MOST_LISTED = 12;

/** Reads a table's WITH clause. A value may be a secret, so no message repeats one. */
export class TableOptions {
  readonly table: TableDefinition;
  readonly #prefix: string;

  constructor(table: TableDefinition, prefix = '') {
    this.table = table;
    this.#prefix = prefix;
  }

  below(prefix: string): TableOptions {
    return new TableOptions(this.table, this.#prefix + prefix);
  }

  names(): string[] {
    const own = [...this.table.options.keys()].filter((name) => name.startsWith(this.#prefix));
    return own.map((name) => name.slice(this.#prefix.length));
  }

  /** Refuses every other option. `refused` says what to do instead of those of Flink's that cannot be honoured. */
  allow(own: readonly string[], refused: Readonly<Record<string, string>> = {}): void {
    const known = [...own, ...COMMON];
    const name = this.names().find((given) => !known.includes(given));
    if (name === undefined) return;
    if (Object.hasOwn(refused, name)) throw this.invalid(name, `is not supported: ${refused[name]}`);
    const nearest = known.find((option) => option.endsWith(`.${name}`)) ?? closest(name, known);
    const isNear = nearest.endsWith(name) || distance(name, nearest) <= Math.max(2, name.length / 3);
    const advice = isNear
      ? `Did you mean '${this.#prefix}${nearest}'?`
      : `The options include ${known.slice(0, MOST_LISTED).join(', ')}`;
    throw this.invalid(name, `is unknown. ${advice}`);
  }

  has(name: string): boolean {
    return this.text(name) !== undefined;
  }

  text(name: string): string | undefined {
    return this.table.options.get(this.#prefix + name)?.value;
  }

  required(name: string): string {
    const value = this.text(name);
    if (value) return value;
    throw this.invalid(name, value === undefined ? 'is missing' : 'is empty');
  }

  /** Items separated by semicolons. */
  list(name: string): string[] {
    return (this.text(name) ?? '')
      .split(';')
      .map((item) => item.trim())
      .filter(Boolean);
  }

  choice<const Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const value = this.text(name)?.toLowerCase();
    const choice = choices.find((one) => one.toLowerCase() === value);
    if (value === undefined || choice !== undefined) return choice;
    throw this.invalid(
      name,
      `must be ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(choices.map((one) => `'${one}'`))}`,
    );
  }

  flag(name: string, fallback = false): boolean {
    return (this.choice(name, ['true', 'false']) ?? String(fallback)) === 'true';
  }

  integer(name: string, least = 0): number | undefined {
    const text = this.text(name)?.trim();
    if (text === undefined) return undefined;
    if (/^\d{1,16}$/.test(text) && Number(text) >= least) return Number(text);
    throw this.invalid(name, `must be a whole number, ${least} or more`);
  }

  /** In milliseconds. */
  duration(name: string): number | undefined {
    const text = this.text(name);
    try {
      return text === undefined ? undefined : parseDuration(text);
    } catch {
      throw this.invalid(name, 'must be a duration such as 500ms, 10s or 5min');
    }
  }

  /** Runs a connector's own checks, and blames the table for what they refuse. */
  checked<Result>(create: () => Result): Result {
    try {
      return create();
    } catch (error) {
      throw error instanceof SqlError ? error : this.error(messageOf(error));
    }
  }

  invalid(name: string, problem: string): SqlError {
    const { position } = this.table.options.get(this.#prefix + name) ?? this.table;
    return new SqlError(`Table ${this.table.name}: the option '${this.#prefix}${name}' ${problem}`, position);
  }

  error(problem: string): SqlError {
    return new SqlError(`Table ${this.table.name}: ${problem}`, this.table.position);
  }
}
