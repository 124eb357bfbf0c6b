/** GROUP BY and the aggregates of a SELECT. */
import { isDeepStrictEqual } from 'node:util';
import type { AggregateCall, Expression } from '../expression.ts';
import { literal } from '../expressions/literals.ts';
import { BIGINT, quoteName } from '../expressions/type-families.ts';
import { columnAt } from '../planner/expression-tree.ts';
import { aggregate } from '../planner/grouping.ts';
import { type Relation, WINDOW_EDGES } from '../planner/relation.ts';
import { project, union, windows } from '../planner/row-wise.ts';
import { locating, SqlError } from '../sql-error.ts';
import type { Call, Select, Term } from '../syntax/ast.ts';
import { partsOf } from '../syntax/terms.ts';
import type { Binder } from './binder.ts';
import { windowingOf } from './windowing.ts';

/** Rows, and how terms are read against them. */
export interface Stage {
  rows: Relation;
  binder: Binder;
}

/** Each is compared with all the others. */
const MOST_AGGREGATES = 1000;
const GROUP_WINDOW = /^(TUMBLE|HOP|SESSION)(?:_(START|END|ROWTIME|PROCTIME))?$/;

function indexIn<T>(list: T[], item: T): number {
  return list.findIndex((other) => isDeepStrictEqual(other, item));
}

function distinct<T>(list: T[]): T[] {
  return list.filter((item, i) => indexIn(list, item) === i);
}

function isGroupWindow(term: Term): term is Call {
  return term.kind === 'call' && ['TUMBLE', 'HOP', 'SESSION'].includes(term.name);
}

function isGroupingCall(term: Term): term is Call {
  return term.kind === 'call' && (term.name === 'GROUPING' || term.name === 'GROUPING_ID');
}

/** `terms` are all that is computed from the groups. A SELECT without grouping or aggregates is left as it is. */
export function analyseGrouping(select: Select, terms: Term[], input: Stage, ttlMs: number | undefined): Stage {
  const { binder } = input;
  const parts = terms.flatMap((term) => [...partsOf(term)]);
  const calls = parts.filter((term): term is Call => term.kind === 'call' && !term.over && binder.isAggregate(term));
  if (!select.groupingSets && !select.having && calls.length === 0) return input;

  if (calls.length > MOST_AGGREGATES) {
    throw new SqlError(`one SELECT may have ${MOST_AGGREGATES} aggregates: split it`, select.at);
  }
  const { rows, sets, edgeOf } = groupsOf(select.groupingSets ?? [[]], input);
  const keys = distinct(sets.flat());
  const resolved = calls.map((call) => binder.aggregate(call));
  const aggregates = distinct(resolved);
  const markers = parts.filter(isGroupingCall);
  const marked = markers.map(({ args }) => args.map((arg) => keyFor(arg, keys, binder)));
  const grouped = union(
    sets.map((set) => {
      const groups = aggregate({ at: select.at, input: rows, keys: set, aggregates, ttlMs });
      return sets.length === 1 && markers.length === 0
        ? groups
        : withAllKeys(groups, { set, keys, aggregates, marked });
    }),
  );
  const column = (index: number): Expression | undefined => (index < 0 ? undefined : columnAt(grouped.columns, index));
  const isOfGroups = (part: Term): boolean =>
    part.kind === 'subquery' ||
    (part.kind === 'call' &&
      (calls.includes(part) || markers.includes(part) || !!part.over || GROUP_WINDOW.test(part.name)));

  const groupBinder = binder.intercepting((term) => {
    if (calls.includes(term as Call))
      return column(keys.length + indexIn(aggregates, resolved[calls.indexOf(term as Call)]!));
    if (markers.includes(term as Call)) return column(keys.length + aggregates.length + markers.indexOf(term as Call));
    const edge = edgeOf(term);
    if (edge) return column(indexIn(keys, edge));
    if ((term.kind !== 'call' && term.kind !== 'name') || partsOf(term).some(isOfGroups)) return undefined;
    const key = column(indexIn(keys, binder.bind(term)));
    if (key || term.kind === 'call') return key;
    if (isFieldAccess(term, binder)) {
      return groupBinder.field(groupBinder.bind({ ...term, parts: term.parts.slice(0, -1) }), term.parts.at(-1)!);
    }
    const name = term.parts.map(quoteName).join('.');
    throw new SqlError(`${name} differs within a group: add it to GROUP BY, or use an aggregate such as MAX(${name})`);
  });
  return { rows: grouped, binder: groupBinder };
}

function isFieldAccess(name: Term, binder: Binder): boolean {
  return binder.bind(name).kind === 'call';
}

function keyFor(term: Term, keys: Expression[], binder: Binder): Expression {
  const key = binder.bind(term);
  if (indexIn(keys, key) < 0) throw new SqlError('GROUPING takes expressions of GROUP BY', term.at);
  return key;
}

/** Lines the result of one grouping set up with the others: all keys, the aggregates, and each GROUPING(). */
function withAllKeys(
  groups: Relation,
  shape: { set: Expression[]; keys: Expression[]; aggregates: AggregateCall[]; marked: Expression[][] },
): Relation {
  const { set, keys, aggregates, marked } = shape;
  const mask = (args: Expression[]): number =>
    args.reduce((bits, key) => 2 * bits + (indexIn(set, key) < 0 ? 1 : 0), 0);
  const expressions = [
    ...keys.map((key) =>
      indexIn(set, key) < 0 ? literal(null, key.type) : columnAt(groups.columns, indexIn(set, key)),
    ),
    ...aggregates.map((_, i) => columnAt(groups.columns, set.length + i)),
    ...marked.map((args) => literal(mask(args), BIGINT)),
  ];
  const names = expressions.map((one) => (one.kind === 'column' ? groups.columns[one.index]!.name : 'grouping'));
  return project(groups, expressions, names);
}

interface Groups {
  rows: Relation;
  sets: Expression[][];
  /** The key that a call such as TUMBLE_START stands for. */
  edgeOf(term: Term): Expression | undefined;
}

/** The old `GROUP BY TUMBLE(time, size)` is read as the window function of the same name. */
function groupsOf(written: Term[][], { rows: input, binder }: Stage): Groups {
  const bound = (terms: Term[]): Expression[] => terms.map((term) => binder.bind(term));
  const sets = written.map((set) => distinct(bound(set.filter((term) => !isGroupWindow(term)))));
  const [call, ...others] = written.flat().filter(isGroupWindow);
  if (call === undefined) return { rows: input, sets, edgeOf: () => undefined };
  if (others.length > 0 || sets.length > 1) {
    throw new SqlError(
      `GROUP BY takes one window, and no grouping sets beside it: use FROM TABLE(${call.name}(...))`,
      call.at,
    );
  }
  const windowing = locating(call.at, () => windowingOf(call.name, call.args, input, binder));
  const rows = windows({ at: call.at, input, partition: sets[0]!, ...windowing });
  const edges = WINDOW_EDGES.map((_, i) => columnAt(rows.columns, input.columns.length + i));
  const edgeOf = (term: Term): Expression | undefined => {
    const [, name, edge] = (term.kind === 'call' && GROUP_WINDOW.exec(term.name)) || [];
    if (name !== call.name || !edge || !isDeepStrictEqual(bound((term as Call).args), bound(call.args)))
      return undefined;
    return edges[edge === 'START' ? 0 : edge === 'END' ? 1 : 2];
  };
  return { rows, sets: [[...sets[0]!, ...edges]], edgeOf };
}
