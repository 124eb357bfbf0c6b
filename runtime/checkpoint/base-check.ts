import { once } from 'node:events';
import { extname } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { LocalDamageError } from '../storage/local-damage.ts';
import type { BaseCheck } from './base-check-main.ts';

const CHECK_MAIN = new URL(`./base-check-main${extname(import.meta.url)}`, import.meta.url);

/** Tables and blobs never change, so one upload of each serves all bases. */
export function isImmutable(name: string): boolean {
  return /\.(sst|blob)$/.test(name);
}

/**
 * RocksDB gives no sum of a file that it has written, so a snapshot is read through once it has been uploaded: damage
 * from before that is still there to be found. It leaves scratch files in the folder.
 */
export async function checkUploadedBase(check: BaseCheck): Promise<void> {
  // The worker's own flag would overrule `resourceLimits`. Set now, it reaches only heaps that are yet to be made.
  setFlagsFromString('--max-semi-space-size=1');
  const thread = new Worker(CHECK_MAIN, { workerData: check });
  await once(thread, 'exit').catch((error: Error) => {
    // An error loses its class between threads.
    throw error.name === LocalDamageError.name ? new LocalDamageError(check.folder, { cause: error.cause }) : error;
  });
}
