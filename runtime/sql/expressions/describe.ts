import type { Expression } from '../expression.ts';
import type { SqlType } from '../types.ts';
import { timeZoneOf } from '../values/time-zone.ts';
import { INTERVAL_UNIT_NAMES, intervalLiteral } from './literals.ts';
import { describeType, isBinary, isInterval, isTemporal, isText, quoteName } from './type-families.ts';
import { printerOf } from './value-text.ts';

const INFIX = /^(?:[-+*/%<>=|]+|AND|OR|IS DISTINCT FROM)$/;
const POSTFIX = /^IS (?:NULL|TRUE|FALSE)$/;

/** Close to how it is written in SQL. */
export function describeExpression(expression: Expression, columnNames: readonly string[]): string {
  if (expression.kind === 'column') return quoteName(columnNames[expression.index] ?? `$${expression.index}`);
  if (expression.kind === 'symbol') return expression.name;
  if (expression.kind === 'literal') return describeLiteral(expression.value, expression.type);
  const { name, args } = expression;
  const texts = args.map((arg) => describeExpression(arg, columnNames));
  const operands = args.map((arg, i) => (needsBrackets(arg, name) ? `(${texts[i]})` : texts[i]));
  if (INFIX.test(name)) return operands.join(` ${name} `);
  if (POSTFIX.test(name)) return `${operands[0]} ${name}`;
  switch (name) {
    case 'NOT':
      return `NOT ${operands[0]}`;
    case 'NEGATE':
      return `-${operands[0]}`;
    case 'IN':
      return `${operands[0]} IN (${texts.slice(1).join(', ')})`;
    case 'CAST':
    case 'TRY_CAST':
      return `${name}(${texts[0]} AS ${describeType(expression.type)})`;
    case 'ITEM':
      return `${operands[0]}[${texts[1]}]`;
    case 'FIELD':
      return `${operands[0]}.${quoteName((args[1] as { value: string }).value)}`;
    case 'CASE': {
      const words = texts.map((text, i) => `${i % 2 ? 'THEN' : i === texts.length - 1 ? 'ELSE' : 'WHEN'} ${text}`);
      return `CASE ${words.join(' ')} END`;
    }
    default:
      return `${name}(${texts.join(', ')})`;
  }
}

function needsBrackets(arg: Expression, parent: string): boolean {
  if (arg.kind !== 'call') return false;
  if (parent === 'AND' || parent === 'OR') return arg.name === (parent === 'AND' ? 'OR' : 'AND');
  return INFIX.test(arg.name) || POSTFIX.test(arg.name) || ['NOT', 'NEGATE', 'IN'].includes(arg.name);
}

function describeLiteral(value: unknown, type: SqlType): string {
  if (value === null) return 'NULL';
  if (isBinary(type)) return `x'${(value as Buffer).toString('hex')}'`;
  if (isInterval(type)) return describeInterval(value as number, type);
  const text = printerOf(type, timeZoneOf('UTC'))(value);
  if (isText(type)) return `'${text.replaceAll("'", "''")}'`;
  return isTemporal(type) ? `${type.name} '${text}'` : text;
}

/** In the largest usual unit that divides it. */
function describeInterval(value: number, type: SqlType): string {
  const [unit, count] = INTERVAL_UNIT_NAMES.filter((name) => name !== 'QUARTER' && name !== 'WEEK')
    .map((name) => [name, intervalLiteral('1', name)] as const)
    .filter(([, one]) => one.type.name === type.name)
    .map(([name, one]) => [name, value / (one as { value: number }).value] as const)
    .find(([, count]) => Number.isInteger(count))!;
  return `INTERVAL '${count}' ${unit}`;
}
