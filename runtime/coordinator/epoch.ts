import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../api/errors.ts';
import { type CatalogChange, changeCatalog, EMPTY_CATALOG } from '../state/descriptors.ts';
import { Checkpointer } from './checkpointer.ts';
import { EpochRecords } from './epoch-records.ts';
import type { RestorePoint } from './restore-point.ts';
import type { EpochSurroundings } from './surroundings.ts';

/** How long the end of a job waits for its steps to close, and then for the last clean-up. */
const CLOSE_TIMEOUT_MS = 10_000;
const LEAST_TRACE_MS = 30_000;

/** One run of the job between restarts: it restores the workers, then has checkpoints taken until the job ends or fails. */
export class Epoch {
  private readonly surroundings: EpochSurroundings;
  private readonly start: RestorePoint;
  private readonly change: CatalogChange;
  private readonly records: EpochRecords;
  private readonly checkpointer: Checkpointer;

  constructor(start: RestorePoint, surroundings: EpochSurroundings) {
    const { checkpoint } = start;
    const description = surroundings.pool.description();
    const sources = description.sources.map(
      (source) =>
        checkpoint?.sources.find(({ uid, kind }) => uid === source.uid && kind === source.kind) ?? {
          ...source,
          splits: [],
        },
    );
    this.surroundings = surroundings;
    this.start = start;
    this.change = changeCatalog(checkpoint?.catalog ?? EMPTY_CATALOG, description.states, surroundings.clock.now());
    this.records = new EpochRecords(surroundings);
    this.checkpointer = new Checkpointer({ catalog: this.change.catalog, sources }, this.records, surroundings);
  }

  /** Resolves when the job has stopped or finished, and the ledger says so. */
  async run(): Promise<void> {
    const { revision, pool, status, savepoints, stopRequest } = this.surroundings;
    const { intervalMs, minPauseMs } = revision.checkpoint;
    await this.restore();
    await pool.all(({ api }) => api.run());
    status.phase = 'Running';
    status.runningSince = Date.now();
    status.processingSince ??= new Date().toISOString();
    while (!pool.allEnded && !stopRequest()) {
      const began = performance.now();
      const request = savepoints.next;
      status.checkpointRequested = false;
      status.checkpointing = true;
      const taken = await this.checkpointer.take(false).finally(() => {
        status.checkpointing = false;
        pool.changed();
      });
      if (taken && request) await this.records.pin(request);
      const pauseMs = Math.max(began + intervalMs - performance.now(), minPauseMs);
      await pool.until(() => pool.allEnded || status.checkpointRequested || stopRequest() !== undefined, pauseMs);
    }
    if (stopRequest()) status.phase = 'Stopping';
    if (stopRequest()?.drain) {
      await pool.all(({ api }) => api.drain());
      await pool.until(() => pool.allEnded);
    }
    await this.end(pool.allEnded ? 'finished' : 'stopped');
  }

  private async restore(): Promise<void> {
    const { records } = this;
    const { pool, status, revision } = this.surroundings;
    const { checkpoint, savepoint, hadFailed } = this.start;
    const { jobId, keyGroups, unsettled } = records.job;
    const shape = unsettled.at(-1)!;
    const began = performance.now();
    let replacing = Promise.resolve();
    pool.replace = (position, transaction) => {
      replacing = replacing.then(() =>
        records.write('replacement', { uncommitted: { ...records.job.uncommitted, [position]: transaction } }),
      );
      return replacing;
    };
    const addresses = pool.members.map((member) => member!.hello!.address);
    const abandoned = unsettled.slice(0, -1);
    const followsFailure = hadFailed || status.problem?.reason === 'WorkerFailed';
    // The failure came within about one interval of the checkpoint, and the replay is slower than the first run.
    const traceMs = followsFailure ? Math.max(3 * revision.checkpoint.intervalMs, LEAST_TRACE_MS) : 0;
    const repairs = { pending: records.job.repairs?.pending ?? [], traceMs };
    const start = { ...shape, ...this.change, jobId, keyGroups, addresses, checkpoint, abandoned, repairs };
    const amounts = await pool.all(({ api }) => api.restore(start));
    if (records.job.uncommitted || abandoned.length > 0)
      await records.write('commit', { uncommitted: undefined, unsettled: [shape] });
    if (checkpoint === undefined || (checkpoint.parts.length === 0 && !savepoint)) return;
    status.restores++;
    status.lastRestore = {
      checkpointId: checkpoint.id,
      savepoint,
      time: new Date().toISOString(),
      durationMs: Math.round(performance.now() - began),
      localBytes: amounts.reduce((sum, { localBytes }) => sum + localBytes, 0),
      downloadedBytes: amounts.reduce((sum, { downloadedBytes }) => sum + downloadedBytes, 0),
    };
  }

  private async end(outcome: 'stopped' | 'finished'): Promise<void> {
    const { pool, store, status, log, stopRequest } = this.surroundings;
    status.processingUntil = new Date().toISOString();
    const { key, id, time } = (await this.checkpointer.take(true))!;
    if (outcome === 'finished') await this.serveSavepoints();
    const requestId = stopRequest()?.requestId;
    const savepoint =
      requestId === undefined
        ? this.records.job.savepoint
        : { key, path: `${store.url}/${key}`, time, checkpointId: id, requestId };
    // The output is committed, so nothing that befalls a worker from here on may undo the stop.
    await withinTimeout(pool.all(({ api }) => api.close())).catch((error: unknown) =>
      log.warn(`a step failed to close: ${messageOf(error)}`),
    );
    const { cleaned } = await this.records.writeEnd({ status: outcome, savepoint });
    pool.fail({ reason: 'Ended', message: 'the job has ended' });
    await withinTimeout(cleaned);
  }

  /** A job that stops leaves its export to its successor, but one that has finished has none. */
  private async serveSavepoints(): Promise<void> {
    const { pool, savepoints } = this.surroundings;
    for (;;) {
      await pool.until(() => !savepoints.isExporting);
      if (savepoints.next === undefined) return;
      await this.records.pin(savepoints.next);
    }
  }
}

function withinTimeout(work: Promise<unknown>): Promise<unknown> {
  return Promise.race([work, sleep(CLOSE_TIMEOUT_MS, undefined, { ref: false })]);
}
