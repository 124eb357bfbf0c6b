import { CodeError } from '../code/code-error.ts';

/** Both count from 1. */
export interface Position {
  line: number;
  column: number;
}

/** SQL that is wrong or unsupported. The message says what to write instead. Whoever knows the position adds it. */
export class SqlError extends Error {
  override name = 'SqlError';
  position: Position | undefined;

  constructor(message: string, position?: Position) {
    super(message);
    this.position = position;
  }
}

/** Gives this position to a `SqlError` that has none yet. */
export function locating<T>(position: Position, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlError) error.position ??= position;
    throw error;
  }
}

/** Turns a `SqlError` into the error of a job's code, which starts with the file, line and column. */
export function inScript<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    const { line, column } = cause.position ?? { line: 1, column: 1 };
    throw new CodeError(`${file}:${line}:${column}: ${cause.message}`, { cause });
  }
}
