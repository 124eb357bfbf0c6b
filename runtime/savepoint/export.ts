/** Writes one of a job's checkpoints out as a self-contained savepoint. */
import { randomBytes } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import type { SavepointRequest } from '../../api/job-control.ts';
import { digest } from '../../api/release.ts';
import type { StorageSettings } from '../../api/revision.ts';
import { sealDocument } from '../checkpoint/format.ts';
import { type Checkpoint, readCheckpoint, stateFilesOf, totalSize } from '../checkpoint/manifest.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { openStore } from '../storage/open-store.ts';
import { checkTarget, locationOf, SavepointError } from './location.ts';
import { type Upload, writePortableParts } from './portable-parts.ts';
import { MANIFEST_KEY, readManifest, type Savepoint, type SavepointManifest } from './savepoint.ts';

export interface ExportOrder extends SavepointRequest {
  /** The root of the job's objects. */
  storage: StorageSettings;
  jobId: string;
  /** Of a checkpoint whose output is committed. */
  key: string;
  /** A local folder that the export empties and removes. */
  scratch: string;
}

export interface Exported {
  checkpointId: number;
  time: string;
  bytes: number;
}

export async function exportSavepoint(order: ExportOrder, onProgress?: Savepoint['onProgress']): Promise<Exported> {
  const { storage, key, scratch } = order;
  const origin = digest([order.jobId, order.requestId], 16);
  return writeSavepoint({ ...order, origin }, async (upload) => {
    const store = await openStore(storage);
    const checkpoint = await readCheckpoint(store, key);
    const parts = await writePortableParts({ store, checkpoint, onProgress }, scratch, upload);
    return { ...checkpoint, transactions: [], parts };
  });
}

/**
 * It may be repeated, even while an earlier try is still at work. Each try writes to a folder of its own within the
 * target, and the one that creates the manifest has won.
 */
export async function writeSavepoint(
  order: Pick<ExportOrder, 'storage' | 'target' | 'scratch'> & { origin: string },
  writeState: (upload: Upload) => Promise<Checkpoint>,
): Promise<Exported> {
  const { storage, scratch, origin } = order;
  const target = await openStore({ ...storage, url: locationOf(order.target) });
  const ownManifest = async (): Promise<SavepointManifest | undefined> => {
    const manifest = await readManifest(target);
    return manifest?.origin === origin ? manifest : undefined;
  };
  let manifest = await ownManifest();
  if (manifest === undefined) {
    await checkTarget(target, storage.url, `${origin}-`);
    await rm(scratch, { recursive: true, force: true });
    await mkdir(scratch, { recursive: true });
    const folder = `${origin}-${randomBytes(4).toString('hex')}/`;
    try {
      manifest = { origin, checkpoint: await writeState(uploadTo(target, folder)) };
    } catch (error) {
      await deleteBelow(target, folder).catch(() => {});
      throw error;
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
    if (!(await target.create(MANIFEST_KEY, sealDocument(manifest)))) {
      await deleteBelow(target, folder);
      manifest = await ownManifest();
    }
  }
  if (manifest === undefined) throw new SavepointError(`another savepoint was written to ${order.target} meanwhile`);
  const { id, time, parts } = manifest.checkpoint;
  const files = stateFilesOf(parts);
  await deleteBelow(target, `${origin}-`, new Set(files.map(({ key }) => key)));
  return { checkpointId: id, time, bytes: totalSize(files) };
}

function uploadTo(target: ObjectStore, folder: string): Upload {
  let files = 0;
  return async (suffix, path) => {
    const name = `${folder}${++files}.${suffix}`;
    return { key: name, ...(await target.upload(name, path)) };
  };
}

async function deleteBelow(target: ObjectStore, prefix: string, spared = new Set<string>()): Promise<void> {
  await target.delete((await target.list(prefix)).map(({ key }) => key).filter((key) => !spared.has(key)));
}
