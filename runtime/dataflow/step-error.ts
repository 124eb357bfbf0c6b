import { inspect } from 'node:util';
import { messageOf } from '../../api/errors.ts';
import type { RecordPosition } from '../../api/repair.ts';

/** Begins the position of a record that was restored into a step's queue. */
export const WAITING = 'waiting record';

/** A failure while a record or timer was handled, with where in the job and the data it happened. */
export class StepError extends Error {
  override name = 'StepError';
  /** The record that `weir skip` would pass over. */
  readonly record: RecordPosition | undefined;

  constructor(where: string, cause: unknown, record?: RecordPosition) {
    super(`${where}: ${messageOf(cause)}`, { cause });
    this.record = record;
  }

  static handling(record: RecordPosition, cause: unknown): StepError {
    return new StepError(`while processing ${describeRecord(record)}`, cause, record);
  }

  /** Calls `action` at once, and says where if it fails. */
  static async around<T>(where: string, action: () => T | Promise<T>): Promise<T> {
    try {
      return await action();
    } catch (error) {
      throw new StepError(where, error);
    }
  }
}

export function describeRecord({ source, position }: RecordPosition): string {
  return `${position} ${position.startsWith(WAITING) ? 'of step' : 'from source'} "${source}"`;
}

export function describeKey(key: unknown): string {
  return inspect(key, { maxStringLength: 100, maxArrayLength: 10, breakLength: Number.POSITIVE_INFINITY });
}
