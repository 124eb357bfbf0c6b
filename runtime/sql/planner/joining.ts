/** Finds a join's keys, and the kind of step that its conditions call for. */
import type { JoinType } from '../../sdk/join-options.ts';
import type { Expression } from '../expression.ts';
import { isDeterministic } from '../expressions/index.ts';
import { orNull } from '../expressions/type-families.ts';
import { originalUpserts } from './changelogs.ts';
import { columnOf, columnsIn, comparisonsOf, conjuncts, covers, hasKey, isCall, shifted } from './expression-tree.ts';
import { filter } from './filtering.ts';
import { heldUntil } from './grouping.ts';
import {
  type Column,
  type JoinClause,
  type JoinMethod,
  type KeyPair,
  plainColumn,
  type Relation,
  relation,
  type Traits,
  withoutEventTime,
} from './relation.ts';
import { windowEndAmong } from './row-wise.ts';
import { tableJoin } from './table-joins.ts';
import { intervalOf } from './time-bounds.ts';

/** A key, with the condition that it came from. */
export type Equality = KeyPair & { condition: Expression };

export interface JoinPlan {
  method: JoinMethod;
  pairs: Equality[];
  /** The conditions that the method takes care of, beside those of `pairs`. */
  absorbed?: Expression[];
  inputs: Relation[];
}

export function keepsLeft(type: JoinType): boolean {
  return type === 'left' || type === 'full';
}

export function keepsRight(type: JoinType): boolean {
  return type === 'right' || type === 'full';
}

/** Undefined for an expression that is about both sides, or neither. */
export function sideOf(expression: Expression, leftWidth: number): 'left' | 'right' | undefined {
  const sides = new Set(columnsIn([expression]).map((index) => (index < leftWidth ? 'left' : 'right')));
  return sides.size === 1 && isDeterministic(expression) ? [...sides][0] : undefined;
}

export function join(written: JoinClause): Relation {
  const clause = withFilteredInputs(written);
  const equalities = clause.conditions.flatMap((condition) => equalityOf(condition, clause.left.columns.length));
  const plan = clause.asOf ? tableJoin(clause, clause.asOf, equalities) : streamJoin(clause, equalities);
  const { method, pairs, inputs, absorbed = [] } = plan;
  const handled = [...absorbed, ...pairs.map((pair) => pair.condition)];
  const residual = clause.conditions.filter((condition) => !handled.includes(condition));
  return relation({ ...clause, kind: 'join', method, pairs, residual, inputs }, traitsOf(clause, plan));
}

/** A table's versions are never filtered, since a version that fails a condition must still replace the one before. */
function withFilteredInputs(clause: JoinClause): JoinClause {
  const { type, left, right, asOf } = clause;
  const width = left.columns.length;
  const all = clause.conditions.flatMap(conjuncts);
  const ofLeft = keepsLeft(type) ? [] : all.filter((condition) => sideOf(condition, width) === 'left');
  const ofRight = keepsRight(type) || asOf ? [] : all.filter((condition) => sideOf(condition, width) === 'right');
  const rightOwn = ofRight.map((condition) => shifted(condition, -width));
  const conditions = all.filter((condition) => !ofLeft.includes(condition) && !ofRight.includes(condition));
  return { ...clause, left: filter(left, ofLeft), right: filter(right, rightOwn), conditions };
}

function equalityOf(condition: Expression, width: number): Equality[] {
  const negated = isCall(condition, 'NOT') ? condition.args[0]! : undefined;
  const nullSafe = negated !== undefined && isCall(negated, 'IS DISTINCT FROM');
  return comparisonsOf(nullSafe ? { ...negated, name: '=' } : condition)
    .filter(({ operator, a, b }) => operator === '=' && sideOf(a, width) === 'left' && sideOf(b, width) === 'right')
    .map(({ a, b }) => ({ left: a, right: shifted(b, -width), nullSafe, condition }));
}

export function keyColumnsOf(pairs: readonly KeyPair[], side: 'left' | 'right'): (number | undefined)[] {
  return pairs.map((pair) => columnOf(pair[side]));
}

function streamJoin(clause: JoinClause, pairs: Equality[]): JoinPlan {
  const { left, right } = clause;
  const inputs = [left, right];
  if (!left.updatedBy && !right.updatedBy) {
    const bounds = pairs.filter((pair) => {
      const [a, b] = [left.columns[columnOf(pair.left)!]?.window, right.columns[columnOf(pair.right)!]?.window];
      return a !== undefined && a.edge === b?.edge && a.of.local === b.of.local && b.of.time === 'event';
    });
    const ofLeft = bounds.map((pair) => pair.left);
    const end = windowEndAmong(ofLeft, left.columns);
    const ends = bounds.find((pair) => columnOf(pair.left) === end);
    if (ends) return { method: { name: 'window', columns: [end!, columnOf(ends.right)!] }, pairs, inputs };
    const interval = intervalOf(clause);
    if (interval)
      return { ...interval, pairs: pairs.filter((pair) => !interval.absorbed.includes(pair.condition)), inputs };
  }
  // The join keeps a side by its key, so an upsert stream with that very key need not be normalized first.
  const direct = (['left', 'right'] as const).map((side) => {
    const columns = keyColumnsOf(pairs, side);
    const isKey = columns.every((column) => column !== undefined) && hasKey(clause[side].keys, columns);
    return (isKey && originalUpserts(clause[side])) || clause[side];
  });
  return { method: { name: 'regular' }, pairs, inputs: direct };
}

function traitsOf(clause: JoinClause, { method, pairs }: JoinPlan): Traits {
  const { at, type, left, right, asOf } = clause;
  const padded = (isPadded: boolean) => (column: Column) =>
    isPadded ? { name: column.name, type: orNull(column.type), time: column.time } : column;
  const columns = [
    ...timeAfter(method, left, 0).map(padded(keepsRight(type))),
    ...timeAfter(method, right, 1).map(padded(keepsLeft(type))),
  ];
  const isRevised = method.name === 'regular' && type !== 'inner';
  const updatedBy = left.updatedBy ?? (asOf ? undefined : right.updatedBy);
  const [leftKey, rightKey] = [keyColumnsOf(pairs, 'left'), keyColumnsOf(pairs, 'right')];
  const found = method.name === 'lookup' ? method.keyColumns : rightKey;
  const isUnique = (side: Relation, joined: (number | undefined)[]): boolean =>
    side.keys.some((key) => covers(joined, key));
  // The changes of a row stay in order if they all go to the same worker.
  const orderly = (side: Relation, joined: (number | undefined)[]): number[][] =>
    side.keys.filter((key) => !side.updatedBy || joined.every((column) => key.includes(column!)));
  const leftKeys = isUnique(right, found) && !keepsRight(type) ? orderly(left, leftKey) : [];
  const rightKeys = isUnique(left, leftKey) && !keepsLeft(type) && !asOf ? orderly(right, rightKey) : [];
  return {
    columns,
    updatedBy: updatedBy ?? (isRevised ? `the outer join in line ${at.line}` : undefined),
    keys: [...leftKeys, ...rightKeys.map((key) => key.map((column) => column + left.columns.length))],
    paired: false,
    finite: left.finite && (asOf !== undefined || right.finite),
  };
}

/** Which time attributes and window bounds of one side outlast the join. */
function timeAfter(method: JoinMethod, { columns }: Relation, port: 0 | 1): Column[] {
  if (method.name === 'regular') return columns.map(withoutEventTime);
  if (method.name === 'window') return columns.map((column) => (column.window ? column : withoutEventTime(column)));
  if (method.name === 'interval' && method.time === 'processing') return columns.map(withoutEventTime);
  if (method.name !== 'interval' && port === 1) return columns.map(plainColumn);
  if (method.name === 'latest' || method.name === 'lookup') return columns;
  const index = method.columns[port];
  return columns.map(heldUntil({ kind: 'column', index, type: columns[index]!.type }, columns));
}
