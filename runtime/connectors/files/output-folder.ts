import { access, constants, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConnectorContext, SinkContext } from '../../sdk/connector.ts';
import { hasCode, makeFolder, sync } from '../../storage/disk.ts';
import { checkUndamaged } from '../../storage/local-damage.ts';
import type { FileDigest, ObjectStore } from '../../storage/object-store.ts';
import { isS3, localPath } from '../../storage/open-store.ts';
import { hiddenName } from './part-names.ts';

export type FilesTransaction = {
  /** A URL, so that the commit lands here even if the next version of the job writes elsewhere. */
  folder: string;
  /** The names that the files have once they are visible. */
  files: string[];
};

export interface OutputFolder {
  readonly store: ObjectStore;
  /** The local folder in which files are filled. */
  readonly staging: string;
  /** Makes a full file durable in the store, under the same name. */
  persist(name: string, written: FileDigest): Promise<void>;
}

const PROBE = '.weir-write-check';

export async function checkWritable(path: string, context: ConnectorContext): Promise<void> {
  if (isS3(path)) {
    const store = await context.openStore(path);
    await store.put(PROBE, Buffer.alloc(0));
    await store.delete([PROBE]);
  } else {
    await makeFolder(localPath(path)).catch((cause) => {
      if (!hasCode(cause, 'EEXIST')) throw cause;
      throw new Error(`${localPath(path)} is a file, and files.sink writes into a folder`, { cause });
    });
    await access(localPath(path), constants.W_OK);
  }
}

export async function openOutputFolder(path: string, context: SinkContext): Promise<OutputFolder> {
  const store = await context.openStore(path);
  const staging = isS3(path) ? context.scratch : localPath(path);
  await makeFolder(staging);
  const persist = async (name: string, written: FileDigest): Promise<void> => {
    const file = join(staging, name);
    if (isS3(path)) {
      checkUndamaged(file, written, await store.upload(name, file));
      await unlink(file);
    } else {
      await Promise.all([sync(file), sync(staging)]);
    }
  };
  return { store, staging, persist };
}

/** Makes hidden files visible, in order. It may be repeated. Gives the names that exist in neither form. */
export async function publish(store: ObjectStore, files: readonly string[]): Promise<string[]> {
  const missing: string[] = [];
  for (const name of files) {
    if (!(await store.move(hiddenName(name), name)) && !(await store.stat(name))) missing.push(name);
  }
  return missing;
}
