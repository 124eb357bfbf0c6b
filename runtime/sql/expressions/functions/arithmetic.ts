/** + - * / % and negation. Integers wrap around, and a DECIMAL that overflows is NULL. */
import type { Expression } from '../../expression.ts';
import type { Exact, SqlType } from '../../types.ts';
import { divideDecimal, fitDecimal, MAX_PRECISION, rescale } from '../../values/decimal.ts';
import { add, divide, divisionByZero, multiply, negate, remainder, subtract, wrapLong } from '../../values/exact.ts';
import { cast } from '../cast.ts';
import type { Atom, Call, CodeWriter } from '../code-writer.ts';
import { commonType, coveringDecimal } from '../common-type.ts';
import { type Definitions, type Signature, scalar } from '../definition.ts';
import { literal } from '../literals.ts';
import { number, ofType } from '../parameters.ts';
import {
  asDecimal,
  type DecimalType,
  decimalType,
  INTEGER_BITS,
  isExact,
  isFloat,
  isInteger,
  isInterval,
} from '../type-families.ts';
import { INTERVAL_ARITHMETIC } from './interval-arithmetic.ts';

type Operator = '+' | '-' | '*' | '/' | '%';

const EXACT = { '+': add, '-': subtract, '*': multiply, '/': divide, '%': remainder };
const LEAST_KEPT_SCALE = 6;

/** Past 38 digits, the fraction gives way to the whole part, down to six digits. */
function capped(precision: number, scale: number): DecimalType {
  if (precision <= MAX_PRECISION) return decimalType(precision, scale);
  return decimalType(MAX_PRECISION, Math.max(MAX_PRECISION - (precision - scale), Math.min(scale, LEAST_KEPT_SCALE)));
}

function decimalResult(operator: Operator, a: DecimalType, b: DecimalType): DecimalType {
  const covering = coveringDecimal(a, b);
  if (operator === '+' || operator === '-') return capped(covering.precision + 1, covering.scale);
  if (operator === '*') return capped(a.precision + b.precision + 1, a.scale + b.scale);
  if (operator === '%') {
    return capped(Math.min(a.precision - a.scale, b.precision - b.scale) + covering.scale, covering.scale);
  }
  const scale = Math.max(LEAST_KEPT_SCALE, a.scale + b.precision + 1);
  return capped(a.precision - a.scale + b.scale + scale, scale);
}

function resultOf(operator: Operator, [a, b]: SqlType[]): SqlType {
  const common = commonType([a!, b!]);
  // Flink gives FLOAT * DOUBLE the type of its left side.
  if (isFloat(a!) && isFloat(b!)) return a;
  if (common.name === 'DECIMAL') return decimalResult(operator, asDecimal(a!), asDecimal(b!));
  return operator === '%' && isInteger(common) ? b! : common;
}

function decimalCode(operator: Operator, atoms: Atom[], call: Call, code: CodeWriter): string {
  const { precision, scale } = call.type as DecimalType;
  const [a, b] = call.args.map((arg) => asDecimal(arg.type).scale) as [number, number];
  const scaled = (value: string, from: number, to: number): string =>
    from === to ? value : code.call(rescale, value, code.constant(from), code.constant(to));
  const fitted = (value: string): string => code.call(fitDecimal, value, code.constant(precision));
  if (operator === '/') return fitted(code.call((x: Exact, y: Exact) => divideDecimal(x, a, y, b, scale), ...atoms));
  if (operator === '*') return fitted(scaled(code.call(multiply, ...atoms), a + b, scale));
  const shared = Math.max(a, b);
  const result = code.call(EXACT[operator], scaled(atoms[0]!, a, shared), scaled(atoms[1]!, b, shared));
  return fitted(scaled(result, shared, scale));
}

function numberCode(operator: Operator, atoms: Atom[], call: Call, code: CodeWriter): string {
  const { type } = call;
  const [a, b] = atoms;
  if (type.name === 'DECIMAL') return decimalCode(operator, atoms, call, code);
  if (!isInteger(type)) return type.name === 'FLOAT' ? `Math.fround(${a} ${operator} ${b})` : `${a} ${operator} ${b}`;
  if (call.args.some((arg) => arg.type.name === 'BIGINT')) {
    return code.call(wrapLong, code.call(EXACT[operator], ...atoms));
  }
  const shift = 32 - INTEGER_BITS[type.name];
  const wrapped = `${operator === '*' ? `Math.imul(${a}, ${b})` : `(${a} ${operator} ${b})`} << ${shift} >> ${shift}`;
  return operator === '/' || operator === '%' ? `${b} === 0 ? ${code.call(divisionByZero)} : ${wrapped}` : wrapped;
}

function onNumbers(operator: Operator): Signature {
  const typesOf = (args: Expression[]): SqlType[] => args.map((arg) => arg.type);
  return {
    takes: [number, number],
    align(args) {
      const common = commonType(typesOf(args));
      const mixed = isFloat(common) && !args.every((arg) => isFloat(arg.type));
      return mixed ? args.map((arg) => cast(arg, common)) : args;
    },
    gives: (args) => resultOf(operator, typesOf(args)),
    inline: (atoms, call, code) => numberCode(operator, atoms, call, code),
  };
}

const negation = scalar({
  takes: [ofType('number or interval', (type) => isExact(type) || isFloat(type) || isInterval(type))],
  gives: ([arg]) => arg!.type,
  inline([atom], call, code) {
    if (isFloat(call.type)) return `-${atom}`;
    return isInteger(call.type) ? numberCode('-', ['0', atom!], call, code) : code.call(negate, atom!);
  },
});

export const ARITHMETIC: Definitions = {
  '+': scalar(onNumbers('+'), ...INTERVAL_ARITHMETIC['+']),
  '-': scalar(onNumbers('-'), ...INTERVAL_ARITHMETIC['-']),
  '*': scalar(onNumbers('*'), ...INTERVAL_ARITHMETIC['*']),
  '/': scalar(onNumbers('/'), ...INTERVAL_ARITHMETIC['/']),
  '%': scalar(onNumbers('%')),
  MOD: scalar(onNumbers('%')),
  NEGATE: {
    ...negation,
    // A negative literal stays a literal, for the functions whose type depends on one.
    resolve(name, args, environment) {
      const [arg] = args;
      const positive = arg?.kind === 'literal' && (isExact(arg.type) || isInterval(arg.type)) && Number(arg.value) > 0;
      return positive ? literal(negate(arg.value as Exact), arg.type) : negation.resolve(name, args, environment);
    },
  },
};
