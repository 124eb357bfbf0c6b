/** What each aggregate call reads from a row, and what it does with that. */
import type { AggregateCall, ExpressionEnvironment } from '../expression.ts';
import { compileExpression, compilePredicate, compileProjection } from '../expressions/index.ts';
import { SqlError } from '../sql-error.ts';
import type { Row } from '../types.ts';
import { comparatorOf } from '../values/order.ts';
import type { AggregateFunction } from './aggregate-function.ts';
import { average, COUNT, spread, sum } from './arithmetic.ts';
import { joining, lagging, listing, ranking, reducing } from './selections.ts';
import { counted, jsonObjectOf, membersOf, percentiles } from './summaries.ts';

const SKIP = undefined;

/** Gives undefined for a row that does not count. */
export type Reader = (row: Row) => unknown;

export function isExtreme({ name }: AggregateCall): boolean {
  return name === 'MIN' || name === 'MAX';
}

export function dependsOnOrder({ name }: AggregateCall): boolean {
  return ['FIRST_VALUE', 'LAST_VALUE', 'LISTAGG', 'ARRAY_AGG', 'JSON_ARRAYAGG'].includes(name);
}

/** Whether its state grows with the values of its group. */
export function keepsValues({ name, distinct }: AggregateCall): boolean {
  return distinct || /^(LISTAGG|ARRAY_AGG|COLLECT|JSON_(ARRAY|OBJECT)AGG|PERCENTILE)$/.test(name);
}

/** MIN and MAX never take a value back themselves. */
export function functionOf(
  call: AggregateCall,
  retracts: boolean,
  environment: ExpressionEnvironment,
): AggregateFunction {
  const { name, args, type } = call;
  const constant = args[1]?.kind === 'literal' ? args[1].value : undefined;
  switch (name) {
    case 'COUNT':
      return COUNT;
    case 'SUM':
    case 'SUM0':
      return sum(type, name === 'SUM' ? null : 0);
    case 'AVG':
      return average(args[0]!.type, type);
    case 'MIN':
    case 'MAX': {
      const compare = comparatorOf(type);
      const direction = name === 'MIN' ? -1 : 1;
      return reducing((earlier, later) => (compare(later, earlier) * direction > 0 ? later : earlier));
    }
    case 'FIRST_VALUE':
      return retracts ? listing((values) => values[0]) : reducing((earlier) => earlier);
    case 'LAST_VALUE':
      return retracts ? listing((values) => values.at(-1)) : reducing((_, later) => later);
    case 'LISTAGG':
      return retracts ? listing((values) => values.join(constant as string)) : joining(constant as string);
    case 'ARRAY_AGG':
      return listing((values) => values.slice());
    case 'COLLECT':
      return listing(counted, new Map());
    case 'JSON_ARRAYAGG':
      return listing((arrays) => `[${membersOf(arrays as string[]).join()}]`, '[]');
    case 'JSON_OBJECTAGG':
      return listing((objects) => jsonObjectOf(objects as string[]), '{}');
    case 'PERCENTILE':
      return listing((values) => percentiles(values as number[], constant as number | number[]));
    case 'RANK':
    case 'DENSE_RANK':
      return ranking(name === 'DENSE_RANK');
    case 'LAG':
      return lagging(constant as number);
    default:
      return spread(call, environment);
  }
}

/** Leaves the filter out. */
export function argumentOf({ name, args }: AggregateCall, environment: ExpressionEnvironment): Reader {
  if (args.length === 0) return () => true;
  if (name === 'LAG') return compileProjection([args[0]!, args[2]!], environment);
  if (name === 'COUNT' && args.length > 1) {
    const project = compileProjection(args, environment);
    return (row) => {
      const values = project(row);
      return values.includes(null) ? SKIP : values;
    };
  }
  const read = compileExpression(args[0]!, environment);
  return name === 'ARRAY_AGG' ? read : (row) => read(row) ?? SKIP;
}

export function filterOf(
  { filter }: AggregateCall,
  environment: ExpressionEnvironment,
): ((row: Row) => boolean) | undefined {
  return filter && compilePredicate(filter, environment);
}

/** For the steps that have no previous row to offer. */
export function refuseLag(calls: readonly AggregateCall[]): void {
  if (!calls.some(({ name }) => name === 'LAG')) return;
  throw new SqlError('LAG needs OVER (… ORDER BY a time attribute), without ROWS or RANGE');
}
