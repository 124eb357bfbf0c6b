import { createReadStream } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import type { Parameter } from './parameter.ts';

/** Few enough changes for one statement of each kind. No key occurs twice in one spelling. */
export interface Chunk {
  columns: readonly string[];
  rows: Parameter[][];
  deletedKeys: Parameter[][];
}

/** A row to write. One without `values` is deleted. */
export interface Change {
  columns: readonly string[];
  key: Parameter[];
  values: Parameter[] | undefined;
}

const MAX_ROWS = 1000;
/** PostgreSQL takes 65,535 in a statement. */
const MAX_PARAMETERS = 30_000;

/** One transaction's changes, in a local file with a chunk on each line. */
export class ChangeLog {
  readonly path: string;
  /** Resolves when every sealed chunk is in the file. */
  written: Promise<void> = Promise.resolve();
  readonly columnNames = new Set<string>();
  /** The last change of each key, in their order. */
  readonly #changes = new Map<string | number, Change>();
  #columns: readonly string[] = [];

  constructor(path: string) {
    this.path = path;
  }

  add(change: Change): void {
    const { columns, key, values } = change;
    if (values && columns !== this.#columns && !isDeepStrictEqual(columns, this.#columns)) {
      this.seal();
      this.#columns = columns;
      for (const name of columns) this.columnNames.add(name);
    }
    const identity = key.length === 0 ? this.#changes.size : JSON.stringify(key);
    this.#changes.delete(identity);
    const { size } = this.#changes.set(identity, change);
    if (size >= MAX_ROWS || size * Math.max(this.#columns.length, key.length) >= MAX_PARAMETERS) this.seal();
  }

  seal(): void {
    if (this.#changes.size === 0) return;
    const chunk: Chunk = { columns: this.#columns, rows: [], deletedKeys: [] };
    for (const { key, values } of this.#changes.values()) {
      if (values) chunk.rows.push(values);
      else chunk.deletedKeys.push(key);
    }
    this.#changes.clear();
    const line = `${JSON.stringify(chunk)}\n`;
    // Refused now, since no change to the table would let a checkpoint that holds it be committed.
    if (
      line.includes('\\u0000') &&
      [chunk.rows, chunk.deletedKeys].flat(9).some((text) => String(text).includes('\0'))
    ) {
      throw new Error('a value holds the character NUL, which PostgreSQL cannot store');
    }
    this.written = this.written.then(() => appendFile(this.path, line));
    // Whoever awaits it next reports a failure.
    this.written.catch(() => {});
  }
}

export async function* chunksIn(path: string): AsyncGenerator<Chunk> {
  // As Latin-1, since readline would also end a line at U+2028 and U+2029.
  const input = createReadStream(path, 'latin1');
  try {
    for await (const line of createInterface({ input })) yield JSON.parse(Buffer.from(line, 'latin1').toString());
  } finally {
    input.destroy();
  }
}
