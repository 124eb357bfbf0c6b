/** Where a savepoint is, or is to be. */
import { readdir } from 'node:fs/promises';
import { messageOf } from '../../api/errors.ts';
import { PATHS } from '../checkpoint/manifest.ts';
import { hasCode, unlessMissing } from '../storage/disk.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { isS3, localPath } from '../storage/open-store.ts';

/** The request names a place that is not what it needs to be. Trying again will not help. */
export class SavepointError extends Error {
  override name = 'SavepointError';
}

/** One spelling for each place: an absolute path or an s3:// URL, without a trailing slash. */
export function locationOf(path: string): string {
  try {
    return isS3(path) ? path.replace(/\/+$/, '') : localPath(path);
  } catch (cause) {
    throw new SavepointError(`${path}: ${messageOf(cause)}`);
  }
}

/** Throws unless the target is empty, but for names that begin with `ownPrefix`, and the job's clean-up cannot reach it. */
export async function checkTarget(target: ObjectStore, jobUrl: string, ownPrefix?: string): Promise<void> {
  const location = locationOf(target.url);
  const managed = [PATHS.ledger, PATHS.checkpoints, PATHS.data, PATHS.imports];
  if (managed.some((prefix) => `${location}/`.startsWith(`${locationOf(jobUrl)}/${prefix}`))) {
    throw new SavepointError(`${location} lies among the job's checkpoints, where clean-up would delete it`);
  }
  if ((await namesIn(target, location)).some((name) => !ownPrefix || !name.startsWith(ownPrefix))) {
    throw new SavepointError(`${location} already holds something: a savepoint needs a new or empty place`);
  }
}

/** A folder may be someone's home, so it is not walked. */
async function namesIn(target: ObjectStore, location: string): Promise<string[]> {
  if (isS3(location)) return (await target.list('')).map(({ key }) => key).filter(Boolean);
  try {
    return (await unlessMissing(readdir(location))) ?? [];
  } catch (error) {
    if (hasCode(error, 'ENOTDIR')) throw new SavepointError(`${location} is a file, or lies below one`);
    throw error;
  }
}
