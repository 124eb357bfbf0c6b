/**
 * Changes wait in a file until their checkpoint is complete. They then go in with one database transaction, which also
 * records its own number, so that neither a recovery nor a superseded worker applies it a second time.
 */
import { link, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import type { Prepared, RowKind, SinkContext, SinkRecovery, SinkWriter } from '../../sdk/connector.ts';
import { type Change, ChangeLog, type Chunk, chunksIn } from './change-log.ts';
import { Database, hasState, type Table } from './database.ts';
import type { PostgresSettings } from './options.ts';
import type { Parameter } from './parameter.ts';

export interface Writing<T> {
  /** Empty for a sink that appends. */
  key: readonly string[];
  /** Those that are known before any record comes. */
  columns: readonly string[];
  changeOf(record: T, isDelete: boolean): Change;
}

export type PostgresTransaction = {
  address: string;
  table: string;
  key: string[];
  writer: [job: string, sink: string, epoch: number, worker: number];
  sequence: number;
};

/** Two keys of one statement differ as text and not in their column, as 1.0 and 1.00 do. */
const KEY_MET_TWICE = /^21000$/;
const COMMITS = 'weir_commits';
const CREATE_COMMITS = `CREATE TABLE IF NOT EXISTS ${COMMITS} (
  job text, sink text, epoch bigint, worker integer, sequence bigint NOT NULL, PRIMARY KEY (job, sink, epoch, worker))`;
const CLAIM = `INSERT INTO ${COMMITS} AS known VALUES ($1, $2, $3, $4, $5)
  ON CONFLICT (job, sink, epoch, worker) DO UPDATE SET sequence = $5 WHERE known.sequence < $5`;

function placeholders(rows: Parameter[][]): string {
  let number = 0;
  return rows.map((row) => `(${row.map(() => `$${++number}`)})`).join();
}

function insertStatement(table: Table, key: readonly string[], columns: readonly string[], values: string): string {
  const [keys, all] = [key, columns].map((names) => names.map((name) => table.column(name).sql)) as [
    string[],
    string[],
  ];
  const insert = `INSERT INTO ${table.sql} (${all}) VALUES ${values}`;
  if (keys.length === 0) return insert;
  const updates = all.filter((name) => !keys.includes(name)).map((name) => `${name} = excluded.${name}`);
  return `${insert} ON CONFLICT (${keys}) DO ${updates.length > 0 ? `UPDATE SET ${updates}` : 'NOTHING'}`;
}

async function applyChunk(
  client: pg.ClientBase,
  table: Table,
  key: string[],
  chunk: Chunk,
  rowByRow: boolean,
): Promise<void> {
  const { columns, rows, deletedKeys } = chunk;
  if (deletedKeys.length > 0) {
    const keys = key.map((name) => table.column(name).sql);
    await client.query(
      `DELETE FROM ${table.sql} WHERE (${keys}) IN (${placeholders(deletedKeys)})`,
      deletedKeys.flat(),
    );
  }
  for (const run of rowByRow ? rows.map((row) => [row]) : [rows]) {
    if (run.length > 0) await client.query(insertStatement(table, key, columns, placeholders(run)), run.flat());
  }
}

async function commit(database: Database, transaction: PostgresTransaction, path: string): Promise<void> {
  const apply = async (rowByRow = false): Promise<void> => {
    const table = await database.describe(transaction.table);
    try {
      await database.transaction(async (client) => {
        const { rowCount } = await client.query(CLAIM, [...transaction.writer, transaction.sequence]);
        if (rowCount === 0) return;
        for await (const chunk of chunksIn(path)) await applyChunk(client, table, transaction.key, chunk, rowByRow);
      });
    } catch (error) {
      if (rowByRow || !hasState(error, KEY_MET_TWICE)) throw error;
      await apply(true);
    }
  };
  await database
    .retry(() => apply())
    .catch((cause: Error) => {
      const output = [...transaction.writer, transaction.sequence].join(', ');
      throw new Error(`cannot commit output (${output}): ${cause.message}`, { cause });
    });
}

/** Finds out, without writing to the table, whether its columns, its unique index and the user's rights will do. */
async function prepareDatabase(database: Database, name: string, { key, columns }: Writing<never>): Promise<void> {
  const table = await database.describe(name);
  const probed = columns.length > 0 ? columns : [table.columns[0]!.name];
  await database.transaction(async (client) => {
    await client.query(`EXPLAIN ${insertStatement(table, key, probed, `(${probed.map(() => 'DEFAULT')})`)}`);
    // Asking first lets a user who may not create tables work with one that was made for them.
    if ((await client.query('SELECT WHERE to_regclass($1) IS NOT NULL', [COMMITS])).rowCount) return;
    await client.query('SELECT pg_advisory_xact_lock(hashtext($1))', [COMMITS]);
    await client.query(CREATE_COMMITS).catch((error: Error) => {
      throw new Error(
        `cannot create ${COMMITS}, the table that keeps output from being written twice: ${error.message}`,
      );
    });
  });
}

export async function checkSink(settings: PostgresSettings, writing: Writing<never>): Promise<void> {
  const database = new Database(settings);
  await database.attempt(() => prepareDatabase(database, settings.table, writing)).finally(() => database.close());
}

export async function recover(
  settings: PostgresSettings,
  writing: Writing<never>,
  { pending, log }: SinkRecovery<PostgresTransaction>,
): Promise<void> {
  const database = new Database(settings);
  try {
    await database.attempt(() => prepareDatabase(database, settings.table, writing));
    for (const { transaction, fetchBackup } of pending) {
      if (transaction.address !== database.address) {
        log.warn(`Output that was prepared for ${transaction.address} is committed to ${database.address}`);
      }
      await commit(database, transaction, await fetchBackup());
    }
  } finally {
    await database.close();
  }
}

export class PostgresWriter<T> implements SinkWriter<T, PostgresTransaction> {
  readonly #table: string;
  readonly #writing: Writing<T>;
  readonly #context: SinkContext;
  readonly #database: Database;
  #sequence = 0;
  #log: ChangeLog | undefined;
  #flushed: Promise<void> | undefined;

  constructor(settings: PostgresSettings, writing: Writing<T>, context: SinkContext) {
    this.#table = settings.table;
    this.#writing = writing;
    this.#context = context;
    this.#database = new Database(settings);
  }

  write(record: T, _timestamp: number, kind: RowKind): void {
    const { key, changeOf } = this.#writing;
    if (kind !== '+I' && key.length === 0)
      throw new Error(`a row of kind ${kind} for ${this.#table} needs the sink's key`);
    const change = changeOf(record, kind === '-U' || kind === '-D');
    const missing = change.key.indexOf(null);
    if (missing >= 0) throw new Error(`a row for ${this.#table} has no value for its key "${key[missing]}"`);
    this.#log ??= new ChangeLog(this.#pathOf(this.#sequence));
    this.#log.add(change);
  }

  flush(): Promise<void> | undefined {
    if (this.#flushed === this.#log?.written) return undefined;
    this.#flushed = this.#log?.written;
    return this.#flushed;
  }

  async prepare(): Promise<Prepared<PostgresTransaction> | undefined> {
    const log = this.#log;
    if (!log) return undefined;
    this.#log = undefined;
    const { jobId, uid, epoch, workerIndex } = this.#context;
    const transaction: PostgresTransaction = {
      address: this.#database.address,
      table: this.#table,
      key: [...this.#writing.key],
      writer: [jobId, uid, epoch, workerIndex],
      sequence: this.#sequence++,
    };
    log.seal();
    await log.written;
    // A field without a column fails here, while a mended job can still replace the output.
    await this.#database.retry(async () => {
      const table = await this.#database.describe(this.#table);
      for (const name of log.columnNames) table.column(name);
    });
    // The backup is removed once it is stored, which is before the commit.
    const backup = `${log.path}.backup`;
    await link(log.path, backup);
    return { transaction, backup };
  }

  async commit(transaction: PostgresTransaction): Promise<void> {
    const path = this.#pathOf(transaction.sequence);
    await commit(this.#database, transaction, path);
    await rm(path);
  }

  close(): Promise<void> {
    return this.#database.close();
  }

  #pathOf(sequence: number): string {
    return join(this.#context.scratch, `${sequence}.changes`);
  }
}
