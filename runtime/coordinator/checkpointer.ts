import { isDeepStrictEqual } from 'node:util';
import { sealDocument } from '../checkpoint/format.ts';
import type { CheckpointEntry } from '../checkpoint/ledger.ts';
import { type Checkpoint, PATHS, type StoredSource, stateFilesOf, totalSize } from '../checkpoint/manifest.ts';
import type { StateCatalog } from '../state/descriptors.ts';
import { StorageError } from '../storage/object-store.ts';
import type { CheckpointAnswer } from '../worker/protocol.ts';
import type { EpochRecords } from './epoch-records.ts';
import { settling } from './repair-records.ts';
import type { EpochSurroundings } from './surroundings.ts';

interface Collected {
  checkpoint: Checkpoint;
  answers: CheckpointAnswer[];
}

/** Takes an epoch's checkpoints, one at a time: it collects the workers' parts, records the whole and has it committed. */
export class Checkpointer {
  private readonly surroundings: EpochSurroundings;
  private readonly records: EpochRecords;
  private readonly catalog: StateCatalog;
  private sources: StoredSource[];
  /** A failed checkpoint uses its id up, because its write may yet land and must not replace a later one. */
  private lastId: number;
  private consecutiveFailures = 0;
  private completed = 0;

  constructor(start: Pick<Checkpoint, 'catalog' | 'sources'>, records: EpochRecords, surroundings: EpochSurroundings) {
    this.surroundings = surroundings;
    this.records = records;
    this.catalog = start.catalog;
    this.sources = start.sources;
    this.lastId = records.job.checkpoints.at(-1)?.id ?? 0;
  }

  /** Undefined when it failed, and the job tolerates that. After a `last` one the workers process nothing more. */
  async take(last: boolean): Promise<CheckpointEntry | undefined> {
    const { records } = this;
    const { revision, pool, status, store, log } = this.surroundings;
    const { timeoutMs } = revision.checkpoint;
    const id = ++this.lastId;
    const key = PATHS.checkpoint(records.job.epoch, id);
    const began = performance.now();
    const clean = records.planCleaning();
    status.checkpoints.begin(id, last);
    // Barriers carry no number, so a late checkpoint is waited for, and counts as a failure each time its time is up.
    const overdue = setInterval(
      () => this.countFailure(`checkpoint ${id} has not completed within ${timeoutMs} ms`, last),
      timeoutMs,
    );
    try {
      const collected = await this.collect(id, key, last);
      if (typeof collected === 'string') {
        status.checkpoints.fail(collected);
        this.countFailure(`checkpoint ${id} failed: ${collected}`, last);
        pool.signal.throwIfAborted();
        return undefined;
      }
      const { checkpoint, answers } = collected;
      const entry: CheckpointEntry = {
        id,
        key,
        time: checkpoint.time,
        durationMs: Math.round(performance.now() - began),
        uploadedBytes: answers.reduce((sum, answer) => sum + answer.uploadedBytes, 0),
        fullBytes: totalSize(stateFilesOf(checkpoint.parts)),
      };
      await this.complete(entry, collected);
      const { uploadedBytes, fullBytes } = entry;
      status.checkpoints.complete({ uploadedBytes, fullBytes, path: `${store.url}/${key}` });
      clean(
        key,
        checkpoint,
        answers.flatMap((answer) => answer.held),
      );
      return entry;
    } catch (error) {
      if (error instanceof StorageError) status.noteFailedCheckpoint();
      status.checkpoints.fail(log.failure(error, '').message);
      throw error;
    } finally {
      clearInterval(overdue);
    }
  }

  /** Gathers the workers' parts and stores the whole, or tells why storage would not have it. */
  private async collect(id: number, key: string, last: boolean): Promise<Collected | string> {
    const { pool, store, status } = this.surroundings;
    const holdBase = (): boolean => performance.now() < status.followedUntil;
    // An early worker's barrier would hold its records back, and have it keep all that the others send, until their turn.
    if (!last) await pool.all(({ api }) => api.prepare(holdBase()));
    status.checkpoints.prepared();
    const replies = await pool.all(({ api }) => api.checkpoint(last, holdBase()));
    const answers = replies.filter((reply) => 'part' in reply);
    status.checkpoints.answered(answers);
    const refusal = replies.find((reply) => 'declined' in reply);
    if (refusal) return refusal.declined;
    const checkpoint: Checkpoint = {
      id,
      time: new Date().toISOString(),
      keyGroups: this.records.job.keyGroups,
      catalog: this.catalog,
      sources: this.sources.map((source) => movedOn(source, answers)),
      parts: answers.map((answer) => answer.part),
      transactions: answers.flatMap((answer) => answer.transactions),
    };
    try {
      await pool.during(() => store.put(key, sealDocument(checkpoint)));
    } catch (error) {
      if (error instanceof StorageError) return error.message;
      throw error;
    }
    return { checkpoint, answers };
  }

  private async complete(entry: CheckpointEntry, { checkpoint, answers }: Collected): Promise<void> {
    const { records } = this;
    const { revision, pool, status } = this.surroundings;
    const uncommitted = checkpoint.transactions.length > 0 ? {} : undefined;
    const repaired = answers.flatMap((answer) => answer.repaired);
    await records.write('checkpoint', {
      ...settling(repaired, records.job),
      checkpoints: [...records.job.checkpoints, entry].slice(-revision.checkpoint.retained),
      hasCheckpointed: true,
      uncommitted,
    });
    status.checkpoints.recorded();
    await pool.all(({ api }) => api.commit());
    if (uncommitted) await records.write('commit', { uncommitted: undefined });

    this.consecutiveFailures = 0;
    status.noteCheckpoint(this.completed > 0 || !isDeepStrictEqual(checkpoint.sources, this.sources));
    if (this.completed++ === 0) pool.tellSupervisors({ superseded: records.job.deployments.slice(0, -1) });
    this.sources = checkpoint.sources;
  }

  private countFailure(message: string, last: boolean): void {
    const { revision, pool, status } = this.surroundings;
    const failure = { reason: 'CheckpointFailed', message };
    status.noteFailedCheckpoint();
    if (last || ++this.consecutiveFailures > revision.checkpoint.tolerableFailures) pool.fail(failure);
    else status.noteToleratedProblem(failure);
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
