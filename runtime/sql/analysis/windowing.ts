import type { Expression } from '../expression.ts';
import { timeOf } from '../planner/expression-tree.ts';
import type { Relation, TimeKind, Windowing } from '../planner/relation.ts';
import type { WindowShape } from '../relational.ts';
import { type Position, SqlError } from '../sql-error.ts';
import type { Term } from '../syntax/ast.ts';
import type { Binder } from './binder.ts';

const MOST_WINDOWS_OF_A_ROW = 1_000_000;

export function requireTime(time: Expression, rows: Relation, what: string, at: Position): TimeKind {
  const kind = timeOf(time, rows.columns);
  if (kind) return kind;
  throw new SqlError(
    `${what} needs a time attribute: a column with a WATERMARK, or one declared AS PROCTIME(). ` +
      'It stops being one in an expression, and after a regular join, a Top-N or a GROUP BY without windows',
    at,
  );
}

/** `args` are the time column and then the intervals, which the old and the new syntax give in the same order. */
export function windowingOf(
  name: string,
  args: Term[],
  rows: Relation,
  binder: Binder,
): { of: Windowing; time: Expression } {
  const [column, ...intervals] = args;
  const lengths = name === 'HOP' || name === 'CUMULATE' ? 2 : 1;
  if (!column || intervals.length < lengths || intervals.length > lengths + (name === 'SESSION' ? 0 : 1)) {
    throw new SqlError(`${name} takes a time attribute and ${lengths === 1 ? 'an interval' : 'two intervals'}`);
  }
  const time = binder.bind(column);
  const kind = requireTime(time, rows, name, column.at);
  const milliseconds = intervals.map((term, i) => {
    const value = binder.milliseconds(term);
    if (i < lengths && value <= 0) throw new SqlError('this interval must be longer than 0', term.at);
    return value;
  });
  const shape = shapeOf(name, milliseconds.slice(0, lengths), milliseconds[lengths] ?? 0);
  return { time, of: { shape, time: kind, local: time.type.name === 'TIMESTAMP_LTZ' } };
}

function shapeOf(name: string, [first = 0, sizeMs = first]: number[], offsetMs: number): WindowShape {
  if (name === 'TUMBLE') return { type: 'tumble', sizeMs, offsetMs };
  if (name === 'SESSION') return { type: 'session', gapMs: first, offsetMs };
  if (sizeMs / first > MOST_WINDOWS_OF_A_ROW) {
    throw new SqlError(`each row would be in more than ${MOST_WINDOWS_OF_A_ROW} windows: lengthen the first interval`);
  }
  if (name === 'HOP') return { type: 'hop', sizeMs, slideMs: first, offsetMs };
  if (sizeMs % first !== 0)
    throw new SqlError('CUMULATE takes a step and then a size, which must be a multiple of the step');
  return { type: 'cumulate', sizeMs, stepMs: first, offsetMs };
}
