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
