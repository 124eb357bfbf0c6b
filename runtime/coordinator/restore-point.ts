/** Picks what an epoch starts from: the newest checkpoint, or a savepoint that the job has not started from before. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { digest } from '../../api/release.ts';
import type { Repair } from '../../api/repair.ts';
import type { Revision } from '../../api/revision.ts';
import { StoredDataError, sealDocument } from '../checkpoint/format.ts';
import type { JobRecord, Ledger } from '../checkpoint/ledger.ts';
import { type Checkpoint, PATHS, readCheckpoint, stateFilesOf, totalSize } from '../checkpoint/manifest.ts';
import { importSavepoint } from '../savepoint/import.ts';
import { locationOf } from '../savepoint/location.ts';
import { openSavepoint, readManifest } from '../savepoint/savepoint.ts';
import { EMPTY_CATALOG } from '../state/descriptors.ts';
import { defaultKeyGroups } from '../state/key-groups.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { CODE_CHANGED, type JobDescription, JobFailure } from '../worker/protocol.ts';
import { checkCompatibility, orphanedOutput } from './compatibility.ts';
import { accepting, dueRepairs } from './repair-records.ts';
import type { Launch } from './surroundings.ts';

export const UNUSABLE_SAVEPOINT = 'SavepointUnusable';
const COMMIT_PATIENCE_MS = 30_000;
const COMMIT_POLL_MS = 100;

export interface RestorePoint {
  /** It lists only those transactions that may not be committed yet. */
  checkpoint: Checkpoint | undefined;
  /** The path that `fromSavepoint` or a repair names, if the checkpoint is a copy of that. */
  savepoint?: string;
  /** Whether the restart strategy had given up. */
  hadFailed?: boolean;
  /** What the record that claims the epoch must say. A rewind thus happens with the claim, or not at all. */
  claim: Partial<JobRecord> & Pick<JobRecord, 'keyGroups'>;
}

export class RestorePoints {
  private readonly revision: Revision;
  private readonly launch: Launch;
  private readonly store: ObjectStore;
  private readonly ledger: Ledger;

  constructor(revision: Revision, launch: Launch, store: ObjectStore, ledger: Ledger) {
    this.revision = revision;
    this.launch = launch;
    this.store = store;
    this.ledger = ledger;
  }

  /** The value of `fromSavepoint`, if this deployment is to take the job over from it. */
  private get dueSavepoint(): string | undefined {
    const { fromSavepoint } = this.revision;
    const { job } = this.ledger;
    if (fromSavepoint === undefined || job?.deployments.includes(this.launch.deployment)) return undefined;
    return job?.rewinds.includes(markOf(fromSavepoint)) ? undefined : fromSavepoint;
  }

  /** The ledger's mark for the reset that this deployment is to make, if any. */
  private get dueReset(): string | undefined {
    const { reset, deployment } = this.launch;
    const { job } = this.ledger;
    if (reset === undefined || job?.deployments.includes(deployment)) return undefined;
    const mark = digest({ reset }, 16);
    return job?.rewinds.includes(mark) ? undefined : mark;
  }

  /** Of several requests to go back, the latest counts. */
  private get dueRestore(): Repair | undefined {
    return dueRepairs(this.revision.repairs, this.ledger.job).findLast(({ restore }) => restore !== undefined);
  }

  /** Whether this deployment is to leave the job's newest state behind. */
  get rewinds(): boolean {
    return (this.dueSavepoint ?? this.dueReset ?? this.dueRestore) !== undefined;
  }

  /** Throws unless the job fits. It follows the ledger's head, which it may read again, and disturbs no deployment. */
  async choose(description: JobDescription): Promise<RestorePoint> {
    const { code } = description;
    const { job } = this.ledger;
    const carriesOn = this.launch.keepsCode || job?.deployments.at(-1) === this.launch.deployment;
    if (carriesOn && job?.checkpoints.length && job.code !== code) throw new JobFailure(CODE_CHANGED);
    if (this.launch.needsState && !job && !this.dueRestore) {
      throw new StoredDataError(
        `the job has had checkpoints, but ${this.store.url} holds no ledger: check spec.storage, or start anew with spec.upgrade.reset or spec.fromSavepoint`,
      );
    }
    await this.awaitCommit(description);
    const point = await this.chooseState(description);
    const repairs = accepting(dueRepairs(this.revision.repairs, this.ledger.job), this.ledger.job);
    return { ...point, hadFailed: job?.status === 'failed', claim: { ...point.claim, ...repairs, code } };
  }

  /** A running job owes its sinks a commit for a moment after each checkpoint, which must not refuse their removal. */
  private async awaitCommit(description: JobDescription): Promise<void> {
    const { ledger } = this;
    for (let waited = 0; waited < COMMIT_PATIENCE_MS; waited += COMMIT_POLL_MS) {
      if (ledger.job?.status !== 'running' || !ledger.job.uncommitted) return;
      if (orphanedOutput(await this.newest(), description).length === 0) return;
      await sleep(COMMIT_POLL_MS);
      await ledger.read();
    }
  }

  private async chooseState(description: JobDescription): Promise<RestorePoint> {
    const { revision, launch, ledger, dueSavepoint } = this;
    const check = (keyGroups: number, checkpoint: Checkpoint | undefined): void =>
      checkCompatibility({ revision, description, consent: launch }, keyGroups, checkpoint);
    const firstKeyGroups = revision.maxParallelism ?? defaultKeyGroups(revision.parallelism);
    const { dueRestore } = this;
    if (dueRestore && (dueSavepoint ?? this.dueReset) !== undefined) {
      const message = `the job is asked both to go back to ${dueRestore.restore} and to start from a savepoint or a reset: run weir restore --cancel, or take the other back`;
      throw new JobFailure({ reason: UNUSABLE_SAVEPOINT, message });
    }
    if (dueRestore) return this.rewind(dueRestore.restore, firstKeyGroups, check);
    if (dueSavepoint !== undefined || (this.dueReset && ledger.job?.checkpoints.length)) {
      return this.rewind(dueSavepoint, firstKeyGroups, check);
    }
    const checkpoint = await this.newest();
    if (launch.rollback && checkpoint?.parts.length === 0 && !ledger.job!.uncommitted) return this.undoReset(check);
    // The first checkpoint fixes them, since no state exists before it.
    const keyGroups = checkpoint ? ledger.job!.keyGroups : firstKeyGroups;
    check(keyGroups, checkpoint);
    return { checkpoint, claim: { keyGroups, rewinds: this.marksAfterClaim } };
  }

  /** The version that was to start empty has completed no checkpoint, so the state from before it is still there. */
  private async undoReset(check: (keyGroups: number, checkpoint: Checkpoint) => void): Promise<RestorePoint> {
    const checkpoints = this.ledger.job!.checkpoints.slice(0, -1);
    const checkpoint = { ...(await readCheckpoint(this.store, checkpoints.at(-1)!.key)), transactions: [] };
    check(checkpoint.keyGroups, checkpoint);
    return { checkpoint, claim: { keyGroups: checkpoint.keyGroups, checkpoints } };
  }

  private get marksAfterClaim(): string[] {
    const { dueSavepoint, dueReset, dueRestore } = this;
    return [
      ...(this.ledger.job?.rewinds ?? []),
      ...(dueSavepoint ? [markOf(dueSavepoint)] : []),
      ...(dueReset ? [dueReset] : []),
      ...(dueRestore ? [digest(dueRestore, 16)] : []),
    ];
  }

  private async newest(): Promise<Checkpoint | undefined> {
    const { job } = this.ledger;
    const key = job?.checkpoints.at(-1)?.key;
    if (key === undefined) return undefined;
    let checkpoint: Checkpoint;
    try {
      checkpoint = await readCheckpoint(this.store, key);
    } catch (error) {
      // The running deployment may have moved on and deleted it.
      if ((await this.ledger.read())?.checkpoints.at(-1)?.key !== key) return this.newest();
      throw error;
    }
    const replacements = job!.uncommitted;
    const transactions = (replacements ? checkpoint.transactions : []).map((stored, position) => ({
      ...stored,
      transaction: replacements![position] ?? stored.transaction,
    }));
    return { ...checkpoint, transactions };
  }

  /** The savepoint, or no state at all, becomes the job's newest checkpoint, with the commits that the last one owes. */
  private async rewind(
    savepoint: string | undefined,
    firstKeyGroups: number,
    check: (keyGroups: number, checkpoint: Checkpoint) => void,
  ): Promise<RestorePoint> {
    const { store, ledger, launch } = this;
    // Without output to commit the old state is not read, so a rewind is also the way out of a damaged checkpoint.
    const transactions = (ledger.job?.uncommitted && (await this.newest())?.transactions) ?? [];
    const { job } = ledger;
    const prefix = PATHS.imported((job?.takeOvers ?? 0) + 1, launch.deployment);
    const fits = (state: Checkpoint): void => check(state.keyGroups, { ...state, transactions });
    const imported =
      savepoint === undefined ? emptyCheckpoint(firstKeyGroups) : await this.importOnce(savepoint, prefix, fits);
    fits(imported);
    const earlier = job?.checkpoints ?? [];
    const checkpoint = { ...imported, id: (earlier.at(-1)?.id ?? imported.id - 1) + 1, transactions };
    const key = `${prefix}${randomUUID()}.json`;
    await store.put(key, sealDocument(checkpoint));
    const bytes = totalSize(stateFilesOf(checkpoint.parts));
    const { id, time, keyGroups } = checkpoint;
    const claim = {
      keyGroups,
      checkpoints: [...earlier, { id, key, time, durationMs: 0, uploadedBytes: bytes, fullBytes: bytes }],
      uncommitted: transactions.length > 0 ? {} : undefined,
      rewinds: this.marksAfterClaim,
    };
    return { checkpoint, savepoint, claim };
  }

  /** The original may be gone by the time of the claim: a job's stop replaces the savepoint of its previous stop. */
  private async importOnce(path: string, prefix: string, check: (state: Checkpoint) => void): Promise<Checkpoint> {
    try {
      const copy = await readManifest(this.store, prefix);
      const source = copy ? undefined : await openSavepoint(path, this.revision.storage);
      check((copy ?? source!).checkpoint);
      return copy?.checkpoint ?? (await importSavepoint(source!, this.store, prefix, this.launch.scratch));
    } catch (error) {
      if (!(error instanceof StoredDataError)) throw error;
      throw new JobFailure({ reason: UNUSABLE_SAVEPOINT, message: error.message });
    }
  }
}

function emptyCheckpoint(keyGroups: number): Checkpoint {
  const time = new Date().toISOString();
  return { id: 1, time, keyGroups, catalog: EMPTY_CATALOG, sources: [], parts: [], transactions: [] };
}

function markOf(savepoint: string): string {
  return digest(locationOf(savepoint), 16);
}
