/** Moves each condition as close to the sources as keeps its meaning. */
import type { JoinType } from '../../sdk/join-options.ts';
import type { Expression } from '../expression.ts';
import { isDeterministic } from '../expressions/index.ts';
import { isInteger } from '../expressions/type-families.ts';
import {
  columnOf,
  columnsIn,
  comparisonsOf,
  conjuncts,
  covers,
  isCall,
  nodesOf,
  rangeOf,
  shifted,
  substitute,
} from './expression-tree.ts';
import { rank } from './grouping.ts';
import { join, keepsLeft, keepsRight, sideOf } from './joining.ts';
import { type Relation, type RelationOf, relation } from './relation.ts';
import { namesOf, project, union, unnest, windows } from './row-wise.ts';

const LARGEST_INLINED = 200;

/** Conditions stop at an aggregation, so that a change to HAVING, or to a query that reads it, leaves its state alone. */
export function filter(input: Relation, given: Expression[]): Relation {
  const conditions = given.flatMap(conjuncts);
  if (conditions.length === 0) return input;
  if (input.kind === 'filter') return filter(input.input, [...input.conditions, ...conditions]);
  const { below, rest } = pushed(input, conditions.filter(isDeterministic));
  const kept = conditions.filter((condition) => rest.includes(condition) || !isDeterministic(condition));
  if (kept.length === 0) return below;
  const paired = below.paired && below.keys.every((key) => covers(key, columnsIn(kept)));
  return relation({ kind: 'filter', input: below, conditions: kept }, { ...below, paired });
}

interface Pushed {
  below: Relation;
  rest: Expression[];
}

function pushed(input: Relation, conditions: Expression[]): Pushed {
  const moving = (canMove: (condition: Expression) => boolean, rebuild: (moved: Expression[]) => Relation): Pushed => {
    const moved = conditions.filter(canMove);
    return { below: moved.length > 0 ? rebuild(moved) : input, rest: conditions.filter((one) => !moved.includes(one)) };
  };
  const isAbout =
    ({ columns }: Relation) =>
    (condition: Expression) =>
      columnsIn([condition]).every((index) => index < columns.length);
  switch (input.kind) {
    case 'project': {
      const { expressions, rowtime } = input;
      const inline = (condition: Expression): Expression => substitute(condition, (i) => expressions[i]!);
      const growth = (condition: Expression): number =>
        columnsIn([condition]).reduce((sum, i) => sum + nodesOf(expressions[i]!).length - 1, 0);
      // Were it rebuilt for each reader, each would see other random values.
      const isStable = expressions.every((one) => isDeterministic(one) || isCall(one, 'PROCTIME'));
      return moving(
        (condition) => isStable && growth(condition) <= LARGEST_INLINED && isDeterministic(inline(condition)),
        (moved) => project(filter(input.input, moved.map(inline)), expressions, namesOf(input), rowtime),
      );
    }
    case 'union':
      return { below: union(input.inputs.map((one) => filter(one, conditions))), rest: [] };
    case 'unnest':
      return moving(isAbout(input.input), (moved) => unnest({ ...input, input: filter(input.input, moved) }));
    case 'windows':
      if (input.of.shape.type === 'session') return { below: input, rest: conditions };
      return moving(isAbout(input.input), (moved) => windows({ ...input, input: filter(input.input, moved) }));
    case 'rank':
      return limitingRank(input, conditions);
    case 'join':
      return intoJoin(input, conditions);
    default:
      return { below: input, rest: conditions };
  }
}

function limitingRank(input: RelationOf<'rank'>, conditions: Expression[]): Pushed {
  let [from, to] = [1, Number.POSITIVE_INFINITY];
  const rest = conditions.filter((condition) => {
    const limit = comparisonsOf(condition).find(({ a }) => columnOf(a) === input.columns.length - 1);
    const bound = limit?.b.kind === 'literal' && isInteger(limit.b.type) ? limit.b.value : undefined;
    if (typeof bound !== 'number') return true;
    const [least, most] = rangeOf(limit!.operator, bound);
    [from, to] = [Math.max(from, least), Math.min(to, most)];
    return false;
  });
  if (input.to !== undefined || !Number.isFinite(to)) return { below: input, rest: conditions };
  return from > to
    ? { below: rank({ ...input, to: 1 }), rest: conditions }
    : { below: rank({ ...input, from, to }), rest };
}

function intoJoin(input: RelationOf<'join'>, conditions: Expression[]): Pushed {
  const width = input.left.columns.length;
  if (input.sealed) return { below: input, rest: conditions };
  const rejected = conditions.flatMap(rejectedNulls);
  const outerLeft = keepsLeft(input.type) && !rejected.some((index) => index >= width);
  const outerRight = keepsRight(input.type) && !rejected.some((index) => index < width);
  const type: JoinType = outerLeft ? (outerRight ? 'full' : 'left') : outerRight ? 'right' : 'inner';
  if (type === 'inner')
    return { below: join({ ...input, type, conditions: [...input.conditions, ...conditions] }), rest: [] };
  const moved = conditions.filter((condition) => sideOf(condition, width) === type);
  const left = type === 'left' ? filter(input.left, moved) : input.left;
  const ofRight = type === 'right' ? moved.map((condition) => shifted(condition, -width)) : [];
  const below = join({ ...input, type, left, right: filter(input.right, ofRight) });
  return { below, rest: conditions.filter((condition) => !moved.includes(condition)) };
}

/** The columns that cannot be NULL where the condition holds. An outer join need not pad them. */
function rejectedNulls(condition: Expression): number[] {
  if (isCall(condition, 'NOT') && isCall(condition.args[0]!, 'IS NULL')) return nullSources(condition.args[0].args[0]!);
  if (condition.kind !== 'call' || condition.name !== 'OR') return nullSources(condition);
  const [first, ...others] = condition.args.map((arg) => conjuncts(arg).flatMap(rejectedNulls));
  return first!.filter((index) => others.every((other) => other.includes(index)));
}

/** The columns whose being NULL makes the expression NULL. */
function nullSources(expression: Expression): number[] {
  if (expression.kind === 'column') return [expression.index];
  if (expression.kind !== 'call') return [];
  const { name, args } = expression;
  if (['IN', 'LIKE', 'FIELD'].includes(name)) return nullSources(args[0]!);
  return /^([-+*/<>=]+|CAST|NOT)$/.test(name) ? args.flatMap(nullSources) : [];
}

/**
 * For a view: its joins take no conditions from its readers, so all of them share one step, and a change to one reader
 * leaves the step's state alone. A join that still lacks a key stays open to one.
 */
export function sealed(rows: Relation): Relation {
  if (rows.kind === 'join') return rows.sealed || rows.pairs.length === 0 ? rows : { ...rows, sealed: true };
  if (rows.kind === 'union') return { ...rows, inputs: rows.inputs.map(sealed) };
  const passes = rows.kind === 'project' || rows.kind === 'filter' || rows.kind === 'unnest' || rows.kind === 'windows';
  const input = passes ? sealed(rows.input) : undefined;
  return passes && input !== rows.input ? { ...rows, input: input! } : rows;
}
