import type { ObjectStore } from '../storage/object-store.ts';
import { PATHS } from './manifest.ts';

/**
 * Deletes the state of a job that no longer runs, and spares its portable savepoints. The ledger goes last, so that a
 * purge which is cut short never leaves files for a new job of the same name to mistake for its own.
 */
export async function purgeState(store: ObjectStore): Promise<void> {
  for (const prefix of [PATHS.checkpoints, PATHS.data, PATHS.imports, PATHS.probes, PATHS.ledger]) {
    await store.discardUploads(prefix, () => true);
    await store.delete((await store.list(prefix)).map(({ key }) => key));
  }
}
