import type { Duration } from '../../api/units.ts';
import type { EventTime } from '../dataflow/graph.ts';
import { describeKey } from '../dataflow/step-error.ts';
import { checkFunction, checkOptionNames, durationOption } from './options.ts';

export interface EventTimeOptions<T> {
  /** The record's time, in epoch milliseconds. */
  eventTime(record: T): number;
  /** How far a record may lag behind the newest of its partition without being late. The default is 0. */
  outOfOrder?: Duration;
  /** Instead of `outOfOrder`: the watermark that follows this record, if any. */
  watermark?(record: T): number | undefined;
  /** A partition that has caught up and been silent for this long stops holding event time back. */
  idleAfter?: Duration;
  /** A partition is paused while it is this far ahead of the job's slowest one that has a backlog. */
  maxDrift?: Duration;
}

export function resolveEventTime<T>(uid: string, options: EventTimeOptions<T>): EventTime {
  const where = `source "${uid}"`;
  checkOptionNames(where, options, ['eventTime', 'outOfOrder', 'watermark', 'idleAfter', 'maxDrift']);
  const { eventTime, outOfOrder, watermark, idleAfter, maxDrift } = options;
  checkFunction(`${where}: eventTime`, eventTime);
  if (watermark !== undefined) checkFunction(`${where}: watermark`, watermark);
  if (watermark !== undefined && outOfOrder !== undefined)
    throw new TypeError(`${where}: give outOfOrder or watermark, not both`);
  const lag = durationOption(`${where}: outOfOrder`, outOfOrder ?? 0) + 1;
  return {
    timestampOf: (record) => milliseconds(eventTime(record as T), 'eventTime'),
    watermarkAfter(record, timestamp) {
      if (watermark === undefined) return timestamp - lag;
      const time = watermark(record as T);
      // Flink's largest watermark does not fit a safe integer, and only the end of input is infinite.
      return time === undefined ? undefined : milliseconds(Math.min(time, LATEST), 'watermark');
    },
    idleAfterMs: idleAfter === undefined ? undefined : durationOption(`${where}: idleAfter`, idleAfter),
    maxDriftMs: maxDrift === undefined ? undefined : durationOption(`${where}: maxDrift`, maxDrift),
  };
}

const LATEST = Number.MAX_SAFE_INTEGER;

function milliseconds(time: unknown, option: string): number {
  if (typeof time === 'number' && Math.abs(time) <= LATEST) return time;
  throw new TypeError(`${option} must return a number of epoch milliseconds, and it returned ${describeKey(time)}`);
}
