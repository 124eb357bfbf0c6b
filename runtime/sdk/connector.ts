import type { ObjectStore } from '../storage/object-store.ts';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export interface Logger {
  info(message: string): void;
  warn(message: string): void;
}

/** How a record changes a table: insert, the row before an update, the row after it, or delete. */
export type RowKind = '+I' | '-U' | '+U' | '-D';

export interface ConnectorContext {
  readonly uid: string;
  /** `<namespace>/<name>`. */
  readonly jobName: string;
  readonly workerIndex: number;
  readonly parallelism: number;
  readonly log: Logger;
  /** Opens `s3://bucket/prefix` with the job's storage endpoint and credentials, or a local folder. */
  openStore(url: string): Promise<ObjectStore>;
}

export interface SourceContext<Position extends Json = Json> extends ConnectorContext {
  /**
   * The checkpointed position of every split of this source, whichever worker read it, or undefined when the source
   * starts for the first time. The workers must share the splits out by a rule that gives each to exactly one.
   */
  readonly restored: ReadonlyMap<string, Position> | undefined;
  /** If set, a record that cannot be decoded is to be given as an `Unreadable` in its place, and not thrown. */
  readonly passesUnreadable?: boolean;
  /** Present when the user lets the source move a restored position whose records are gone. It says what is lost. */
  acceptLoss?(message: string): void;
}

/** Records from one split: a Kafka partition, a file. */
export interface SourceBatch<T, Position extends Json = Json> {
  readonly split: string;
  /** Fresh objects, which the job may change. Up to about a thousand, so that they die young. May be empty. */
  readonly records: readonly T[];
  /** Where the split resumes once these records are processed. Null forgets the split. */
  readonly position: Position | null;
  /** Whether more is known to wait behind this batch, nothing does for now, or nothing ever will. */
  readonly status: 'behind' | 'caughtUp' | 'finished';
  /** About how many records wait behind this batch, if the source can tell. The autoscaler goes by it. */
  readonly backlog?: number;
  /** The position after one of the records, if there is one. With it, a checkpoint need not wait for a slow batch. */
  positionAfter?(index: number): Position | undefined;
  /** For a changelog, each record's kind. Records are inserts without it. */
  readonly kinds?: readonly RowKind[];
  /** For a source with event time that knows its own progress: the watermark that follows these records. */
  readonly watermark?: number;
  /** Says where a record came from, for error messages and `weir skip`: `orders partition 3 offset 17`. */
  locate?(index: number): string;
}

export interface SourceReader<T, Position extends Json = Json> {
  /**
   * The next batches, or undefined when this worker's input has ended. Waits while there is nothing to report, but for
   * no longer than about a second. Never called again before it has resolved.
   *
   * The first call must report every split that this worker has, if only with an empty batch, since no checkpoint is
   * taken before. Splits in `paused` are too far ahead in event time and are best left unread.
   */
  read(paused: ReadonlySet<string>): Promise<readonly SourceBatch<T, Position>[] | undefined>;
  /** Told this worker's positions in a checkpoint that has completed. A rejection is only logged. */
  checkpointed?(positions: ReadonlyMap<string, Position>): Promise<void>;
  /** May be called while a `read` is pending. */
  close?(): Promise<void>;
}

export interface Source<T, Position extends Json = Json> {
  /** Names the connector. Positions are restored only into a source of the same kind. */
  readonly kind: string;
  /** The tag of the side output that takes the records that cannot be decoded. */
  readonly deadLetter?: string;
  /** Set if a reader ends once its splits are finished. It then does not count as idle in between. */
  readonly bounded?: boolean;
  /** Set if a reader's records come in ever new splits. It then holds event time back between them, until `idleAfter`. */
  readonly expectsSplits?: boolean;
  /** Rejects when the source cannot be read. Runs before a running version of the job is stopped for this one. */
  check?(context: ConnectorContext): Promise<void>;
  open(context: SourceContext<Position>): Promise<SourceReader<T, Position>>;
}

/** One run of a job between two restarts. */
export interface EpochShape {
  readonly epoch: number;
  readonly parallelism: number;
  /**
   * The most transactions that one writer can have open or not yet recorded as committed. Its nth transaction may
   * therefore take the name of its (n - slots)th.
   */
  readonly slots: number;
}

export interface SinkContext extends ConnectorContext, EpochShape {
  /** Random, and fixed for the life of the job's state. */
  readonly jobId: string;
  readonly checkpointIntervalMs: number;
  readonly checkpointTimeoutMs: number;
  /** An empty local folder of this writer's own. */
  readonly scratch: string;
}

/** Output that is durable but not yet visible. */
export interface Prepared<Transaction extends Json = Json> {
  /** All that another process needs to commit it. It is stored in the checkpoint, so it must hold no secret. */
  readonly transaction: Transaction;
  /** A file in `scratch` from which the output can be produced again. Weir stores it until the commit, then deletes it. */
  readonly backup?: string;
  /** Of what was written to that file. With it, damage on the local disk fails the checkpoint and is not stored. */
  readonly backupDigest?: { size: number; crc32: number };
}

export interface SinkWriter<T, Transaction extends Json = Json> {
  /** Must encode or copy the record at once: the job may change it afterwards. The timestamp is NaN when there is none. */
  write(record: T, timestamp: number, kind: RowKind): void;
  /** Event time has come this far. */
  watermark?(time: number): void;
  /** Called after each batch of writes. Return a promise to hold the job back until it resolves. */
  flush?(): Promise<void> | undefined;
  /**
   * Ends the current transaction at the moment of the call: writes go on while the promise is pending, and belong to
   * the next. Resolves to undefined when there is nothing to commit.
   */
  prepare(): Promise<Prepared<Transaction> | undefined>;
  /** Publishes a transaction whose checkpoint is complete. Called in the order of `prepare`, one at a time. */
  commit?(transaction: Transaction): Promise<void>;
  /** Called after the last commit of a job that stops or finishes, and not after a failure. */
  close?(): Promise<void>;
}

/** A transaction in the restored checkpoint. It may or may not have been committed already. */
export interface PendingTransaction<Transaction extends Json = Json> {
  readonly transaction: Transaction;
  /** Downloads the `backup` and gives its local path. */
  fetchBackup(): Promise<string>;
  /** Records, durably, a transaction that stands in for this one. It must resolve before the stand-in is committed. */
  replace(transaction: Transaction): Promise<void>;
}

export interface SinkRecovery<Transaction extends Json = Json> extends SinkContext {
  /** From all workers, each worker's in the order in which they were prepared. */
  readonly pending: readonly PendingTransaction<Transaction>[];
  /** The earlier epochs that may have left uncommitted output behind. */
  readonly abandoned: readonly EpochShape[];
}

export interface Sink<T, Transaction extends Json = Json> {
  /** Names the connector. Transactions are only handed to a sink of the same kind. */
  readonly kind: string;
  /** Rejects when the sink cannot be written. Runs before a running version of the job is stopped for this one. */
  check?(context: ConnectorContext): Promise<void>;
  /**
   * Runs on one worker at the start of every epoch, before any writer opens: commit what is pending, then discard what
   * else the abandoned epochs wrote. It may be cut short and repeated, and it must never touch a later epoch's output.
   */
  recover?(recovery: SinkRecovery<Transaction>): Promise<void>;
  open(context: SinkContext): Promise<SinkWriter<T, Transaction>>;
}
