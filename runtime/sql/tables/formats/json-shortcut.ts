/**
 * Most JSON has its fields in the table's order, with no others and no escapes. One regular expression checks such a
 * record and cuts out just the wanted values, which is quicker than parsing it and keeps every digit.
 */
import type { Field, Row, SqlType } from '../../types.ts';
import { Generator } from './generate.ts';
import type { JsonReading } from './json-reader.ts';
import { textReader } from './scalar-text.ts';

const INTEGER = String.raw`-?(?:0|[1-9]\d*)`;
const NUMBER = String.raw`${INTEGER}(?:\.\d+)?(?:[eE][+-]?\d+)?`;
const CHARACTERS = String.raw`[^"\\\x00-\x1f]*`;
const AFTER_VALUE = String.raw`(?:, ?(?=")|(?=\}))`;
const UNQUOTED: Partial<Record<SqlType['name'], string>> = {
  BOOLEAN: 'true|false',
  ...{ TINYINT: INTEGER, SMALLINT: INTEGER, INT: INTEGER, BIGINT: INTEGER },
  ...{ FLOAT: NUMBER, DOUBLE: NUMBER, DECIMAL: NUMBER },
};
/** Far below what the engine can compile. */
const MAX_PATTERN_LENGTH = 20_000;
/** After this many records in a row that do not match, only one in `RETRY_EVERY` is tried. */
const PATIENCE = 8;
const RETRY_EVERY = 64;

function literally(name: string): string {
  return JSON.stringify(name).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** A pattern, and the code that makes its value from the match `m`. */
interface Part {
  pattern: string;
  value: string;
}

class Shortcut {
  readonly code = new Generator();
  readonly #reading: JsonReading;
  #groups = 0;

  constructor(reading: JsonReading) {
    this.#reading = reading;
  }

  object(fields: readonly Field[], isWanted: (field: Field) => boolean): { pattern: string; values: string[] } {
    const parts = fields.map((field) => this.#value(field.type, isWanted(field)));
    const members = parts.map(({ pattern }, index) => {
      const member = `${literally(fields[index]!.name)}: ?(?:${pattern}|null)${AFTER_VALUE}`;
      return this.#reading.failOnMissing ? member : `(?:${member}|)`;
    });
    return { pattern: String.raw`\{${members.join('')}\}`, values: parts.map(({ value }) => value) };
  }

  #value(type: SqlType, wanted: boolean): Part {
    if (type.name === 'ARRAY' || type.name === 'MAP') return { pattern: 'null', value: 'null' };
    const group = `m[${wanted ? ++this.#groups : 0}]`;
    const open = wanted ? '(' : '(?:';
    if (type.name === 'ROW') {
      const { pattern, values } = this.object(type.fields, () => wanted);
      return { pattern: `${open})${pattern}`, value: `${group} === undefined ? null : [${values.join(', ')}]` };
    }
    const unquoted = UNQUOTED[type.name];
    const pattern = unquoted ? `${open}${unquoted})` : `"${open}${CHARACTERS})"`;
    if (type.name === 'VARCHAR' || type.name === 'CHAR') return { pattern, value: `${group} ?? null` };
    const read = this.code.constant(textReader(type, this.#reading.separator));
    return { pattern, value: `${group} === undefined ? null : ${read}(${group}) ?? (fits = null)` };
  }
}

/** Gives the `wanted` ones of `fields`, or undefined for a record that needs parsing. */
export function jsonShortcut(
  fields: readonly Field[],
  wanted: readonly (Field | undefined)[],
  reading: JsonReading,
): (text: string) => Row | undefined {
  const shortcut = new Shortcut(reading);
  const { pattern, values } = shortcut.object(fields, (field) => wanted.includes(field));
  if (pattern.length > MAX_PATTERN_LENGTH) return () => undefined;
  const cells = wanted.map((field) => (field ? values[fields.indexOf(field)] : 'null'));
  const expression = shortcut.code.constant(new RegExp(`^${pattern}$`));
  return shortcut.code.build(`((misses) => (text) => {
    if (misses++ > ${PATIENCE} && misses % ${RETRY_EVERY} !== 0) return undefined;
    const m = ${expression}.exec(text);
    if (m === null) return undefined;
    misses = 0;
    let fits = true;
    const row = [${cells.join(', ')}];
    return fits ? row : undefined;
  })(0)`);
}
