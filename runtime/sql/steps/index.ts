/** The stateful steps of SQL. Each takes a stream of rows and one of the plans of `../relational.ts`. */
export { type AggregateModifiers, isAggregate, resolveAggregate } from '../aggregates/resolve.ts';
export { materialize, normalize } from './changelog.ts';
export { deduplicate } from './deduplicate.ts';
export { groupAggregate } from './group-aggregate.ts';
export { HeapWindowJoin } from './heap-window-join.ts';
export { InsertJoin } from './insert-join.ts';
export { overAggregate } from './over-aggregate.ts';
export { topN } from './top-n.ts';
export { windowAggregate } from './window-aggregate.ts';
export { windowsOf } from './window-shapes.ts';
