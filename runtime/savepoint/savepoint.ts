/** Finds the state that a path names: a portable savepoint, or a checkpoint in a job's own storage. */
import type { StorageSettings } from '../../api/revision.ts';
import { openDocument } from '../checkpoint/format.ts';
import { checkpointsInUse, type JobRecord, Ledger } from '../checkpoint/ledger.ts';
import { type Checkpoint, readCheckpoint } from '../checkpoint/manifest.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { openStore } from '../storage/open-store.ts';
import { locationOf, SavepointError } from './location.ts';

/** It is written last, so a savepoint without it is incomplete. */
export const MANIFEST_KEY = 'savepoint.json';

export interface SavepointManifest {
  /** Stands for the job and the request that it was written for. */
  origin: string;
  /** Its keys are relative to the savepoint, and it has no transactions. */
  checkpoint: Checkpoint;
}

/** A checkpoint with no output to commit, and the store that its keys are relative to. */
export interface Savepoint {
  store: ObjectStore;
  checkpoint: Checkpoint;
  /** Told the share of the key groups that a pass over the state has got through. */
  onProgress?(share: number): void;
}

/** How to reach a bucket. */
export type Access = Omit<StorageSettings, 'url'>;

const IN_JOB_STORAGE = /^(?<job>.+)\/(?<key>checkpoints\/\d+\/\d+\.json)$/;

export async function readManifest(store: ObjectStore, prefix = ''): Promise<SavepointManifest | undefined> {
  const key = prefix + MANIFEST_KEY;
  // Where the store's folder is a file, a read would fail as if storage were down.
  const bytes = await store.get(key).catch((error: Error) => {
    if ((error.cause as NodeJS.ErrnoException | undefined)?.code !== 'ENOTDIR') throw error;
  });
  return bytes ? openDocument<SavepointManifest>(bytes, `${store.url}/${key}`) : undefined;
}

/** Reads only, so a job that owns the place is not disturbed. */
export async function openSavepoint(path: string, access: Access): Promise<Savepoint> {
  const location = locationOf(path);
  const { job: jobUrl, key } = IN_JOB_STORAGE.exec(location)?.groups ?? {};
  const store = await openStore({ ...access, url: jobUrl ?? location });
  if (key === undefined) {
    const manifest = await readManifest(store);
    if (manifest) return { store, checkpoint: manifest.checkpoint };
    throw new SavepointError(`there is no complete savepoint at ${location}: it has no ${MANIFEST_KEY}`);
  }
  const job = await new Ledger(store).read();
  if (!job || !checkpointsInUse(job).has(key)) {
    throw new SavepointError(`there is no savepoint at ${location}: a job keeps only that of its latest stop`);
  }
  checkCommitted(job, key);
  return { store, checkpoint: { ...(await readCheckpoint(store, key)), transactions: [] } };
}

/** A job that started from such a checkpoint would never publish the output that it still owes. */
export function checkCommitted(job: JobRecord, key: string): void {
  const newest = job.checkpoints.at(-1);
  if (newest?.key !== key || job.uncommitted === undefined) return;
  throw new SavepointError(
    `the output of checkpoint ${newest.id} is not committed yet, so it cannot serve as a savepoint: ` +
      'run the job, which commits it, and ask again',
  );
}
