import { inspect } from 'node:util';
import { messageOf } from '../../api/errors.ts';

/** A failure while a record or timer was handled, with where in the job and the data it happened. */
export class StepError extends Error {
  override name = 'StepError';

  constructor(where: string, cause: unknown) {
    super(`${where}: ${messageOf(cause)}`, { cause });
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

export function describeKey(key: unknown): string {
  return inspect(key, { maxStringLength: 100, maxArrayLength: 10, breakLength: Number.POSITIVE_INFINITY });
}
