import type { Key } from '../../codec/key-codec.ts';
import type { StateBound } from '../../dataflow/graph.ts';
import type { JoinSideOptions } from '../../sdk/join-options.ts';
import { intervalJoin, regularJoin } from '../../sdk/join-steps.ts';
import { addJoin } from '../../sdk/stream.ts';
import { joinBound } from '../../steps/joins/join-bounds.ts';
import { SIDES } from '../../steps/joins/join-output.ts';
import type { Expression } from '../expression.ts';
import { compileJoinPredicate, compileKey, describeExpression } from '../expressions/index.ts';
import { Generator } from '../generator.ts';
import {
  columnAt,
  columnsIn,
  conjunction,
  covers,
  isNotNull,
  shifted,
  substitute,
} from '../planner/expression-tree.ts';
import { keepsLeft, keepsRight, keyColumnsOf } from '../planner/joining.ts';
import type { RelationOf } from '../planner/relation.ts';
import { namesOf } from '../planner/row-wise.ts';
import { HeapWindowJoin, InsertJoin } from '../steps/index.ts';
import type { Row } from '../types.ts';
import { BY_WATERMARK, bounded, duration, passingOf } from './bounds.ts';
import { type Design, indexesOf, Layout, type Planning, passedColumns } from './design.ts';

export type Join = RelationOf<'join'>;

const ALTERNATIVES = [
  'to enrich a stream from a table, join it FOR SYSTEM_TIME AS OF a time attribute, which keeps only the table',
  'limit one time attribute by the other with BETWEEN, or join the same windows, so that the watermark frees rows',
  'look the rows up in a jdbc table, which keeps none',
  "SET 'table.exec.state.ttl' or the STATE_TTL hint, which loses the matches that come later than that",
];

/** The columns of each side that are needed behind the join, or for its conditions. */
export function readColumns(rows: Join, needed: ReadonlySet<number>, conditions: Expression[]): Expression[][] {
  const read = new Set([...needed, ...columnsIn(conditions)]);
  return [passedColumns(rows.left, read), passedColumns(rows.right, read, rows.left.columns.length)];
}

export function describeJoin(rows: Join, what: string): string {
  const width = rows.left.columns.length;
  const names = namesOf(rows).map((name, i, all) =>
    all.indexOf(name) === all.lastIndexOf(name) ? name : `${i < width ? 'left' : 'right'}_${name}`,
  );
  const on =
    rows.conditions.length > 0 ? ` on ${describeExpression(conjunction(rows.conditions), names)}` : ' of all pairs';
  return `${rows.type} ${what}${on}`;
}

/** A row of the result is the left row and then the right one. */
export function joinDesign(rows: Join, needed: ReadonlySet<number>, planning: Planning, sourcesOf: string[]): Design {
  const { type, method, inputs, asOf } = rows;
  const { environment, meanings } = planning;
  const nullable = rows.pairs.filter((pair) => !pair.nullSafe && pair.left.type.nullable && pair.right.type.nullable);
  const residual = [...rows.residual, ...(type === 'full' ? nullable.map((pair) => isNotNull(pair.left)) : [])];
  const read = readColumns(rows, needed, residual);
  const layouts = SIDES.map(
    (side, port) => new Layout(inputs[port]!, [...read[port]!, ...rows.pairs.map((pair) => pair[side])], planning),
  );
  const [left, right] = layouts as [Layout, Layout];
  // NULL equals nothing, so a row with it in its key is only of use to an outer side.
  if (!keepsLeft(type) && !asOf) left.conditions = nullable.map((pair) => isNotNull(pair.left));
  if (!keepsRight(type)) right.conditions = nullable.map((pair) => isNotNull(pair.right));
  right.isTimeless = method.name === 'latest';
  for (const [port, column] of ('columns' in method ? method.columns : []).entries()) {
    if (method.name === 'window') layouts[port]!.timedByWindow(column);
    else layouts[port]!.timedBy(columnAt(inputs[port]!.columns, column));
  }

  const pairs = rows.pairs.map((pair) => ({ ...pair, left: left.find(pair.left), right: right.find(pair.right) }));
  const meaningOf = (pair: (typeof pairs)[0]): string =>
    [meanings.of(pair.left, left.meanings), meanings.of(pair.right, right.meanings), pair.nullSafe].join();
  pairs.sort((a, b) => (meaningOf(a) < meaningOf(b) ? -1 : 1));
  const width = left.values.length;
  const own = rows.left.columns.length;
  const conditions = residual.map((condition) =>
    substitute(condition, (index, column) =>
      index < own ? left.find(column) : shifted(right.find(shifted(column, -own)), width),
    ),
  );
  const uniques = method.name === 'regular' ? SIDES.map((side, port) => uniqueKey(rows, side, layouts[port]!)) : [];
  const ttls = SIDES.map((_, port) => (rows.ttls?.[port] ?? planning.settings.ttlMs) || undefined);
  const both = [...left.meanings, ...right.meanings.map((meaning) => `right ${meaning}`)];
  const range = method.name === 'interval' ? [method.time, method.lowerMs, method.upperMs] : undefined;

  return {
    kind: method.name === 'regular' ? 'join' : `${method.name}-join`,
    inputs: layouts,
    meaning: [
      type,
      pairs.map(meaningOf),
      conditions.map((one) => meanings.of(one, both)).sort(),
      range,
      uniques.map((key) => (Array.isArray(key) ? indexesOf(key) : key)),
    ],
    columns: [...left.passed(), ...right.passed(width)].map(
      (column, i) => column && { ...column, type: rows.columns[i]!.type },
    ),
    width: width + right.values.length,
    summary: describeJoin(
      rows,
      { latest: 'temporal join by processing time', temporal: 'temporal join by event time' }[method.name as string] ??
        `${method.name} join`,
    ),
    bound: boundOf(rows, ttls, sourcesOf),
    build(streams, uid) {
      const [first, second] = SIDES.map((side, port) =>
        streams[port]!.keyBy(
          compileKey(
            pairs.map((pair) => pair[side]),
            environment,
          ),
        ),
      );
      const common = {
        on: conditions.length > 0 ? compileJoinPredicate(conjunction(conditions), width, environment) : undefined,
        select: sideBySide(width, right.values.length),
      };
      const probing = { ...common, type: type as 'inner' | 'left' };
      if (method.name === 'latest') return first!.latestJoin(uid, second!, probing);
      if (method.name === 'temporal') return first!.temporalJoin(uid, second!, probing);
      if (method.name === 'window') {
        const Join = type === 'inner' ? HeapWindowJoin : undefined;
        return addJoin(uid, first!, second!, () => intervalJoin(uid, { ...common, type, lower: 0, upper: 0 }, Join));
      }
      if (method.name === 'interval') {
        const { lowerMs: lower, upperMs: upper, time } = method;
        const timing = time === 'event' ? { joinLate: true, delayWatermark: true } : { byClock: true };
        return first!.intervalJoin(uid, second!, { ...common, type, lower, upper, ...timing });
      }
      const sides = uniques.map(
        (key, port): JoinSideOptions<Row> => ({
          unique: Array.isArray(key) ? (compileKey(key, environment) as (row: Row) => Key) : key,
          ttl: ttls[port],
        }),
      );
      const options = { ...common, type, left: sides[0], right: sides[1] };
      return addJoin(uid, first!, second!, () => regularJoin(uid, options, rows.updatedBy ? undefined : InsertJoin));
    },
  };
}

/** Generated, since `concat` takes several times as long. */
function sideBySide(...widths: [left: number, right: number]): (left: Row | null, right: Row | null) => Row {
  const cells = widths.flatMap((length, port) =>
    Array.from({ length }, (_, index) => `${SIDES[port]} === null ? null : ${SIDES[port]}[${index}]`),
  );
  return new Generator().build(`(left, right) => [${cells.join(', ')}]`);
}

/** A key is not enforced on inserts, so a side that only inserts keeps every row, whatever key it claims. */
function uniqueKey(rows: Join, side: 'left' | 'right', layout: Layout): 'key' | ReturnType<Layout['keys']> | undefined {
  const { keys, updatedBy, columns } = layout.rows;
  if (!updatedBy) return undefined;
  if (keys.some((key) => covers(keyColumnsOf(rows.pairs, side), key))) return 'key';
  const stored = layout.passed();
  const key = keys.find((one) => one.every((column) => stored[column]));
  return key && layout.keys(key.map((column) => columnAt(columns, column)));
}

function boundOf({ method, left, right }: Join, ttls: (number | undefined)[], names: string[]): StateBound {
  switch (method.name) {
    case 'window':
      return bounded(`it keeps the rows of the open windows, and ${BY_WATERMARK} closes them`);
    case 'interval': {
      const [ofLeft, ofRight] = [method.upperMs, -method.lowerMs].map((kept) => duration(Math.max(kept, 0)));
      return bounded(
        `${passingOf(method.time)} frees a row of ${names[0]} after ${ofLeft}, and one of ${names[1]} after ${ofRight}`,
      );
    }
    case 'temporal':
      return bounded(`it keeps a version for each key of ${names[1]}, and the rows that wait for ${BY_WATERMARK}`);
    case 'latest':
      return bounded(
        `it keeps a row for each key of ${names[1]}. Rows of ${names[0]} are kept only while that table loads`,
      );
    default: {
      const sides = [left, right].map(({ finite }, port) => ({
        name: names[port]!,
        isTable: finite,
        ttlMs: ttls[port],
      }));
      return joinBound(sides, ALTERNATIVES);
    }
  }
}
