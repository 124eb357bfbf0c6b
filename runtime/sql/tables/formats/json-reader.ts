/** From parsed JSON to rows, by Flink's rules. */
import { isRawJSON, rawJSON } from '../../../formats/json.ts';
import { INTEGER_BITS } from '../../expressions/type-families.ts';
import { Generator } from '../../generator.ts';
import type { Field, Row, SqlType } from '../../types.ts';
import { fitInteger, misfit, textReader } from './scalar-text.ts';

export interface JsonReading {
  separator: ' ' | 'T';
  failOnMissing: boolean;
  /** A value that does not fit its column becomes NULL. */
  lenient: boolean;
  /** Nested fields that are left NULL. */
  unused?: ReadonlySet<Field>;
}

type Reader = (value: unknown) => unknown;

/** `JSON.parse` may have rounded or respelled a number that a column needs as it was written. */
const NEEDS_DIGITS = Symbol('needs digits');
/** A double holds any 15 digits. */
const LONG_NUMBER = /[:,[]\s*-?[\d.]{16}/;

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === 'number' ? rawJSON(context!.source!) : value;
}

function holdsDecimal(type: SqlType): boolean {
  if (type.name === 'ROW') return type.fields.some((field) => holdsDecimal(field.type));
  if (type.name === 'ARRAY') return holdsDecimal(type.element);
  return type.name === 'MAP' ? holdsDecimal(type.value) : type.name === 'DECIMAL';
}

/** Parses text for the readers of `fields`. Keeping each number's digits is slow, so it is done only on demand. */
export function jsonParser<Result>(
  fields: readonly (Field | undefined)[],
  convert: (parsed: unknown) => Result,
): (text: string) => Result {
  const hasDecimals = fields.some((field) => field && holdsDecimal(field.type));
  return (text) => {
    if (!hasDecimals || !LONG_NUMBER.test(text)) {
      try {
        return convert(JSON.parse(text));
      } catch (error) {
        if (error !== NEEDS_DIGITS) throw error;
      }
    }
    return convert(JSON.parse(text, keepDigits));
  };
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isRawJSON(value);
}

function scalarReader(type: SqlType, separator: ' ' | 'T'): Reader {
  const fromText = textReader(type, separator);
  const general: Reader = (value) => {
    if (typeof value === 'string') return fromText(value);
    if (isRawJSON(value)) return fromText(value.rawJSON);
    return typeof value === 'object' ? undefined : fromText(String(value));
  };
  switch (type.name) {
    case 'CHAR':
    case 'VARCHAR':
      return (value) => {
        if (typeof value === 'string') return value;
        if (typeof value === 'number') throw NEEDS_DIGITS;
        return JSON.stringify(value, (_key, inner) => {
          if (typeof inner === 'number' && !Number.isSafeInteger(inner)) throw NEEDS_DIGITS;
          return inner;
        });
      };
    case 'INT':
    case 'BIGINT': {
      const bits = INTEGER_BITS[type.name];
      return (value) => {
        if (typeof value === 'number') {
          if (Math.abs(value) > Number.MAX_SAFE_INTEGER) throw NEEDS_DIGITS;
          return fitInteger(Math.trunc(value) + 0, bits);
        }
        // A number loses its fraction, while text with one is refused.
        if (!isRawJSON(value) || !/[.eE]/.test(value.rawJSON)) return general(value);
        const whole = Math.trunc(Number(value.rawJSON));
        return Number.isFinite(whole) ? fromText(BigInt(whole).toString()) : undefined;
      };
    }
    case 'DOUBLE':
      return (value) => (typeof value === 'number' ? value : general(value));
    default:
      return general;
  }
}

/** Gives undefined for a value of the wrong shape. */
function shapeReader(type: SqlType, path: string, reading: JsonReading): Reader {
  if (type.name === 'ROW') {
    const read = objectReader(type.fields, `${path}.`, reading);
    return (value) => (isObject(value) ? read(value) : undefined);
  }
  if (type.name === 'ARRAY') {
    const element = valueReader(type.element, path, reading);
    return (value) => (Array.isArray(value) ? value.map(element) : undefined);
  }
  if (type.name !== 'MAP') return scalarReader(type, reading.separator);
  const entry = valueReader(type.value, path, reading);
  return (value) => (isObject(value) ? new Map(Object.keys(value).map((key) => [key, entry(value[key])])) : undefined);
}

export function valueReader(type: SqlType, path: string, reading: JsonReading): Reader {
  const readShape = shapeReader(type, path, reading);
  return (value) => {
    if (value === null) return null;
    const held = readShape(value);
    if (held !== undefined) return held;
    if (reading.lenient) return null;
    const error = misfit(path, type, JSON.stringify(value), reading.separator);
    if (type.name.startsWith('TIMESTAMP') && /^[\d-]{10}T/.test(String(value)) && reading.separator === ' ')
      error.message += ". For a T in it, set the format's option timestamp-format.standard to 'ISO-8601'";
    throw error;
  };
}

function objectReader(
  fields: readonly (Field | undefined)[],
  path: string,
  reading: JsonReading,
): (object: object) => Row {
  const code = new Generator();
  const cells = fields.map((field) => {
    if (!field || reading.unused?.has(field)) return 'null';
    const name = code.constant(field.name);
    const read = code.constant(valueReader(field.type, path + field.name, reading));
    const missing = (): never => {
      throw new TypeError(`the field ${path}${field.name} is missing`);
    };
    const own = field.name in Object.prototype ? `!Object.hasOwn(object, ${name}) ? undefined : ` : '';
    const absent = reading.failOnMissing ? `${code.constant(missing)}()` : 'null';
    return `(value = ${own}object[${name}]) === undefined ? ${absent} : ${read}(value)`;
  });
  return code.build(`(object) => { let value; return [${cells.join(', ')}]; }`);
}

/** The row has a NULL for each gap in `fields`. */
export function jsonRowReader(fields: readonly (Field | undefined)[], reading: JsonReading): (parsed: unknown) => Row {
  const read = objectReader(fields, '', reading);
  return (parsed) => {
    if (isObject(parsed)) return read(parsed);
    throw new TypeError('a row must be a JSON object');
  };
}
