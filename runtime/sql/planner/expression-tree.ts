/** Reads and rewrites resolved expressions. */
import type { Expression } from '../expression.ts';
import { BOOLEAN, isInteger, isText } from '../expressions/type-families.ts';
import type { Field } from '../types.ts';
import type { Column, TimeKind } from './relation.ts';

export function columnAt(columns: readonly Field[], index: number): Expression {
  return { kind: 'column', index, type: columns[index]!.type };
}

export function allColumns(columns: readonly Field[]): Expression[] {
  return columns.map((_, index) => columnAt(columns, index));
}

/** The expression and all that is below it. */
export function nodesOf(expression: Expression, nodes: Expression[] = []): Expression[] {
  nodes.push(expression);
  if (expression.kind === 'call') for (const arg of expression.args) nodesOf(arg, nodes);
  return nodes;
}

/** Once for each mention. */
export function columnsIn(expressions: readonly Expression[]): number[] {
  const nodes = expressions.flatMap((expression) => nodesOf(expression));
  return nodes.flatMap((node) => (node.kind === 'column' ? [node.index] : []));
}

export function substitute(
  expression: Expression,
  replace: (index: number, column: Expression) => Expression,
): Expression {
  if (expression.kind === 'column') return replace(expression.index, expression);
  if (expression.kind !== 'call') return expression;
  return { ...expression, args: expression.args.map((arg) => substitute(arg, replace)) };
}

export function shifted(expression: Expression, by: number): Expression {
  return substitute(expression, (index, { type }) => ({ kind: 'column', index: index + by, type }));
}

export function isCall(expression: Expression, ...names: string[]): expression is Expression & { kind: 'call' } {
  return expression.kind === 'call' && !expression.userDefined && names.includes(expression.name);
}

export function conjuncts(expression: Expression): Expression[] {
  if (expression.kind === 'literal' && expression.value === true) return [];
  return isCall(expression, 'AND') ? expression.args.flatMap(conjuncts) : [expression];
}

/** Of at least one condition. */
export function conjunction(conditions: readonly Expression[]): Expression {
  if (conditions.length === 1) return conditions[0]!;
  const middle = conditions.length >> 1;
  const args = [conjunction(conditions.slice(0, middle)), conjunction(conditions.slice(middle))];
  return { kind: 'call', name: 'AND', args, type: { ...BOOLEAN, nullable: true } };
}

export function isNull(expression: Expression): Expression {
  return { kind: 'call', name: 'IS NULL', args: [expression], type: BOOLEAN };
}

export function isNotNull(expression: Expression): Expression {
  return { kind: 'call', name: 'NOT', args: [isNull(expression)], type: BOOLEAN };
}

/** The column that an expression shows, perhaps through a cast that keeps different values different. */
export function columnOf(expression: Expression): number | undefined {
  if (expression.kind === 'column') return expression.index;
  if (!isCall(expression, 'CAST')) return undefined;
  const [from, to] = [expression.args[0]!.type, expression.type];
  const isWider =
    (isInteger(from) && (to.name === 'BIGINT' || (to.name === 'DECIMAL' && to.precision - to.scale >= 19))) ||
    (isText(from) && to.name === 'VARCHAR' && to.length >= from.length);
  return isWider ? columnOf(expression.args[0]!) : undefined;
}

export function timeOf(expression: Expression, columns: readonly Column[]): TimeKind | undefined {
  if (expression.kind === 'column') return columns[expression.index]!.time;
  return isCall(expression, 'PROCTIME') ? 'processing' : undefined;
}

export function covers(columns: readonly (number | undefined)[], key: readonly number[]): boolean {
  return key.every((column) => columns.includes(column));
}

export function hasKey(keys: readonly number[][], columns: readonly number[]): boolean {
  return keys.some((key) => covers(columns, key) && covers(key, columns));
}

const MIRRORED: Record<string, string> = { '=': '=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

/** Reads a comparison both ways round. */
export function comparisonsOf(condition: Expression): { operator: string; a: Expression; b: Expression }[] {
  if (!isCall(condition, ...Object.keys(MIRRORED))) return [];
  const [a, b] = condition.args as [Expression, Expression];
  return [
    { operator: condition.name, a, b },
    { operator: MIRRORED[condition.name]!, a: b, b: a },
  ];
}

/** The whole numbers x for which `x operator bound` holds. */
export function rangeOf(operator: string, bound: number): [least: number, most: number] {
  const least = operator === '>' ? bound + 1 : operator.startsWith('<') ? Number.NEGATIVE_INFINITY : bound;
  return [least, operator === '<' ? bound - 1 : operator.startsWith('>') ? Number.POSITIVE_INFINITY : bound];
}
