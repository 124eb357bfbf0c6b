import pRetry from 'p-retry';
import pg from 'pg';
import { messageOf } from '../../../api/errors.ts';
import type { PostgresSettings } from './options.ts';

export interface TableColumn {
  /** Quoted. */
  sql: string;
  name: string;
  type: string;
}

const CONNECTIONS = 8;
const CONNECT_TIMEOUT_MS = 10_000;
const RETRY_MS = 60_000;
/** Lost connections, deadlocks and serialisation failures, a full server, a restart, and a standby. */
const PASSING_STATES = /^(?:08|40|53300|57P0|25006)/;

const DESCRIBE = `
  SELECT attrelid::regclass::text AS table, attname AS name, atttypid::regtype::text AS type,
    (SELECT array_position(indkey::int2[], attnum) FROM pg_index WHERE indrelid = attrelid AND indisprimary) AS "inKey"
  FROM pg_attribute
  WHERE attrelid = coalesce(to_regclass($1), to_regclass($2)) AND attnum > 0 AND NOT attisdropped
  ORDER BY attnum`;

export function hasState(error: unknown, states: RegExp): boolean {
  return error instanceof pg.DatabaseError && states.test(error.code ?? '');
}

function mayPass(error: Error): boolean {
  if (error instanceof pg.DatabaseError) return hasState(error, PASSING_STATES);
  return (
    'syscall' in error ||
    error instanceof AggregateError ||
    /^(connection|timeout|query read timeout|client has encountered)/i.test(error.message)
  );
}

/** What the catalogue says of a table. A name that it lacks is tried in lower case, as SQL without quotes would be. */
export class Table {
  /** Quoted. */
  readonly sql: string;
  readonly columns: TableColumn[];
  readonly primaryKey: TableColumn[];

  constructor(rows: { table: string; name: string; type: string; inKey: number | null }[]) {
    const columns = rows.map((row) => ({ ...row, sql: pg.escapeIdentifier(row.name) }));
    this.sql = rows[0]!.table;
    this.columns = columns;
    this.primaryKey = columns.filter(({ inKey }) => inKey !== null).sort((a, b) => a.inKey! - b.inKey!);
  }

  column(wanted: string): TableColumn {
    const named = (name: string): TableColumn | undefined => this.columns.find((column) => column.name === name);
    const column = named(wanted) ?? named(wanted.toLowerCase());
    if (column) return column;
    throw new Error(`${this.sql} has no column "${wanted}". It has ${this.columns.map(({ name }) => name).join(', ')}`);
  }
}

/** Connections to one database. Idle ones close by themselves, and do not keep the process alive. */
export class Database {
  readonly pool: pg.Pool;
  /** For messages, and to tell one database from another. It holds no credentials. */
  readonly address: string;

  constructor({ url, session }: PostgresSettings) {
    const { host, pathname } = new URL(url);
    this.address = host + pathname;
    this.pool = new pg.Pool({
      connectionString: url,
      fallback_application_name: 'weir',
      max: CONNECTIONS,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
      allowExitOnIdle: true,
      onConnect: (client) => client.query('SELECT set_config(key, value, false) FROM json_each_text($1)', [session]),
    });
    // A broken connection fails its next query, or is dropped from the pool if it is idle.
    this.pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  async describe(name: string): Promise<Table> {
    const quoted = (dotted: string): string => dotted.split('.').map(pg.escapeIdentifier).join('.');
    const { rows } = await this.pool.query(DESCRIBE, [quoted(name), quoted(name.toLowerCase())]);
    if (rows.length === 0) throw new Error(`there is no table "${name}"`);
    return new Table(rows);
  }

  async transaction(work: (client: pg.ClientBase) => Promise<void>): Promise<void> {
    const client = await this.pool.connect();
    let failed = true;
    try {
      await client.query('BEGIN');
      await work(client);
      await client.query('COMMIT');
      failed = false;
    } finally {
      // Closing the connection rolls back.
      client.release(failed);
    }
  }

  /** Names the database in an error. */
  async attempt<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      const detail = error instanceof pg.DatabaseError && error.detail ? ` (${error.detail})` : '';
      throw new Error(`PostgreSQL at ${this.address}: ${messageOf(error)}${detail}`, { cause: error });
    }
  }

  /** Rides out a restart or a failover. */
  retry<Result>(work: () => Promise<Result>): Promise<Result> {
    const pace = { retries: Number.POSITIVE_INFINITY, maxRetryTime: RETRY_MS, minTimeout: 50, maxTimeout: 2000 };
    return this.attempt(() => pRetry(work, { ...pace, shouldRetry: ({ error }) => mayPass(error) }));
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}
