/** Comparisons. Both sides are first cast so that equal values are held alike. */
import type { Expression } from '../../expression.ts';
import { SqlError } from '../../sql-error.ts';
import type { SqlType } from '../../types.ts';
import { comparatorOf, valuesEqual } from '../../values/order.ts';
import { cast, coerce } from '../cast.ts';
import type { Atom, CodeWriter } from '../code-writer.ts';
import { commonType, coveringDecimal, findCommonType } from '../common-type.ts';
import { callOf, checkArguments, type Definition, type Definitions, mayBeNull, scalar } from '../definition.ts';
import { anything, nullable, ofType, repeated } from '../parameters.ts';
import {
  BOOLEAN,
  describeType,
  isBinary,
  isNested,
  isNumeric,
  isTemporal,
  isText,
  isTimestamp,
  membersOf,
  orNull,
} from '../type-families.ts';

export function hasOrder(type: SqlType): boolean {
  return type.name !== 'MAP' && membersOf(type).every(hasOrder);
}

const ordered = ofType('value that has an order', hasOrder);

function comparedAs(a: SqlType, b: SqlType): SqlType {
  const other = isText(a) ? b : isText(b) ? a : undefined;
  if (other && isTimestamp(other)) return { ...other, precision: Math.max(other.precision, 3) };
  if (other && (isTemporal(other) || other.name === 'BOOLEAN')) return other;
  const common = findCommonType(a, b);
  if (!common) {
    throw new SqlError(`${describeType(a)} cannot be compared with ${describeType(b)}. CAST one to the other's type`);
  }
  return common.name === 'DECIMAL' && a.name !== 'NULL' && b.name !== 'NULL' ? coveringDecimal(a, b) : common;
}

/** Flink reads a string as a number for `<` and IN, though not for `=`. */
function comparableAsNumbers(args: Expression[]): Expression[] {
  const type = args.find((arg) => isNumeric(arg.type))?.type;
  return comparable(type ? args.map((arg) => (isText(arg.type) ? cast(arg, type) : arg)) : args);
}

function comparable(args: Expression[]): Expression[] {
  const type = args.map((arg) => arg.type).reduce(comparedAs);
  return args.map((arg) => coerce(arg, type));
}

function isObject(type: SqlType): boolean {
  return isNested(type) || isBinary(type);
}

function equalCode(a: Atom, b: Atom, type: SqlType, code: CodeWriter): string {
  return isObject(type) ? code.call(valuesEqual, a, b) : `${a} === ${b}`;
}

function comparison(operator: '=' | '<>' | '<' | '<=' | '>' | '>='): Definition {
  const equality = operator === '=' || operator === '<>';
  return scalar({
    takes: equality ? [anything, anything] : [ordered, ordered],
    align: equality ? comparable : comparableAsNumbers,
    gives: BOOLEAN,
    inline([a, b], { args }, code) {
      const { type } = args[0]!;
      if (equality) return `${operator === '=' ? '' : '!'}(${equalCode(a!, b!, type, code)})`;
      if (!isObject(type) && !isText(type)) return `${a} ${operator} ${b}`;
      return `${code.call(comparatorOf(type), a!, b!)} ${operator} 0`;
    },
  });
}

/** Up to this many, comparing one by one beats a Set. */
const SHORT_LIST = 8;

const membership: Definition = {
  resolve: (name, args) =>
    callOf(
      name,
      comparableAsNumbers(checkArguments(name, [anything, repeated(anything)], args)),
      orNull(BOOLEAN, mayBeNull(args)),
    ),
  emit({ args: [needle, ...list] }, code) {
    const value = code.value(needle!);
    const known = list.map((item) => code.fold(item));
    if (list.length > SHORT_LIST && !isObject(needle!.type) && known.every((item) => item !== undefined)) {
      const items = new Set(known.map((item) => item.value).filter((item) => !Number.isNaN(item)));
      return code.unlessNull([value], `${code.constant(items)}.has(${value}) || ${items.has(null) ? null : false}`);
    }
    const items = list.map((item) => code.value(item));
    const found = items.map((item) => equalCode(value, item, needle!.type, code)).join(' || ');
    return code.unlessNull([value], `${found} || ${code.unlessNull(items, 'false')}`);
  },
};

function extreme(sign: 1 | -1): Definition {
  const typeOf = (args: Expression[]): SqlType => commonType(args.map((arg) => arg.type));
  return scalar({
    takes: [repeated(ordered)],
    align: (args) => args.map((arg) => coerce(arg, typeOf(args))),
    gives: typeOf,
    build({ type }) {
      const compare = comparatorOf(type);
      return (...values: unknown[]) => values.reduce((best, value) => (sign * compare(value, best) > 0 ? value : best));
    },
  });
}

export const COMPARISON: Definitions = {
  ...Object.fromEntries((['=', '<>', '<', '<=', '>', '>='] as const).map((name) => [name, comparison(name)])),
  'IS DISTINCT FROM': scalar({
    takes: [nullable(anything), nullable(anything)],
    align: comparable,
    gives: BOOLEAN,
    inline: ([a, b], { args }, code) => `!(${equalCode(a!, b!, args[0]!.type, code)})`,
  }),
  IN: membership,
  GREATEST: extreme(1),
  LEAST: extreme(-1),
};
