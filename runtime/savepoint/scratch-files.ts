import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { StoredFile } from '../checkpoint/manifest.ts';
import { WorkerFiles } from '../checkpoint/worker-files.ts';
import type { ObjectStore } from '../storage/object-store.ts';

export async function temporaryFolder(): Promise<AsyncDisposable & { path: string }> {
  const path = await mkdtemp(join(tmpdir(), 'weir-'));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}

/** Verified downloads, as a worker makes them, into a folder that nothing else uses. */
export function scratchFiles(store: ObjectStore, folder: string): WorkerFiles {
  return new WorkerFiles(store, { work: folder, copies: join(folder, 'copies') }, 0, 0);
}

/** Gives `use` a verified local copy of the file, which lasts until it has resolved. */
export async function withLocalCopy<T>(
  store: ObjectStore,
  file: StoredFile,
  scratch: string,
  use: (path: string) => Promise<T>,
): Promise<T> {
  const folder = join(scratch, 'copy');
  const path = join(folder, 'file');
  try {
    await scratchFiles(store, folder).fetch(file, path);
    return await use(path);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
