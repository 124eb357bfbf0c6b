/** From rows to JSON text, spelled as Flink does. */

import { Generator } from '../../generator.ts';
import type { Field, Row, SqlType } from '../../types.ts';
import { type TextStyle, textWriter } from './scalar-text.ts';

export interface JsonWriting extends TextStyle {
  omitNulls: boolean;
  nullKeys: 'FAIL' | 'DROP' | 'LITERAL';
  nullKeyLiteral: string;
}

type Writer = (value: never) => string;

// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes these.
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;
const QUOTED: readonly SqlType['name'][] = ['BINARY', 'VARBINARY', 'DATE', 'TIME', 'TIMESTAMP', 'TIMESTAMP_LTZ'];

function quote(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`;
}

function orNull(write: Writer): (value: unknown) => string {
  return (value) => (value === null ? 'null' : write(value as never));
}

function mapWriter(valueType: SqlType, writing: JsonWriting): Writer {
  const write = orNull(valueWriter(valueType, writing));
  return (map: Map<string | null, unknown>) => {
    if (writing.nullKeys === 'FAIL' && map.has(null)) {
      throw new TypeError("a map has a NULL key: set the format's option map-null-key.mode to DROP or LITERAL");
    }
    const entries = [...map].filter(([key]) => key !== null || writing.nullKeys === 'LITERAL');
    return `{${entries.map(([key, value]) => `${quote(key ?? writing.nullKeyLiteral)}:${write(value)}`).join()}}`;
  };
}

function valueWriter(type: SqlType, writing: JsonWriting): Writer {
  if (type.name === 'CHAR' || type.name === 'VARCHAR') return quote;
  if (type.name === 'ROW') return jsonRowWriter(type.fields, writing);
  if (type.name === 'MAP') return mapWriter(type.value, writing);
  if (type.name === 'ARRAY') {
    const element = orNull(valueWriter(type.element, writing));
    return (array: unknown[]) => `[${array.map(element).join()}]`;
  }
  const write = textWriter(type, writing);
  if (QUOTED.includes(type.name)) return (value) => `"${write(value)}"`;
  if (type.name !== 'FLOAT' && type.name !== 'DOUBLE') return write;
  return (value) => (Number.isFinite(value) ? write(value) : `"${value}"`);
}

export function jsonRowWriter(fields: readonly Field[], writing: JsonWriting): (row: Row) => string {
  const code = new Generator();
  const members = fields.map(({ name, type }, index) => {
    const value = `${code.constant(valueWriter(type, writing))}(row[${index}])`;
    const label = code.constant(`${index > 0 || writing.omitNulls ? ',' : '{'}${JSON.stringify(name)}:`);
    if (writing.omitNulls) return `(row[${index}] === null ? '' : ${label} + ${value})`;
    return `${label} + (row[${index}] === null ? 'null' : ${value})`;
  });
  const joined = members.join(' + ');
  if (fields.length === 0) return () => '{}';
  return code.build(writing.omitNulls ? `(row) => '{' + (${joined}).slice(1) + '}'` : `(row) => ${joined} + '}'`);
}
