/** The relations that look at one row at a time. */
import type { Expression } from '../expression.ts';
import { commonType } from '../expressions/index.ts';
import { INT, orNull, TIMESTAMP, TIMESTAMP_LTZ } from '../expressions/type-families.ts';
import { SqlError } from '../sql-error.ts';
import type { Field, SqlType } from '../types.ts';
import { columnOf, covers, timeOf } from './expression-tree.ts';
import {
  type Column,
  type Relation,
  relation,
  type Unnesting,
  WINDOW_EDGES,
  type WindowAssignment,
  type WindowEdge,
  type Windowing,
} from './relation.ts';

/** Each row's expressions have the columns' types. */
export function values(columns: Field[], rows: Expression[][]): Relation {
  return relation({ kind: 'values', rows }, { columns, keys: [], paired: true, finite: true });
}

export function project(input: Relation, expressions: Expression[], names: string[], rowtime?: number): Relation {
  const columns = expressions.map((expression, i): Column => {
    const window = expression.kind === 'column' ? input.columns[expression.index]!.window : undefined;
    const time = i === rowtime ? 'event' : timeOf(expression, input.columns);
    return { name: names[i]!, type: expression.type, time, window };
  });
  const shown = expressions.map(columnOf);
  const keys = input.keys.filter((key) => covers(shown, key)).map((key) => key.map((column) => shown.indexOf(column)));
  return relation({ kind: 'project', input, expressions, rowtime }, { ...input, columns, keys });
}

export function namesOf({ columns }: { columns: readonly Field[] }): string[] {
  return columns.map(({ name }) => name);
}

/** The inputs' columns have the same types, but for NULL. */
export function union(inputs: Relation[]): Relation {
  if (inputs.length === 1) return inputs[0]!;
  const columns = inputs[0]!.columns.map(({ name, time, window }, i): Column => {
    const all = inputs.map((input) => input.columns[i]!);
    const isAlike = ({ window: other }: Column): boolean =>
      other?.edge === window?.edge && other?.of.time === window?.of.time && other?.of.local === window?.of.local;
    return {
      name,
      type: commonType(all.map(({ type }) => type)),
      time: all.every((column) => column.time === time) ? time : undefined,
      window: all.every(isAlike) ? window : undefined,
    };
  });
  const updatedBy = inputs.find((input) => input.updatedBy)?.updatedBy;
  const finite = inputs.every((input) => input.finite);
  return relation({ kind: 'union', inputs }, { columns, updatedBy, keys: [], paired: false, finite });
}

/** An array of rows gives a column for each field, and a map gives two. */
export function unnest(unnesting: Unnesting): Relation {
  const { input, collection, ordinality, outer } = unnesting;
  const added = [...elementsOf(collection.type), ...(ordinality ? [{ name: 'ORDINALITY', type: INT }] : [])];
  const columns = [
    ...input.columns,
    ...added.map(({ name, type }) => ({ name, type: orNull(type, outer || type.nullable) })),
  ];
  return relation({ kind: 'unnest', ...unnesting }, { ...input, columns, keys: [], paired: false });
}

function elementsOf(type: SqlType): Field[] {
  if (type.name === 'MAP') {
    return [
      { name: 'KEY', type: type.key },
      { name: 'VALUE', type: type.value },
    ];
  }
  if (type.name !== 'ARRAY') throw new SqlError('UNNEST takes an ARRAY or a MAP. SPLIT makes an array from a string');
  const { element } = type;
  if (element.name !== 'ROW') return [{ name: 'EXPR$0', type: element }];
  return element.fields.map((field) => ({ name: field.name, type: orNull(field.type) }));
}

/** Adds window_start, window_end and window_time, with a copy of the row for each of its windows. */
export function windows(assignment: WindowAssignment): Relation {
  const { input, of } = assignment;
  const isHeld = of.shape.type === 'session';
  const own = input.columns.map(({ name, type, time }) => ({ name, type, time: isHeld ? undefined : time }));
  const columns = [...own, ...WINDOW_EDGES.map((edge) => windowColumn(edge, of))];
  return relation({ ...assignment, kind: 'windows' }, { ...input, columns, keys: [], paired: false });
}

export function windowColumn(edge: WindowEdge, of: Windowing): Column {
  const type = edge === 'time' && of.local ? TIMESTAMP_LTZ : TIMESTAMP;
  return { name: `window_${edge}`, type, time: edge === 'time' ? of.time : undefined, window: { edge, of } };
}

/** The column with the window's end, if the expressions show both bounds of windows that go by event time. */
export function windowEndAmong(expressions: readonly Expression[], columns: readonly Column[]): number | undefined {
  const shown = expressions.flatMap((expression) => (expression.kind === 'column' ? [expression.index] : []));
  const find = (edge: WindowEdge): number | undefined =>
    shown.find((index) => columns[index]!.window?.edge === edge && columns[index]!.window.of.time === 'event');
  return find('start') === undefined ? undefined : find('end');
}
