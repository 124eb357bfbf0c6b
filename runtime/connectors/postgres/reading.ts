import pg from 'pg';
import type { SourceBatch, SourceContext, SourceReader } from '../../sdk/connector.ts';
import { Database, hasState, type Table } from './database.ts';
import type { PostgresSettings } from './options.ts';
import type { Parameter } from './parameter.ts';

/** What to read of each row. It arrives as the text of a JSON object, which keeps every digit. */
export interface Selection<T> {
  /** By default all. */
  columns?: readonly { name: string; cast?: 'timestamp' | 'timestamptz' }[];
  decode(json: string): T;
}

/** The primary key of the last row that was read. */
export type ScanPosition = { after: string[] | null; finished: boolean };

const ROWS_PER_PAGE = 1000;
const OUT_OF_RANGE = /^22003$/;
const AS_TEXT: Record<string, (column: string) => string> = {
  numeric: (column) => `${column}::text`,
  bytea: (column) => `translate(encode(${column}, 'base64'), chr(10), '')`,
};

/** The expression for one row of the table, which the query calls `t`. */
function rowAsJson(table: Table, columns: Selection<unknown>['columns'] = table.columns): string {
  const cells = columns.map(({ name, cast }) => {
    const { sql, type } = table.column(name);
    const value = cast ? `t.${sql}::${cast}` : (AS_TEXT[type]?.(`t.${sql}`) ?? `t.${sql}`);
    return `${value} AS ${pg.escapeIdentifier(name)}`;
  });
  return `(SELECT row_to_json(r.*)::text FROM (SELECT ${cells.join(', ')}) r)`;
}

/** Finds rows by the values of some columns. */
export class RowSearch<T> {
  readonly #database: Database;
  readonly #prepare: () => Promise<string>;
  readonly #decode: (json: string) => T;
  #query: string | undefined;

  constructor(settings: PostgresSettings, key: readonly string[], selection: Selection<T>) {
    this.#database = new Database(settings);
    this.#decode = selection.decode;
    this.#prepare = async () => {
      const table = await this.#database.describe(settings.table);
      const conditions = key.map((name, index) => `t.${table.column(name).sql} = $${index + 1}`);
      return `SELECT ${rowAsJson(table, selection.columns)} AS row FROM ${table.sql} t WHERE ${conditions.join(' AND ')}`;
    };
  }

  /** The look-up step times it and repeats it. */
  find(values: Parameter[]): Promise<T[]> {
    return this.#database.attempt(async () => {
      this.#query ??= await this.#prepare();
      try {
        const { rows } = await this.#database.pool.query<{ row: string }>(this.#query, values);
        return rows.map(({ row }) => this.#decode(row));
      } catch (error) {
        // No row has a number that its column cannot hold.
        if (hasState(error, OUT_OF_RANGE)) return [];
        throw error;
      }
    });
  }

  close(): Promise<void> {
    return this.#database.close();
  }
}

/** Gives the queries for the first page and for the one after a key. */
async function pageQueries(database: Database, name: string, selection: Selection<unknown>): Promise<[string, string]> {
  const table = await database.describe(name);
  if (table.primaryKey.length === 0) {
    throw new Error(`${table.sql} has no primary key, so a scan of it could not carry on after a failure`);
  }
  const key = table.primaryKey.map(({ sql }) => `t.${sql}`);
  const select = `SELECT ${rowAsJson(table, selection.columns)} AS row, ARRAY[${key.map((column) => `${column}::text`)}] AS key FROM ${table.sql} t`;
  const page = `ORDER BY ${key} LIMIT ${ROWS_PER_PAGE}`;
  return [`${select} ${page}`, `${select} WHERE (${key}) > (${key.map((_, index) => `$${index + 1}`)}) ${page}`];
}

export async function checkScan(settings: PostgresSettings, selection: Selection<unknown>): Promise<void> {
  const database = new Database(settings);
  const probe = async (): Promise<unknown> =>
    database.pool.query(`EXPLAIN ${(await pageQueries(database, settings.table, selection))[0]}`);
  await database.attempt(probe).finally(() => database.close());
}

/** The first worker reads the table once, a page at a time, in the order of its primary key. */
export function openScan<T>(
  settings: PostgresSettings,
  selection: Selection<T>,
  { workerIndex, restored }: SourceContext<ScanPosition>,
): SourceReader<T, ScanPosition> {
  if (workerIndex > 0) return { read: async () => undefined };
  const split = settings.table;
  const database = new Database(settings);
  let queries: [string, string] | undefined;
  let position = restored?.get(split) ?? { after: null, finished: false };
  let hasReported = false;

  async function readPage(): Promise<SourceBatch<T, ScanPosition>> {
    queries ??= await pageQueries(database, settings.table, selection);
    const { after } = position;
    const { rows } = await database.pool.query<{ row: string; key: string[] }>(queries[after ? 1 : 0], after ?? []);
    const records = rows.map(({ row }) => selection.decode(row));
    position = { after: rows.at(-1)?.key ?? after, finished: rows.length < ROWS_PER_PAGE };
    return {
      split,
      records,
      position,
      status: position.finished ? 'finished' : 'behind',
      positionAfter: (index) => ({ after: rows[index]!.key, finished: false }),
      locate: (index) => `${split} row (${rows[index]!.key.join(', ')})`,
    };
  }

  return {
    async read() {
      const isFirst = !hasReported;
      hasReported = true;
      if (!position.finished) return [await database.retry(readPage)];
      return isFirst ? [{ split, records: [], position, status: 'finished' }] : undefined;
    },
    close: () => database.close(),
  };
}
