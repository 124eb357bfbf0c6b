import type { Source } from '../../sdk/connector.ts';
import type { EventTimeOptions } from '../../sdk/event-time.ts';
import type { Job } from '../../sdk/job.ts';
import type { Expression } from '../expression.ts';
import { compileExpression, compileProjection, describeExpression } from '../expressions/index.ts';
import { quoteName } from '../expressions/type-families.ts';
import { allColumns, substitute } from '../planner/expression-tree.ts';
import type { RelationOf } from '../planner/relation.ts';
import { namesOf } from '../planner/row-wise.ts';
import { fixedLagOf } from '../planner/time-bounds.ts';
import type { Row } from '../types.ts';
import type { Branch } from './branches.ts';
import type { Planning } from './design.ts';
import { type FieldPath, pathsIn, unusedFields } from './field-paths.ts';

export interface Demand {
  columns: Set<number>;
  /** The parts of those columns that are read. */
  paths: FieldPath[];
  /** Whether something behind it goes by the watermark. */
  isTimed: boolean;
}

/** Reads only the columns and nested fields that are needed. */
export function tableSource(
  job: Job,
  uid: string,
  { table, columns: all }: RelationOf<'scan'>,
  demand: Demand,
  planning: Planning,
): Branch {
  const { environment, settings } = planning;
  const watermark = demand.isTimed ? table.watermark : undefined;
  const paths = [...demand.paths, ...(watermark ? [...pathsIn(watermark.time), ...pathsIn(watermark.value)] : [])];
  const read = [...new Set(paths.map(([column]) => column))].sort((a, b) => a - b);
  const columns = all.map(({ type }, column): Expression | undefined =>
    read.includes(column) ? { kind: 'column', index: read.indexOf(column), type } : undefined,
  );
  const names = read.map((column) => all[column]!.name);
  const [time, value] = watermark
    ? [watermark.time, watermark.value].map((one) => substitute(one, (index) => columns[index]!))
    : [];
  const source = table.source();
  const timing = time && {
    ...timingOf(time, value!, uid, environment),
    idleAfter: (source.idleTimeoutMs ?? settings.idleTimeoutMs) || undefined,
  };
  const reader = source.create(read, unusedFields(table.definition.columns, paths));
  const stream = job.source(uid, { ...reader, bounded: source.bounded }, timing);
  const marked = value ? `, with the watermark ${describeExpression(value, names)}` : '';
  stream.outlets[0]!.node.summary =
    `${names.map(quoteName).join(', ') || 'no column'} as ${source.changes === 'append' ? 'inserts' : 'a changelog'}${marked}`;
  return { stream, names, width: read.length, conditions: [], columns, stamp: time };
}

/**
 * The watermark follows each row, where Flink's comes at intervals. It stays 1 ms lower than Flink's, so that a row
 * with the same time as the one before it is never late.
 */
function timingOf(
  time: Expression,
  value: Expression,
  table: string,
  environment: Planning['environment'],
): EventTimeOptions<Row> {
  const timeOf = compileExpression(time, environment);
  const eventTime = (row: Row): number => {
    const milliseconds = timeOf(row);
    if (milliseconds !== null) return milliseconds as number;
    throw new Error(`the time attribute of ${table} is NULL: compute it with COALESCE, or take it from METADATA`);
  };
  const lag = fixedLagOf(value, time);
  if (lag !== undefined) return { eventTime, outOfOrder: lag };
  const watermarkOf = compileExpression(value, environment) as (row: Row) => number | null;
  return {
    eventTime,
    watermark(row) {
      const watermark = watermarkOf(row);
      return watermark === null ? undefined : watermark - 1;
    },
  };
}

export function valuesSource(job: Job, uid: string, rows: RelationOf<'values'>, { environment }: Planning): Branch {
  const makers = rows.rows.map((row) => compileProjection(row, environment));
  const source: Source<Row, number> = {
    kind: 'values',
    async open({ workerIndex, restored }) {
      let isDue = workerIndex === 0;
      return {
        async read() {
          if (!isDue) return undefined;
          isDue = false;
          const given = restored?.get('values') ?? 0;
          const records = makers.slice(given).map((make) => make([]));
          const positionAfter = (index: number): number => given + index + 1;
          return [{ split: 'values', records, position: makers.length, positionAfter, status: 'finished' }];
        },
      };
    },
  };
  const stream = job.source(uid, source);
  stream.outlets[0]!.node.summary = `${rows.rows.length} rows`;
  return {
    stream,
    names: namesOf(rows),
    width: rows.columns.length,
    conditions: [],
    columns: allColumns(rows.columns),
  };
}
