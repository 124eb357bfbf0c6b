/** JSON text as Flink reads and writes it: numbers keep their digits, and keys are sorted. */

/** A number as it was written, where a JavaScript number would lose digits or zeros. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Json = null | boolean | number | string | JsonNumber | Json[] | { [key: string]: Json };

const MAY_LOSE_DIGITS = /(?:^|[:,[])\s*-?(?:\d+[.eE]|\d{16})/;

let lastText: string | undefined;
let lastDocument: Json | undefined;

/** Undefined for text that is not JSON. Remembers its last answer, since a query often reads one text many times. */
export function parseJson(text: string): Json | undefined {
  if (text === lastText) return lastDocument;
  lastText = text;
  try {
    // A reviver makes parsing several times slower, so it is used only where a number could need it.
    lastDocument = MAY_LOSE_DIGITS.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
  } catch {
    lastDocument = undefined;
  }
  return lastDocument;
}

function keepDigits(_key: string, value: unknown, context?: { source: string }): unknown {
  return typeof value === 'number' ? new JsonNumber(context!.source) : value;
}

export function isContainer(value: Json | undefined): value is Json[] | { [key: string]: Json } {
  return typeof value === 'object' && value !== null && !(value instanceof JsonNumber);
}

export function writeJson(value: Json): string {
  if (value instanceof JsonNumber) return javaDecimal(value.text);
  if (typeof value === 'string') return quoteJson(value);
  if (!isContainer(value)) return String(value);
  if (Array.isArray(value)) return `[${value.map(writeJson).join()}]`;
  return writeObject(Object.entries(value).map(([key, member]) => [key, writeJson(member)]));
}

/** Takes each member's key and its JSON text. Of two equal keys, the later one stays. */
export function writeObject(members: Iterable<readonly [string, string]>): string {
  const byKey = new Map(members);
  return `{${[...byKey.keys()]
    .sort()
    .map((key) => `${quoteJson(key)}:${byKey.get(key)}`)
    .join()}}`;
}

export function quoteJson(text: string): string {
  return JSON.stringify(text).replace(/\\(?:u(....)|.)/g, (sequence, hex?: string) =>
    hex ? `\\u${hex.toUpperCase()}` : sequence,
  );
}

/** A number as Java's BigDecimal spells it. */
export function javaDecimal(text: string): string {
  const [, minus, whole, fraction = '', exponent = 0] = /^(-?)(\d+)(?:\.(\d+))?(?:[eE](.+))?$/.exec(text)!;
  const digits = (whole + fraction).replace(/^0+(?=.)/, '');
  const sign = digits === '0' ? '' : minus;
  const scale = fraction.length - Number(exponent);
  const magnitude = digits.length - 1 - scale;
  if (scale === 0) return sign + digits;
  if (scale > 0 && magnitude >= -6) {
    const padded = digits.padStart(scale + 1, '0');
    return `${sign}${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
  }
  return `${sign}${digits[0]}${digits.length > 1 ? '.' : ''}${digits.slice(1)}E${magnitude < 0 ? '' : '+'}${magnitude}`;
}
