import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../api/errors.ts';
import type { StopRequest } from '../../api/job-control.ts';
import type { Revision } from '../../api/revision.ts';
import { Cleaner } from '../checkpoint/cleaner.ts';
import { sealDocument } from '../checkpoint/format.ts';
import type { CheckpointEntry, JobRecord, Ledger, LedgerEvent } from '../checkpoint/ledger.ts';
import { type Checkpoint, PATHS, type StoredSource, stateFilesOf, totalSize } from '../checkpoint/manifest.ts';
import type { Logger } from '../sdk/connector.ts';
import { type CatalogChange, changeCatalog, EMPTY_CATALOG } from '../state/descriptors.ts';
import { type ObjectStore, StorageError } from '../storage/object-store.ts';
import { type CheckpointAnswer, JobFailure } from '../worker/protocol.ts';
import type { JobStatus } from './job-status.ts';
import type { WorkerPool } from './worker-pool.ts';

const CLOSE_TIMEOUT_MS = 10_000;

export interface EpochSurroundings {
  revision: Revision;
  store: ObjectStore;
  /** Its head is this epoch's claim. */
  ledger: Ledger;
  pool: WorkerPool;
  status: JobStatus;
  log: Logger;
  stopRequest(): StopRequest | undefined;
}

/** One run of the job between restarts: it restores the workers, then takes checkpoints until the job ends or fails. */
export class Epoch {
  private readonly surroundings: EpochSurroundings;
  private readonly restored: Checkpoint | undefined;
  private readonly change: CatalogChange;
  private readonly cleaner: Cleaner;
  private sources: StoredSource[];
  private cleaning: Promise<void> = Promise.resolve();
  private consecutiveFailures = 0;
  private completed = 0;

  /** `restored` lists only those transactions that may not be committed yet. */
  constructor(restored: Checkpoint | undefined, surroundings: EpochSurroundings) {
    const description = surroundings.pool.description();
    this.surroundings = surroundings;
    this.restored = restored;
    this.change = changeCatalog(restored?.catalog ?? EMPTY_CATALOG, description.states, Date.now());
    this.cleaner = new Cleaner(surroundings.store, this.job.epoch);
    this.sources = description.sources.map(
      (source) =>
        restored?.sources.find(({ uid, kind }) => uid === source.uid && kind === source.kind) ?? {
          ...source,
          splits: [],
        },
    );
  }

  private get job(): JobRecord {
    return this.surroundings.ledger.job!;
  }

  /** Resolves when the job has stopped or finished, and the ledger says so. */
  async run(): Promise<void> {
    const { revision, pool, status, stopRequest } = this.surroundings;
    const { intervalMs, minPauseMs } = revision.checkpoint;
    await this.restore();
    await pool.all(({ api }) => api.run());
    status.phase = 'Running';
    status.processingSince ??= new Date().toISOString();
    for (;;) {
      if (stopRequest()) status.phase = 'Stopping';
      if (stopRequest()?.drain) await this.drain();
      if (pool.allEnded || stopRequest()) return this.end(pool.allEnded ? 'finished' : 'stopped');
      const began = performance.now();
      status.checkpointRequested = false;
      await this.checkpoint(false);
      const pauseMs = Math.max(began + intervalMs - performance.now(), minPauseMs);
      await pool.until(() => pool.allEnded || status.checkpointRequested || stopRequest() !== undefined, pauseMs);
    }
  }

  private record(event: LedgerEvent, change: Partial<JobRecord>): Promise<void> {
    return this.surroundings.ledger.append(event, { ...this.job, ...change });
  }

  private async restore(): Promise<void> {
    const { pool, status } = this.surroundings;
    const { jobId, keyGroups, unsettled } = this.job;
    const shape = unsettled.at(-1)!;
    const began = performance.now();
    this.inBackground(() => this.cleaner.sweep());
    let replacing = Promise.resolve();
    pool.replace = (position, transaction) => {
      replacing = replacing.then(() =>
        this.record('replacement', { uncommitted: { ...this.job.uncommitted, [position]: transaction } }),
      );
      return replacing;
    };
    const addresses = pool.members.map((member) => member!.hello!.address);
    const start = {
      ...shape,
      ...this.change,
      jobId,
      keyGroups,
      addresses,
      checkpoint: this.restored,
      abandoned: unsettled.slice(0, -1),
    };
    const amounts = await pool.all(({ api }) => api.restore(start)).finally(() => replacing.catch(() => {}));
    if (this.job.uncommitted || unsettled.length > 1)
      await this.record('commit', { uncommitted: undefined, unsettled: [shape] });
    if (this.restored === undefined) return;
    status.lastRestore = {
      checkpointId: this.restored.id,
      time: new Date().toISOString(),
      durationMs: Math.round(performance.now() - began),
      localBytes: amounts.reduce((sum, { localBytes }) => sum + localBytes, 0),
      downloadedBytes: amounts.reduce((sum, { downloadedBytes }) => sum + downloadedBytes, 0),
    };
  }

  private async drain(): Promise<void> {
    const { pool } = this.surroundings;
    await pool.all(({ api }) => api.drain());
    await pool.until(() => pool.allEnded);
  }

  private async end(outcome: 'stopped' | 'finished'): Promise<void> {
    const { pool, store, log, stopRequest } = this.surroundings;
    const { key, id, time } = (await this.checkpoint(true))!;
    const requestId = stopRequest()?.requestId;
    const savepoint =
      requestId === undefined
        ? this.job.savepoint
        : { key, path: `${store.url}/${key}`, time, checkpointId: id, requestId };
    // The output is committed, so nothing that goes wrong from here on may undo the stop.
    await Promise.race([pool.all(({ api }) => api.close()), pool.until(() => false, CLOSE_TIMEOUT_MS)]).catch(
      (error: unknown) => log.warn(`a step failed to close: ${messageOf(error)}`),
    );
    await this.record('end', { status: outcome, savepoint, unsettled: [] });
    pool.fail({ reason: 'Ended', message: 'the job has ended' });
    this.inBackground(async () => {
      await this.cleaner.sweep(true);
      await this.cleaner.clean(this.cleaner.suspects(), this.job, []);
    });
    await this.cleaning;
  }

  /** Undefined when it failed, and the job tolerates that. */
  private async checkpoint(last: boolean): Promise<CheckpointEntry | undefined> {
    const { revision, pool, status, ledger } = this.surroundings;
    const { timeoutMs, retained } = revision.checkpoint;
    const id = (this.job.checkpoints.at(-1)?.id ?? 0) + 1;
    const key = PATHS.checkpoint(this.job.epoch, id);
    const began = performance.now();
    const suspects = this.cleaner.suspects();
    // Barriers carry no number, so a late checkpoint is waited for, and counts as a failure each time its time is up.
    const overdue = setInterval(
      () => this.countFailure(`checkpoint ${id} has not completed within ${timeoutMs} ms`, last),
      timeoutMs,
    );
    try {
      const stored = await this.collect(id, key, last);
      if (typeof stored === 'string') {
        this.countFailure(`checkpoint ${id} failed: ${stored}`, last);
        pool.signal.throwIfAborted();
        return undefined;
      }
      const { checkpoint, answers } = stored;
      const entry: CheckpointEntry = {
        id,
        key,
        time: checkpoint.time,
        durationMs: Math.round(performance.now() - began),
        uploadedBytes: answers.reduce((sum, answer) => sum + answer.uploadedBytes, 0),
        fullBytes: totalSize([...new Map(stateFilesOf(checkpoint.parts).map((file) => [file.key, file])).values()]),
      };
      const uncommitted = checkpoint.transactions.length > 0 ? {} : undefined;
      await this.record('checkpoint', {
        checkpoints: [...this.job.checkpoints, entry].slice(-retained),
        hasCheckpointed: true,
        uncommitted,
      });
      await pool.all(({ api }) => api.commit());
      if (uncommitted) await this.record('commit', { uncommitted: undefined });

      this.consecutiveFailures = 0;
      status.noteCheckpoint(this.completed > 0 || !isDeepStrictEqual(checkpoint.sources, this.sources));
      if (this.completed++ === 0) pool.tellSupervisors({ superseded: this.job.deployments.slice(0, -1) });
      this.sources = checkpoint.sources;
      const { job } = this;
      const backups = checkpoint.transactions.flatMap(({ backup }) => backup?.key ?? []);
      this.inBackground(async () => {
        this.cleaner.note(key, checkpoint);
        await this.cleaner.clean(
          [...suspects, ...backups],
          job,
          answers.flatMap((answer) => answer.held),
        );
        await Promise.all([ledger.prune(), this.cleaner.sweep()]);
      });
      return entry;
    } finally {
      clearInterval(overdue);
    }
  }

  /** Gathers the workers' parts and stores the whole, or tells why storage would not have it. */
  private async collect(
    id: number,
    key: string,
    last: boolean,
  ): Promise<{ checkpoint: Checkpoint; answers: CheckpointAnswer[] } | string> {
    const { pool, store, status } = this.surroundings;
    if (last) status.processingUntil = new Date().toISOString();
    const replies = await pool.all(({ api }) => api.checkpoint(last));
    const answers = replies.filter((reply) => 'part' in reply);
    const refusal = replies.find((reply) => 'declined' in reply);
    if (refusal) return refusal.declined;
    const checkpoint: Checkpoint = {
      id,
      time: new Date().toISOString(),
      keyGroups: this.job.keyGroups,
      catalog: this.change.catalog,
      sources: this.sources.map((source) => movedOn(source, answers)),
      parts: answers.map((answer) => answer.part),
      transactions: answers.flatMap((answer) => answer.transactions),
    };
    try {
      await store.put(key, sealDocument(checkpoint));
    } catch (error) {
      if (error instanceof StorageError) return error.message;
      throw error;
    }
    return { checkpoint, answers };
  }

  private countFailure(message: string, last: boolean): void {
    const { revision, pool, status, log } = this.surroundings;
    const failure = new JobFailure({ reason: 'CheckpointFailed', message });
    status.failedCheckpoints++;
    if (last || ++this.consecutiveFailures > revision.checkpoint.tolerableFailures) {
      pool.fail(failure);
      return;
    }
    log.warn(message);
    status.problem = { reason: failure.reason, message, occurrences: 1, time: new Date().toISOString() };
  }

  private inBackground(work: () => Promise<void>): void {
    this.cleaning = this.cleaning.then(work).catch((error: unknown) => {
      this.surroundings.log.warn(`could not clean up storage, and will try again: ${messageOf(error)}`);
    });
  }
}

function movedOn(source: StoredSource, answers: readonly CheckpointAnswer[]): StoredSource {
  const splits = new Map(source.splits);
  for (const [uid, changes] of answers.flatMap((answer) => answer.splits)) {
    for (const [split, state] of uid === source.uid ? changes : []) {
      if (state === null) splits.delete(split);
      else splits.set(split, state);
    }
  }
  return { ...source, splits: [...splits] };
}
