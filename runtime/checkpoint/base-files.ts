import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { RocksStore } from '../state/rocks-store.ts';
import { digestFile } from '../storage/digest.ts';
import { LocalDamageError } from '../storage/local-damage.ts';
import type { FileDigest } from '../storage/object-store.ts';

interface BaseFile {
  name: string;
  /** Tables and blobs have none. They never change, so one upload of each serves all bases. */
  digest?: FileDigest;
}

/**
 * The files of a RocksDB snapshot that is known to open. A running RocksDB never reads its manifest again, so damage to
 * that would otherwise show only in a restore, or not at all: a manifest whose end is unreadable opens with fewer tables.
 */
export async function checkedBaseFiles(folder: string): Promise<BaseFile[]> {
  const files: BaseFile[] = [];
  let tableBytes = 0;
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const { name } = entry;
    const path = join(folder, name);
    if (name.endsWith('.sst')) tableBytes += (await stat(path)).size;
    if (entry.isFile()) files.push(/\.(sst|blob)$/.test(name) ? { name } : { name, digest: await digestFile(path) });
  }
  try {
    if (RocksStore.tableBytesIn(folder) !== tableBytes) throw new Error('its tables are not those of its manifest');
  } catch (cause) {
    throw new LocalDamageError(folder, { cause });
  }
  return files;
}
