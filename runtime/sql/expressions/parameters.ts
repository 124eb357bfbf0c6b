/** The kinds of parameter that signatures are made of. */
import type { Expression } from '../expression.ts';
import type { SqlType } from '../types.ts';
import { coerce } from './cast.ts';
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  BYTES,
  DOUBLE,
  INT,
  isBinary,
  isInteger,
  isNumeric,
  isText,
  isTimestamp,
  STRING,
  TIMESTAMP,
} from './type-families.ts';

export interface Parameter {
  /** For error messages. */
  label: string;
  /** The argument, cast if need be. Undefined when it does not fit. */
  accept(arg: Expression): Expression | undefined;
  optional?: true;
  repeats?: true;
  takesNull?: true;
  /** Turns a string into what the function works with, once for each string. Null if it is invalid. */
  prepare?(text: string): unknown;
}

/** A bare NULL is taken to be of the type `ofNull`. */
export function ofType(label: string, fits: (type: SqlType) => boolean, ofNull?: SqlType): Parameter {
  return {
    label,
    accept(arg) {
      if (arg.kind === 'symbol') return undefined;
      if (arg.type.name === 'NULL' && ofNull) return coerce(arg, ofNull);
      return fits(arg.type) ? arg : undefined;
    },
  };
}

export function named(label: string, ...names: SqlType['name'][]): Parameter {
  return ofType(label, (type) => names.includes(type.name));
}

export function keyword(...names: string[]): Parameter {
  return {
    label: names.join(' | '),
    accept: (arg) => (arg.kind === 'symbol' && names.includes(arg.name) ? arg : undefined),
  };
}

export function castTo(type: SqlType, parameter: Parameter): Parameter {
  return {
    ...parameter,
    accept(arg) {
      const accepted = parameter.accept(arg);
      return accepted && coerce(accepted, type);
    },
  };
}

export const optional = (parameter: Parameter): Parameter => ({ ...parameter, optional: true });
export const repeated = (parameter: Parameter): Parameter => ({ ...parameter, repeats: true });
export const nullable = (parameter: Parameter): Parameter => ({ ...parameter, takesNull: true });

export const anything = ofType('value', () => true);
export const boolean = ofType('boolean', (type) => type.name === 'BOOLEAN', BOOLEAN);
export const text = ofType('string', isText, STRING);
export const bytes = ofType('bytes', isBinary, BYTES);
export const number = ofType('number', isNumeric, INT);
export const integer = ofType('integer', isInteger, INT);
export const int = castTo(INT, integer);
export const long = castTo(BIGINT, integer);
export const double = castTo(DOUBLE, number);
export const timestamp = ofType('timestamp', isTimestamp, TIMESTAMP);
export const dated = named('date or timestamp', 'DATE', 'TIMESTAMP', 'TIMESTAMP_LTZ');
export const array = ofType('array', (type) => type.name === 'ARRAY', arrayOf(INT));
export const map = named('map', 'MAP');

export function prepared(label: string, prepare: (text: string) => unknown): Parameter {
  return { ...text, label, prepare };
}
