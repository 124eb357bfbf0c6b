/** Copies a savepoint into a job's own storage, so that the job neither depends on the original nor deletes it. */
import { sealDocument } from '../checkpoint/format.ts';
import { type Checkpoint, type StoredFile, stateFilesOf } from '../checkpoint/manifest.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { SavepointError } from './location.ts';
import { MANIFEST_KEY, type Savepoint, type SavepointManifest } from './savepoint.ts';
import { withLocalCopy } from './scratch-files.ts';

/** Verifies every file on its way. The copy ends with a manifest at `prefix`, whose keys are those of `store`. */
export async function importSavepoint(
  source: Savepoint,
  store: ObjectStore,
  prefix: string,
  scratch: string,
): Promise<Checkpoint> {
  const copies = new Map<string, string>();
  for (const file of stateFilesOf(source.checkpoint.parts)) {
    if (!(await source.store.stat(file.key))) {
      throw new SavepointError(`the savepoint is incomplete: ${source.store.url}/${file.key} is missing`);
    }
    const key = `${prefix}${copies.size}-${file.crc32}`;
    await withLocalCopy(source.store, file, scratch, (path) => store.upload(key, path));
    copies.set(file.key, key);
  }
  const copied = <File extends StoredFile>(file: File): File => ({ ...file, key: copies.get(file.key)! });
  const parts = source.checkpoint.parts.map((part) => ({
    ...part,
    bases: part.bases.map((base) => ({ ...base, files: base.files.map(copied) })),
    segments: part.segments.map((segment) => ({ ...segment, file: copied(segment.file) })),
    extras: part.extras && copied(part.extras),
  }));
  const manifest: SavepointManifest = { origin: source.store.url, checkpoint: { ...source.checkpoint, parts } };
  await store.put(prefix + MANIFEST_KEY, sealDocument(manifest));
  return manifest.checkpoint;
}
