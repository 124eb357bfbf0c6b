import type { Expression } from '../../expression.ts';
import type { Exact, SqlType } from '../../types.ts';
import { fitDecimal, MAX_PRECISION, powerOfTen, rescale } from '../../values/decimal.ts';
import {
  absolute,
  divide,
  divideFloor,
  divideRounding,
  exactFromDigits,
  multiply,
  negate,
  wrapInteger,
} from '../../values/exact.ts';
import {
  type Definition,
  type Definitions,
  firstType,
  type Signature,
  scalar,
  simple,
  volatile,
} from '../definition.ts';
import { double, int, number, optional } from '../parameters.ts';
import { asDecimal, DOUBLE, decimalType, INT, INTEGER_BITS, isFloat, isInteger } from '../type-families.ts';
import { timeRounding } from './time-units.ts';

type Division = (a: Exact, b: Exact) => Exact;

function inRange(type: SqlType): (value: Exact) => Exact | null {
  if (isInteger(type)) return (value) => wrapInteger(value, INTEGER_BITS[type.name]);
  return (value) => fitDecimal(value, asDecimal(type).precision);
}

function wholeNumber(onFloat: (value: number) => number, division: Division): Signature {
  return {
    takes: [number],
    gives: ([arg]) => (arg!.type.name === 'DECIMAL' ? decimalType(arg!.type.precision, 0) : arg!.type),
    build({ args: [arg], type }) {
      if (isFloat(type)) return onFloat;
      const one = powerOfTen(asDecimal(arg!.type).scale);
      return (value: Exact) => division(value, one);
    },
  };
}

function roundedType([arg, digits]: Expression[]): SqlType {
  const { type } = arg!;
  if (type.name !== 'DECIMAL' || (digits && digits.kind !== 'literal')) return type;
  const scale = Math.max(Number(digits?.value ?? 0), 0);
  return scale >= type.scale
    ? type
    : decimalType(Math.min(type.precision - type.scale + scale + 1, MAX_PRECISION), scale);
}

/** Zeroes the last `count` digits. */
function dropDigits(value: Exact, count: number, division: Division): Exact {
  if (count <= 0) return value;
  const unit = powerOfTen(Math.min(count, MAX_PRECISION + 1));
  return multiply(division(value, unit), unit);
}

/** Goes by the number's shortest spelling, so that 1.005 rounds to 1.01. */
function roundFloat(value: number, digits: number, division: Division): number {
  if (!Number.isFinite(value)) return value;
  const [mantissa, exponent] = value.toExponential().split('e') as [string, string];
  const [whole, fraction = ''] = mantissa.split('.');
  const scale = fraction.length - Number(exponent);
  return Number(`${dropDigits(exactFromDigits(whole + fraction), scale - digits, division)}e${-scale}`);
}

function rounding(division: Division): Definition {
  return scalar({
    takes: [number, optional(int)],
    gives: roundedType,
    build({ args: [arg], type }) {
      if (type.name === 'DOUBLE') return (value: number, digits = 0) => roundFloat(value, digits, division);
      if (type.name === 'FLOAT') return (value: number, digits = 0) => Math.fround(roundFloat(value, digits, division));
      const [from, to, fit] = [asDecimal(arg!.type).scale, asDecimal(type).scale, inRange(type)];
      return (value: Exact, digits = 0) => fit(rescale(dropDigits(value, from - digits, division), from, to));
    },
  });
}

/** The generator of java.util.Random, so that a seed gives Flink's numbers. Each call gives `bits` bits. */
function javaRandom(seed: number): (bits: number) => number {
  const multiplier = 0x5deece66dn;
  let state = BigInt(seed) ^ multiplier;
  return (bits) => {
    state = BigInt.asUintN(48, state * multiplier + 11n);
    return Number(state >> BigInt(48 - bits));
  };
}

/** A literal seed starts one sequence. Any other starts a new one for each row. */
function seeded(
  takes: Signature['takes'],
  gives: SqlType,
  draw: (next: (bits: number) => number, bound: number) => number,
): Signature {
  return {
    takes,
    gives,
    build({ args: [seed] }) {
      const sequence = seed!.kind === 'literal' ? javaRandom(Number(seed!.value)) : undefined;
      return (value: number, bound: number) => draw(sequence ?? javaRandom(value), bound);
    },
  };
}

function checkedBound(bound: number): number {
  if (bound <= 0) throw new RangeError(`RAND_INTEGER takes a positive bound, and not ${bound}`);
  return bound;
}

function seededInteger(next: (bits: number) => number, bound: number): number {
  if ((checkedBound(bound) & (bound - 1)) === 0) return Math.floor((next(31) / 2 ** 31) * bound);
  for (;;) {
    const drawn = next(31);
    if (drawn - (drawn % bound) + bound <= 2 ** 31) return drawn % bound;
  }
}

const OF_ONE_DOUBLE: Record<string, (value: number) => number> = {
  SQRT: Math.sqrt,
  EXP: Math.exp,
  LN: Math.log,
  LOG10: Math.log10,
  LOG2: (value) => Math.log(value) / Math.LN2,
  SIN: Math.sin,
  COS: Math.cos,
  TAN: Math.tan,
  COT: (value) => 1 / Math.tan(value),
  ASIN: Math.asin,
  ACOS: Math.acos,
  ATAN: Math.atan,
  SINH: Math.sinh,
  COSH: Math.cosh,
  TANH: Math.tanh,
  DEGREES: (value) => value * (180 / Math.PI),
  RADIANS: (value) => value * (Math.PI / 180),
};

const ceiling = scalar(
  wholeNumber(Math.ceil, (a, b) => negate(divideFloor(negate(a), b))),
  timeRounding('up'),
);

export const NUMBERS: Definitions = {
  ...Object.fromEntries(Object.entries(OF_ONE_DOUBLE).map(([name, run]) => [name, simple([double], DOUBLE, run)])),
  ABS: scalar({
    takes: [number],
    gives: firstType,
    build({ type }) {
      if (isFloat(type)) return Math.abs;
      const fit = inRange(type);
      return (value: Exact) => fit(absolute(value));
    },
  }),
  SIGN: scalar({
    takes: [number],
    gives: firstType,
    build: ({ type }) =>
      isFloat(type) ? Math.sign : (value: Exact) => rescale(Math.sign(Number(value)), 0, asDecimal(type).scale),
  }),
  FLOOR: scalar(wholeNumber(Math.floor, divideFloor), timeRounding('down')),
  CEIL: ceiling,
  CEILING: ceiling,
  ROUND: rounding(divideRounding),
  TRUNCATE: rounding(divide),
  POWER: simple([double, double], DOUBLE, Math.pow),
  ATAN2: simple([double, double], DOUBLE, Math.atan2),
  LOG: simple([double, optional(double)], DOUBLE, (first: number, value?: number) =>
    value === undefined ? Math.log(first) : Math.log(value) / Math.log(first),
  ),
  PI: simple([], DOUBLE, () => Math.PI),
  E: simple([], DOUBLE, () => Math.E),
  RAND: volatile(
    scalar(
      { takes: [], gives: DOUBLE, run: Math.random },
      seeded([int], DOUBLE, (next) => (next(26) * 2 ** 27 + next(27)) / 2 ** 53),
    ),
  ),
  RAND_INTEGER: volatile(
    scalar(
      { takes: [int], gives: INT, run: (bound: number) => Math.floor(Math.random() * checkedBound(bound)) },
      seeded([int, int], INT, seededInteger),
    ),
  ),
};
