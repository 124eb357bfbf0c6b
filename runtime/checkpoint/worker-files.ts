import { link, mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { digestFile } from '../storage/digest.ts';
import { checkUndamaged, isSameContent } from '../storage/local-damage.ts';
import type { FileDigest, ObjectStore } from '../storage/object-store.ts';
import { StoredDataError } from './format.ts';
import { PATHS, type StoredFile } from './manifest.ts';

const PARALLEL_TRANSFERS = 4;

export interface WorkerFolders {
  /** Empty at the start of the epoch. */
  work: string;
  /** Holds a folder of copies for each worker on the volume. It outlives epochs and deployments. */
  copies: string;
}

/** Moves one worker's checkpoint files to and from storage, and keeps local copies so that a restore can skip downloads. */
export class WorkerFiles {
  uploadedBytes = 0;
  downloadedBytes = 0;
  localBytes = 0;
  /** What new keys are filed under. A standby, which only reads, has none yet. */
  epoch: number;
  private readonly store: ObjectStore;
  private readonly folders: WorkerFolders;
  private readonly worker: number;
  private readonly limit = pLimit(PARALLEL_TRANSFERS);
  private names = 0;

  constructor(store: ObjectStore, folders: WorkerFolders, epoch: number, worker: number) {
    this.store = store;
    this.folders = folders;
    this.epoch = epoch;
    this.worker = worker;
  }

  /** A path in the work folder that nothing else uses. */
  newPath(suffix: string): string {
    return join(this.folders.work, `${++this.names}-${suffix}`);
  }

  /** A key that nothing else uses. */
  newKey(suffix: string): string {
    return PATHS.file(this.epoch, `${this.worker}-${++this.names}-${suffix}`);
  }

  /** Throws a `LocalDamageError` if the file is no longer as it was `written`. */
  async upload(key: string, path: string, written: FileDigest | undefined): Promise<StoredFile> {
    const { size, crc32 } = await this.limit(() => this.store.upload(key, path));
    if (written) checkUndamaged(path, written, { size, crc32 });
    this.uploadedBytes += size;
    await this.keepCopy(key, path);
    return { key, size, crc32 };
  }

  /** Puts a verified copy of the file at `path`. */
  fetch(file: StoredFile, path: string): Promise<void> {
    return this.limit(async () => {
      await mkdir(dirname(path), { recursive: true });
      if (await this.linkLocalCopy(file, path)) {
        this.localBytes += file.size;
      } else {
        const digest = await this.store.download(file.key, path);
        if (!isSameContent(digest, file)) {
          const fault =
            digest.size === file.size ? 'its checksum does not match' : `it has ${digest.size} of ${file.size} bytes`;
          throw new StoredDataError(`the checkpoint file ${this.store.url}/${file.key} is damaged: ${fault}`);
        }
        this.downloadedBytes += file.size;
      }
      await this.keepCopy(file.key, path);
    });
  }

  async dropCopiesExcept(keys: readonly string[]): Promise<void> {
    const folder = join(this.folders.copies, String(this.worker));
    const kept = new Set(keys.map(copyName));
    const names = await readdir(folder).catch(() => []);
    await Promise.all(names.filter((name) => !kept.has(name)).map((name) => rm(join(folder, name), { force: true })));
  }

  /** Copies only save time, so a volume that has lost or cannot take one is no fault. */
  private async keepCopy(key: string, path: string): Promise<void> {
    const copy = join(this.folders.copies, String(this.worker), copyName(key));
    try {
      await mkdir(dirname(copy), { recursive: true });
      await rm(copy, { force: true });
      await link(path, copy);
    } catch {}
  }

  private async linkLocalCopy(file: StoredFile, path: string): Promise<boolean> {
    for (const worker of await readdir(this.folders.copies).catch(() => [])) {
      try {
        await link(join(this.folders.copies, worker, copyName(file.key)), path);
        if (isSameContent(await digestFile(path), file)) return true;
      } catch {}
      await rm(path, { force: true });
    }
    return false;
  }
}

function copyName(key: string): string {
  return key.replaceAll('/', '_');
}

/** Like `Promise.all`, but a failure waits for the rest, so that no upload outlives its owner. */
export async function allSettled<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
