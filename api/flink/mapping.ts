/** How Flink's keys decide one field of a spec, and readers for Flink's kinds of value. */

/** What a mapping can look at. */
export interface Given {
  /** A key's value, under its current name or an older one. */
  text(key: string): string | undefined;
  /** A field of the spec, as typed or as an earlier mapping has set it. */
  field(path: string): unknown;
}

/** What a mapping gives when its keys have no effect. */
export class NoEffect {
  readonly why: string;

  constructor(why: string) {
    this.why = why;
  }
}

export interface Mapping {
  /** Current names. It applies when any of them is given. */
  keys: string[];
  /** The path below `spec`. */
  field: string;
  /** Gives the field's value as a manifest would hold it, or `NoEffect`. Throws a RangeError. */
  read(given: Given): unknown;
  /** For the manual. */
  note?: string;
  /** The value is only an estimate, so one that is set in any other way wins without a conflict. */
  isEstimate?: boolean;
  /** What the user must be told, if the value makes the job less safe or moves its state. */
  caution?(value: unknown): string | undefined;
}

export type Reader = (text: string, given: Given) => unknown;

/** One key for one field. Durations and sizes stay text, since the spec takes all of Flink's spellings. */
export function direct(key: string, field: string, reader: Reader = String, more: Partial<Mapping> = {}): Mapping {
  return { keys: [key], field, read: (given) => reader(given.text(key)!, given), ...more };
}

export function number(text: string): number {
  if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)) throw new RangeError(`"${text}" is not a number`);
  return Number(text);
}

export function fraction(text: string): number {
  if (number(text) <= 0 || number(text) >= 1) throw new RangeError(`${text} is not between 0 and 1`);
  return number(text);
}

/** Case, hyphens and underscores make no difference. `others` are accepted too, and not offered. */
export function oneOf<Value>(
  offered: Record<string, Value>,
  others: Record<string, Value> = {},
): (text: string) => Value {
  const plain = (name: string): string => name.toLowerCase().replaceAll(/[-_ ]/g, '');
  const values = new Map(Object.entries({ ...offered, ...others }).map(([name, value]) => [plain(name), value]));
  return (text) => {
    const value = values.get(plain(text));
    if (value === undefined) throw new RangeError(`"${text}" is not one of ${Object.keys(offered).join(', ')}`);
    return value;
  };
}

export const flag: (text: string) => boolean = oneOf({ true: true, false: false });

export function list(text: string, separators: RegExp): string[] {
  return text
    .split(separators)
    .map((item) => item.trim())
    .filter(Boolean);
}
